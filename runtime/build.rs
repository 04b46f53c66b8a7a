//! With the feature `bindings`, lays out the Rust runtime in `OUT_DIR` as the generator would. The
//! command therefore never depends on generated output.

#[cfg(feature = "bindings")]
mod derived;

fn main() -> std::io::Result<()> {
    // The embedding macro notices an edited file, but not a new one.
    for folder in ["proto", "python", "rust", "sql", "typescript"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    #[cfg(feature = "bindings")]
    bindings::write()?;
    Ok(())
}

#[cfg(feature = "bindings")]
use bindings::sql_files;

#[cfg(feature = "bindings")]
mod bindings {
    use std::path::{Path, PathBuf};
    use std::{env, fs, io};

    pub fn write() -> io::Result<()> {
        let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("bindings");
        if out.exists() {
            fs::remove_dir_all(&out)?;
        }
        let descriptors = quote::quote! {
            pub fn base64() -> String {
                crate::DESCRIPTORS.get().expect("the command sets them")()
            }
        };
        let derived = crate::derived::modules().into_iter();
        let derived = derived.chain([("core/descriptors.rs", descriptors)]);
        // Each is one long line here, and is linted where the generator has laid it out.
        let as_text = |items| format!("#![allow(clippy::all)] {items}");
        let derived = derived.map(|(path, items)| (path.to_owned(), as_text(items)));
        for (path, mut text) in read_all(Path::new("rust"))?.into_iter().chain(derived) {
            if path == "lib.rs" {
                // An included file can have no inner docs.
                text = text.replace("//!", "//");
            }
            let path = out.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&out))?;
            fs::write(path, text)?;
        }
        Ok(())
    }

    pub fn sql_files() -> Vec<(String, String)> {
        read_all(Path::new("sql")).expect("the SQL is part of this package")
    }

    /// The relative path and the text of each file below a folder, in order.
    fn read_all(folder: &Path) -> io::Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') {
                continue;
            } else if entry.file_type()?.is_dir() {
                let below = read_all(&entry.path())?.into_iter();
                files.extend(below.map(|(path, text)| (format!("{name}/{path}"), text)));
            } else {
                files.push((name, fs::read_to_string(entry.path())?));
            }
        }
        files.sort();
        Ok(files)
    }
}
