//! The hand-written sources that a2a-codegen emits as they are: a runtime for each language, and
//! the task store's SQL.
//!
//! With the feature `bindings` this crate is also the Rust runtime, with the API of `a2a-bindings`.

pub mod derived;

#[cfg(feature = "bindings")]
include!(concat!(env!("OUT_DIR"), "/bindings/lib.rs"));

/// What gives the gRPC binding its descriptors, in base64. The generator compiles them, and it
/// depends on this crate, so they cannot be compiled in.
#[cfg(feature = "bindings")]
pub static DESCRIPTORS: std::sync::OnceLock<fn() -> String> = std::sync::OnceLock::new();

// The generator signs cards with the very code that Rust agents get.
#[cfg(not(feature = "bindings"))]
#[path = "rust/signing/mod.rs"]
pub mod signing;

// It matches patterns with their code too.
#[cfg(not(feature = "bindings"))]
#[path = "rust/core/automaton.rs"]
pub mod automaton;

/// Every source file, by a path such as `python/client/retry.py`.
#[derive(rust_embed::Embed)]
#[folder = "."]
#[include = "{proto,python,rust,sql,typescript}/*"]
#[exclude = "*/__pycache__/*"]
#[exclude = "*/.*_cache/*"]
pub struct Sources;

/// The name and the text of each SQL file, in order.
fn sql_files() -> Vec<(String, String)> {
    let read = |path: &str| {
        let text = String::from_utf8_lossy(&Sources::get(path)?.data).into_owned();
        Some((path.strip_prefix("sql/")?.to_owned(), text))
    };
    Sources::iter().filter_map(|path| read(&path)).collect()
}
