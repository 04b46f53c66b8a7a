//! What a2a-codegen emits: askama templates with the nodes that fill them, the runtime sources and
//! the scaffolds.

// The generator signs cards with the very code that Rust agents get.
#[path = "../rust/runtime/src/signing/mod.rs"]
pub mod signing;
