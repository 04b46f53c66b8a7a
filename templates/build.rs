fn main() {
    // The embedding macro notices an edited file, but not a new one.
    if std::env::var("PROFILE").as_deref() == Ok("release") {
        for folder in ["python", "rust", "sql", "typescript"] {
            println!("cargo::rerun-if-changed={folder}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
