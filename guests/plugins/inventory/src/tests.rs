use tfwasm_sdk::testing::{Mock, check};

use super::*;

#[test]
fn the_host_accepts_the_schema() {
    assert_eq!(check(&PLUGIN).resources[0].name, "shelf");
}

#[test]
fn a_shelf_is_created_changed_and_deleted() -> Result<()> {
    let mock = Mock::new();
    mock.expect("POST", "shelves")
        .json(json!({"room": "attic", "slots": 10}))
        .reply(201, json!({"id": 7, "room": "attic", "slots": 10}));
    let shelf: Shelf = mock.create(json!({"room": "attic"}))?;
    assert_eq!(shelf.id.as_deref(), Some("7"));

    mock.expect("PUT", "shelves/7")
        .json(json!({"room": "attic", "slots": 20}))
        .reply(200, json!({"id": 7, "room": "attic", "slots": 20}));
    let shelf = mock.update(&shelf, json!({"room": "attic", "slots": 20}))?;
    assert_eq!(shelf.slots, 20);

    mock.expect("DELETE", "shelves/7").reply_empty(204);
    mock.delete(&shelf)?;

    mock.expect("GET", "shelves/7").reply_empty(404);
    assert!(mock.read(&shelf)?.is_none());
    Ok(())
}
