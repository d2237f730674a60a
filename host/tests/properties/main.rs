//! The lifecycle with no WebAssembly, on generated schemas and values. The end-to-end tests run
//! the first of the same cases through real Terraform.

#[path = "../../../tests/tests/contract/generated/cases.rs"]
mod cases;
mod double;
mod planner;
mod rules;
#[path = "../../../tests/tests/contract/generated/service.rs"]
mod service;
mod wire;
