//! This crate's own files, which the generator copies into its output.

/// The manifest and the source files, by their path in the crate.
#[derive(rust_embed::Embed)]
#[folder = "."]
#[include = "src/*.rs"]
#[include = "Cargo.toml*"]
pub struct Sources;
