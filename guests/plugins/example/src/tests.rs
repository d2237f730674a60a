use tfwasm_sdk::testing::{Mock, check};

use super::*;

#[test]
fn the_uuids_are_fetched_once_and_kept() -> Result<()> {
    check(&PLUGIN);
    let mock = Mock::new();
    mock.expect("GET", "api/generate/v1/count/2")
        .reply(200, json!(["a", "b"]));
    let server: Server = mock.create(json!({"uuid_count": "2"}))?;
    let stored = json!({"id": "2", "uuid_count": "2", "uuids": ["a", "b"]});
    assert_eq!(mock.read(&server)?.to_json(), stored);
    Ok(())
}

#[test]
fn a_wrong_count_is_an_error_on_the_attribute() {
    let mock = Mock::new();
    mock.expect("GET", "api/generate/v1/count/3")
        .reply(200, json!(["a"]));
    for count in ["3", "../3"] {
        let error = mock.create::<Server>(json!({"uuid_count": count})).err();
        assert_eq!(error.unwrap().path(), Some("/uuid_count"));
    }
}
