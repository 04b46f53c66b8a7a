//! The Python modules that are generated, and their nodes.

use askama::Template;

use crate::tables::{self, Entry};

/// The protocol's types, or one agent's payload types.
#[derive(Template)]
#[template(path = "python/types.py.j2")]
pub struct Types {
    pub docs: String,
    pub imports: String,
    pub exports: Vec<String>,
    pub enums: Vec<Enum>,
    pub classes: Vec<Class>,
    /// Each after the aliases that it is spelled with.
    pub aliases: Vec<Entry>,
}

pub struct Enum {
    pub name: String,
    pub base: &'static str,
    pub docs: String,
    pub members: Vec<Entry>,
    /// Set for `TaskState`.
    pub states: Option<tables::States>,
}

pub struct Class {
    pub name: String,
    pub base: &'static str,
    pub docs: String,
    /// It stands before the fields, since one of them may hide the module `conditions`.
    pub condition: Option<String>,
    /// Each value is the annotation, with the default if there is one.
    pub fields: Vec<Entry>,
    /// Further lines of the body.
    pub settings: Vec<String>,
    pub oneof: Option<Oneof>,
    /// The attribute, `parts` or `artifacts`, whose text the class offers.
    pub text_from: Option<&'static str>,
}

pub struct Oneof {
    pub arms: Vec<String>,
    /// The return annotation that lists the arms.
    pub literal: String,
    /// The arm for which null is a value: its attribute and its name in JSON.
    pub nullable: Option<(String, String)>,
}

#[derive(Template)]
#[template(path = "python/protocol.py.j2")]
pub struct Protocol<'a> {
    pub constants: Vec<Entry>,
    pub operations: &'a tables::Operations,
}

#[derive(Template)]
#[template(path = "python/errors.py.j2")]
pub struct Errors {
    pub errors: tables::Errors,
    pub exports: Vec<&'static str>,
}

#[derive(Template)]
#[template(path = "python/limits.py.j2")]
pub struct Limits {
    pub limits: Vec<Entry>,
}

#[derive(Template)]
#[template(path = "python/formats.py.j2")]
pub struct Formats {
    pub formats: Vec<Entry>,
}

#[derive(Template)]
#[template(path = "python/service.py.j2")]
pub struct Service<'a> {
    pub operations: &'a tables::Operations,
}

#[derive(Template)]
#[template(path = "python/stub.py.j2")]
pub struct Stub<'a> {
    pub operations: &'a tables::Operations,
}

#[derive(Template)]
#[template(path = "python/mapping.py.j2")]
pub struct Mapping {
    pub value: String,
}

#[derive(Template)]
#[template(path = "python/constants.py.j2")]
pub struct Constants {
    pub table: tables::Constants,
}

#[derive(Template)]
#[template(path = "python/sql.py.j2")]
pub struct Sql {
    pub sql: tables::Sql,
}

/// The module with which an agent's stubs check the version of the bindings.
#[derive(Template)]
#[template(path = "python/version_check.py.j2")]
pub struct VersionCheck<'a> {
    pub bindings: &'a str,
    pub major: u32,
    pub minor: u32,
    /// A string literal.
    pub message: String,
}
