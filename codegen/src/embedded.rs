//! Reads the files that are built into the generator.

use rust_embed::Embed;

use crate::emit::with_unix_lines;

/// The runtime's sources below a folder such as `python`.
pub(crate) fn runtime(folder: &str) -> Vec<(String, String)> {
    below::<a2a_codegen_runtime::Sources>(folder)
}

/// The scaffolds' files below a folder such as `python/scaffold/shared`.
pub(crate) fn scaffold(folder: &str) -> Vec<(String, String)> {
    below::<a2a_codegen_templates::Scaffolds>(folder)
}

/// Relative paths and text, in order.
///
/// The suffix `.in` is dropped: it keeps Cargo from taking a `Cargo.toml` for a package.
fn below<Files: Embed>(folder: &str) -> Vec<(String, String)> {
    let mut files: Vec<_> = Files::iter()
        .filter_map(|path| {
            let relative = path.strip_prefix(folder)?.strip_prefix('/')?;
            let text = text::<Files>(&path)?;
            Some((relative.trim_end_matches(".in").to_owned(), text))
        })
        .collect();
    files.sort();
    files
}

/// One file's text, with the same line ends in every checkout.
pub(crate) fn text<Files: Embed>(path: &str) -> Option<String> {
    let text = String::from_utf8(Files::get(path)?.data.into_owned())
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Some(with_unix_lines(text))
}
