#[test]
fn a_typed_crud_plugin_takes_at_most_60_lines() {
    let lines = include_str!("../src/lib.rs").lines().count();
    assert!(lines <= 60, "it has {lines}");
}
