//! Writes a contract from Rust types.

use std::path::Path;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Agent;
use crate::source::{Document, Source};
use crate::{Error, Result};

/// A contract whose schemas come from a team's own Rust types, for a build script.
///
/// ```
/// use a2a_codegen::contract::{Contract, SkillContract};
///
/// #[derive(schemars::JsonSchema)]
/// struct Quarter {
///     revenue: u32,
///     cost: u32,
/// }
///
/// let agent = Contract::new("Finance", "1.0.0")
///     .skill(SkillContract::new("margin").input::<Quarter>().output::<f64>())
///     .load()?;
/// assert!(agent.types.definitions.contains_key("Quarter"));
/// # Ok::<(), a2a_codegen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Contract {
    keys: Map<String, Value>,
    skills: Vec<SkillContract>,
}

/// One skill of a [`Contract`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SkillContract {
    keys: Map<String, Value>,
    payloads: Vec<(&'static str, Describe)>,
    asks: Vec<(String, Describe)>,
}

type Describe = fn(&mut SchemaGenerator) -> Schema;

impl Contract {
    /// A contract with no skills yet.
    pub fn new(name: &str, version: &str) -> Self {
        let (keys, skills) = (Map::new(), Vec::new());
        Self { keys, skills }
            .with("name", name)
            .with("version", version)
    }

    /// Sets any key of a contract, such as `description` or `securitySchemes`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys.insert(key.to_owned(), value.into());
        self
    }

    /// Adds a skill.
    pub fn skill(mut self, skill: SkillContract) -> Self {
        self.skills.push(skill);
        self
    }

    /// The contract as JSON text. Each type is described as serde reads it.
    #[must_use]
    pub fn to_json(&self) -> String {
        let mut generator = SchemaSettings::draft2020_12().into_generator();
        let mut contract = Value::from(self.keys.clone());
        contract["skills"] = self
            .skills
            .iter()
            .map(|it| it.describe(&mut generator))
            .collect();
        contract["$defs"] = generator.take_definitions(true).into();
        format!("{contract:#}\n")
    }

    /// Checks the contract, and reads its agent.
    pub fn load(&self) -> Result<Agent> {
        self.load_as(Path::new("contract.a2a.json"))
    }

    /// Checks the contract and saves it, for `generate` and `breaking` to read.
    ///
    /// A file that is up to date is left alone, so that Cargo does not build again.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, json) = (path.as_ref(), self.to_json());
        self.load_as(path)?;
        if std::fs::read(path).is_ok_and(|saved| saved == json.as_bytes()) {
            return Ok(());
        }
        std::fs::write(path, json).map_err(|cause| Error::at(path.display(), cause))
    }

    fn load_as(&self, path: &Path) -> Result<Agent> {
        let document = Document::parse(Source::File(path.to_owned()), self.to_json())?;
        let mut agent = super::from_document(document)?;
        agent.files.retain(|file| file != path);
        Ok(agent)
    }
}

impl SkillContract {
    /// An untyped skill.
    pub fn new(id: &str) -> Self {
        let skill = Self {
            keys: Map::new(),
            payloads: Vec::new(),
            asks: Vec::new(),
        };
        skill.with("id", id)
    }

    /// Sets any key of a skill, such as `description` or `timeoutSeconds`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys.insert(key.to_owned(), value.into());
        self
    }

    /// Sets the type of the request.
    pub fn input<T: JsonSchema>(self) -> Self {
        self.payload::<T>("input")
    }

    /// Sets the type of the result.
    pub fn output<T: JsonSchema>(self) -> Self {
        self.payload::<T>("output")
    }

    /// Sets the type of each chunk that is sent before the result.
    pub fn stream<T: JsonSchema>(self) -> Self {
        self.payload::<T>("stream")
    }

    /// Adds a question, with the type of its answer.
    pub fn asks<T: JsonSchema>(mut self, question: &str) -> Self {
        self.asks
            .push((question.to_owned(), SchemaGenerator::subschema_for::<T>));
        self
    }

    fn payload<T: JsonSchema>(mut self, key: &'static str) -> Self {
        self.payloads
            .push((key, SchemaGenerator::subschema_for::<T>));
        self
    }

    fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        let mut schema = |describe: &Describe| match describe(generator).to_value() {
            Value::Bool(true) => json!({}),
            schema => schema,
        };
        let mut skill = Value::from(self.keys.clone());
        for (key, describe) in &self.payloads {
            skill[key] = schema(describe);
        }
        if !self.asks.is_empty() {
            skill["asks"] = self
                .asks
                .iter()
                .map(|(name, it)| (name, schema(it)))
                .collect();
        }
        skill
    }
}
