//! This crate's own files, for the generator to copy into its output.

/// Everything under `src`.
#[derive(rust_embed::Embed)]
#[folder = "src"]
pub struct Sources;

/// The crate's `Cargo.toml`.
pub const MANIFEST: &str = include_str!("../Cargo.toml");
