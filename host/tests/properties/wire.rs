//! Values survive Terraform's msgpack, and no bytes crash its reader.

use proptest::{prelude::*, test_runner::RngSeed};
use tfwasm::protocol::wire::{decode, encode};
use tfwasm_model::{Type, Undeclared, Value};

use crate::cases::case;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn values_come_back_as_they_went(seed: u64) {
        let case = case(seed);
        let ty = Type::Object(case.attributes);
        for step in case.steps {
            prop_assert_eq!(&decode(&encode(&step.config, &ty), &ty).unwrap(), &step.config);
            let json = step.config.to_json(&ty).parse().unwrap();
            prop_assert_eq!(Value::from_json(&json, &ty, Undeclared::Refuse).unwrap(), step.config);
            let hidden = decode(&encode(&step.hidden, &ty), &ty).unwrap();
            prop_assert_eq!(hidden.unknown_paths(&ty).len(), step.hidden.unknown_paths(&ty).len());
            prop_assert_eq!(decode(&encode(&hidden, &ty), &ty).unwrap(), hidden);
        }
    }

    #[test]
    fn numbers_keep_every_digit(text in r"-?[1-9][0-9]{0,40}(\.[0-9]{0,40}[1-9])?") {
        let bytes = encode(&Value::parse(&text, &Type::Number).unwrap(), &Type::Number);
        prop_assert_eq!(decode(&bytes, &Type::Number).unwrap().to_json(&Type::Number), text);
    }

    #[test]
    fn damaged_bytes_are_an_error_or_a_value_that_can_be_sent(seed: u64, place: prop::sample::Index, byte: u8) {
        let case = case(seed);
        let ty = Type::Object(case.attributes);
        let mut bytes = encode(&case.steps[0].hidden, &ty);
        *place.get_mut(&mut bytes) = byte;
        if let Ok(value) = decode(&bytes, &ty) {
            prop_assert_eq!(decode(&encode(&value, &ty), &ty).unwrap(), value);
        }
    }
}
