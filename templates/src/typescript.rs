//! The TypeScript modules that are generated, and their nodes.

use askama::Template;

use crate::tables::{self, Entry};

/// The protocol's types, or one agent's payload types, each with its parser.
#[derive(Template)]
#[template(path = "typescript/types.ts.j2")]
pub struct Types {
    pub docs: String,
    /// The name under which the readers are imported.
    pub runtime: &'static str,
    pub runtime_path: String,
    pub uses_runtime: bool,
    /// The statements that import the types of other agents.
    pub imports: Vec<String>,
    pub types: Vec<Type>,
    /// The expression for the types' conditions, if they have any.
    pub conditions: Option<String>,
}

pub struct Type {
    pub name: String,
    pub docs: String,
    pub body: Body,
    /// The type that its reader returns.
    pub parsed: String,
    /// The declaration of that type, if filling in defaults makes it another.
    pub parsed_declaration: Option<String>,
    /// The statement that checks its condition.
    pub check: Option<String>,
}

pub enum Body {
    Object(Object),
    Enum(Enum),
    /// Another name for a type, which shares its parser.
    Synonym(String),
    /// A type that another agent's module declares.
    Imported,
    /// Any other type, with the expression that reads `value` as one.
    Alias {
        annotation: String,
        read: String,
    },
}

pub struct Object {
    /// Each name ends in `?` if the field is optional, and each value is its type.
    pub fields: Vec<Entry>,
    /// The fields of which exactly one is set.
    pub arms: Vec<Entry>,
    /// The type of the properties that have no field, if they are kept.
    pub rest: Option<String>,
    /// The readers of fields that are made once, and not for each value.
    pub constants: Vec<String>,
    /// The statements that the reader starts with.
    pub prelude: Vec<String>,
    /// The expression for an object with the fields that are always there.
    pub initial: String,
    /// The statements that add the other fields to it.
    pub statements: Vec<String>,
}

pub struct Enum {
    pub members: Vec<Entry>,
    /// Whether any other string is a value too.
    pub is_open: bool,
    pub read: String,
    /// Set for `TaskState`.
    pub states: Option<tables::States>,
}

#[derive(Template)]
#[template(path = "typescript/protocol.ts.j2")]
pub struct Protocol<'a> {
    pub constants: Vec<Entry>,
    pub operations: &'a tables::Operations,
}

#[derive(Template)]
#[template(path = "typescript/errors.ts.j2")]
pub struct Errors {
    pub errors: tables::Errors,
}

#[derive(Template)]
#[template(path = "typescript/limits.ts.j2")]
pub struct Limits {
    pub limits: Vec<Entry>,
}

#[derive(Template)]
#[template(path = "typescript/formats.ts.j2")]
pub struct Formats {
    pub formats: Vec<Entry>,
}

#[derive(Template)]
#[template(path = "typescript/service.ts.j2")]
pub struct Service<'a> {
    pub operations: &'a tables::Operations,
}

#[derive(Template)]
#[template(path = "typescript/stub.ts.j2")]
pub struct Stub<'a> {
    pub operations: &'a tables::Operations,
}

#[derive(Template)]
#[template(path = "typescript/mapping.ts.j2")]
pub struct Mapping {
    pub value: String,
}

#[derive(Template)]
#[template(path = "typescript/constants.ts.j2")]
pub struct Constants {
    pub table: tables::Constants,
}

#[derive(Template)]
#[template(path = "typescript/sql.ts.j2")]
pub struct Sql {
    pub sql: tables::Sql,
}

/// The module with which an agent's stubs check the version of the bindings.
#[derive(Template)]
#[template(path = "typescript/version-check.ts.j2")]
pub struct VersionCheck<'a> {
    pub bindings: &'a str,
    pub major: u32,
    pub minor: u32,
    /// A string literal.
    pub message: String,
}
