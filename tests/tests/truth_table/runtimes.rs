//! What the Python and JavaScript runtimes must get right inside a snapshot, tried by `probe.py` and `probe.ts`.

use crate::guests;
use crate::play::{PLAN, Step, play};
use std::collections::BTreeSet;
use tfwasm_tests::{Value, json};

#[test]
fn python() {
    let frame = |line| format!("File \"probe.py\", line {line}, in first_word");
    runs_and_fails_clearly("python", "probe.py", "IndexError: list index out of range", frame);
}

#[test]
fn typescript() {
    let frame = |line| format!("at firstWord (probe.ts:{line})");
    runs_and_fails_clearly("typescript", "probe.ts", "TypeError: cannot read property 'toUpperCase'", frame);
}

#[test]
fn typescript_has_fetch() {
    let fetching = Step {
        config: r#"data "wasm_SDK_web" "it" {}
                   output "greeting" { value = data.wasm_SDK_web.it.greeting }"#,
        talk: r#"> POST /echo "héllo"
                 < 200 "one"
                 > POST /echo "🌍"
                 < 200 "🌍""#,
        says: &[r#"greeting = "one 🌍""#],
        ..PLAN
    };
    play("typescript", &[fetching]);
}

#[test]
fn typescript_has_one_message_for_signing() {
    let says = &["has no crypto.subtle", "createHmac", "probe.ts:"];
    let refused = |config| Step { config, fails: true, says, lacks: &["implements natively", "undefined"], ..PLAN };
    let subtle = refused(r#"output "it" { value = provider::wasm::SDK_misbehave("subtle") }"#);
    play("typescript", &[subtle, refused(r#"output "it" { value = provider::wasm::SDK_misbehave("sign") }"#)]);
}

fn runs_and_fails_clearly(sdk: &str, file: &str, exception: &str, frame: impl Fn(usize) -> String) {
    let ws = guests::workspace(&[sdk]);
    ws.config(format!(
        r#"data "wasm_{sdk}_dice" "d" {{ count = 3 }}
           output "rolls" {{ value = flatten(data.wasm_{sdk}_dice.d[*].rolls) }}
           output "year" {{ value = provider::wasm::{sdk}_year("29 Feb 2024") }}
           output "digest" {{ value = provider::wasm::{sdk}_digest("é") == sha256("é") }}"#
    ));
    ws.apply();
    let rolls = ws.output("rolls");
    assert_eq!(rolls.as_array().unwrap().iter().map(Value::to_string).collect::<BTreeSet<_>>().len(), 15, "{rolls}");
    assert_eq!((ws.output("year"), ws.output("digest")), (json!(2024), json!(true)));

    let output = |how| format!("output \"{how}\" {{ value = provider::wasm::{sdk}_misbehave(\"{how}\") }}\n");
    let refused = ws.config(["crash", "date", "random"].map(output).concat()).plan_fails();
    let line = guests::source(sdk, file).lines().position(|line| line.contains("The traceback ends here")).unwrap() + 1;
    let refused = refused.says(exception).says(frame(line)).lacks("dispatch");
    refused.says("asked for the date").says("asked for secure random numbers");
}
