//! Generates typed A2A bindings, stubs and agents for Rust, TypeScript and Python.

pub mod breaking;
mod config;
pub mod contract;
pub mod convert;
pub mod diagnostic;
mod embedded;
pub mod emit;
mod error;
mod generate;
pub mod ir;
pub mod lint;
mod output;
pub mod scaffold;
pub mod signing;
pub mod source;
pub mod spec_check;

pub use config::Config;
pub use emit::{Dependency, Language, Purpose};
pub use error::{Error, Result, printable};
pub use generate::{Plan, Target, build, build_agents, build_sources};
pub use output::{Change, ChangeKind};
pub use source::SourceSpec;
