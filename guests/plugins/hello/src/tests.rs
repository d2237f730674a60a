use tfwasm_sdk::testing::{Mock, check};

use super::*;

#[test]
fn a_new_name_changes_the_message_and_keeps_the_id() -> Result<()> {
    assert!(check(&PLUGIN).resources[0].update);
    let mock = Mock::new();
    let first: Greeting = mock.create(json!({"name": "World"}))?;
    assert_eq!(first.message, "Hello, World!");

    let second = mock.update(&first, json!({"name": "Moon"}))?;
    let stored = json!({"id": "World", "name": "Moon", "message": "Hello, Moon!"});
    assert_eq!(mock.read(&second)?.to_json(), stored);
    assert_eq!(mock.import::<Greeting>("World")?.to_json(), first.to_json());
    Ok(())
}
