//! The handlers and the test that `new --from` writes. All other scaffold files are plain text.

use askama::Template;

/// An agent that is yet to be implemented. Names are identifiers, and docs are finished comments.
pub struct Outline {
    /// The generated package.
    pub package: String,
    /// The agent's module in it.
    pub module: String,
    pub interface: String,
    pub server: String,
    pub client: String,
    pub handlers: Vec<Handler>,
    pub needs_on_message: bool,
    pub on_message_docs: String,
    /// Whether the card has a security scheme.
    pub is_secured: bool,
}

/// The handler of a typed skill.
pub struct Handler {
    pub docs: String,
    pub method: String,
    pub input: String,
    pub output: Option<String>,
    pub context: String,
    /// A string literal that says that it is not implemented.
    pub refusal: String,
}

macro_rules! files {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = concat!("Fills `", $path, "`.")]
        #[derive(Template)]
        #[template(path = $path)]
        pub struct $name<'a> {
            pub agent: &'a Outline,
        }
    )*};
}

files! {
    PythonHandlers = "python/from/handlers.py.j2",
    PythonTest = "python/from/test_agent.py.j2",
    RustHandlers = "rust/from/handlers.rs.j2",
    RustTest = "rust/from/tests.rs.j2",
    TypeScriptHandlers = "typescript/from/handlers.ts.j2",
    TypeScriptTest = "typescript/from/handlers.test.ts.j2",
}
