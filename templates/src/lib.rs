//! What a2a-codegen emits: askama templates with the nodes that fill them, the runtime sources and
//! the scaffolds.
//!
//! Nodes hold text that is already code of their language, so templates hold only layout.

pub mod agent;
pub mod python;
pub mod scaffold;
// The generator signs cards with the very code that Rust agents get.
#[path = "../rust/runtime/src/signing/mod.rs"]
pub mod signing;
pub mod tables;
pub mod typescript;

#[derive(rust_embed::Embed)]
#[folder = "."]
#[include = "*/runtime/*"]
#[include = "*/scaffold/*"]
#[include = "sql/*"]
#[exclude = "*/__pycache__/*"]
#[exclude = "*/.*_cache/*"]
struct Embedded;

/// The files below a folder such as `python/runtime`, in order, as relative paths and text.
///
/// The suffix `.in` is dropped: it keeps Cargo from taking a `Cargo.toml` for a package.
pub fn files(folder: &str) -> Vec<(String, String)> {
    let mut files: Vec<_> = Embedded::iter()
        .filter_map(|path| {
            let relative = path.strip_prefix(folder)?.strip_prefix('/')?;
            let text = String::from_utf8_lossy(&Embedded::get(&path)?.data).into_owned();
            Some((relative.trim_end_matches(".in").to_owned(), text))
        })
        .collect();
    files.sort();
    files
}
