//! The SDK through its public interface, natively.

mod credentials;
mod exports;
mod http;
mod models;
mod other_types;
mod planning;
mod replies;
mod unions;

#[test]
fn wrong_declarations_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
