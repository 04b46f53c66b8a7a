//! Generates typed A2A bindings, stubs and agents for Rust, TypeScript and Python.

pub mod breaking;
pub mod contract;
pub mod convert;
pub mod diagnostic;
mod error;
pub mod ir;
pub mod lint;
pub mod scaffold;
pub mod signing;
pub mod source;
pub mod spec_check;

pub use error::{Error, Result, printable};
