//! What all messages share, and the list of them by name.

use std::fmt::Debug;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize};
use serde_json::Value;

use crate::wire::Wire;
use crate::wire::object::Object;
use crate::{AgentCard, OPERATIONS, StreamResponse, Task, Violation};

/// Enough for most messages, so that their buffer need not grow.
const BUFFER_BYTES: usize = 512;
const ALWAYS_JSON: &str = "a message holds nothing that JSON cannot";

/// A message of the protocol.
pub trait Model: Serialize + DeserializeOwned + Debug + Clone + Send + Sync + 'static {
    /// The message's name in the proto.
    const NAME: &'static str;

    /// Reads JSON text. The error is the first fault, with its path.
    fn from_json(json: &[u8]) -> Result<Self, Violation>;

    /// Reads from any self-describing format, or from a borrowed `Value`.
    fn from_deserializer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, Violation>;

    /// Reads parsed JSON.
    fn from_value(json: Value) -> Result<Self, Violation> {
        Self::from_deserializer(json)
    }

    /// Reports every fault in parsed JSON, including those that reading tolerates.
    fn validate_json(json: &Value) -> Vec<Violation>;

    /// Writes the canonical JSON text.
    fn to_json(&self) -> Vec<u8> {
        let mut json = Vec::with_capacity(BUFFER_BYTES);
        serde_json::to_writer(&mut json, self).expect(ALWAYS_JSON);
        json
    }

    /// Writes the canonical JSON value.
    fn to_value(&self) -> Value {
        serde_json::to_value(self).expect(ALWAYS_JSON)
    }
}

/// A message type chosen at run time.
///
/// ```
/// use a2a_types::ModelType;
///
/// let task = ModelType::named("Task").unwrap();
/// let faults = task.validate(&serde_json::json!({ "id": 7 }));
/// assert_eq!(faults[0].to_string(), "id: expected a string, found a number");
/// assert_eq!(faults[1].to_string(), "status: is required");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct ModelType {
    /// The message's name in the proto.
    pub name: &'static str,
    validate: fn(&Value) -> Vec<Violation>,
    canonicalize: fn(&Value) -> Result<Value, Violation>,
    #[cfg(feature = "schemars")]
    schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema,
}

impl ModelType {
    /// Every message, each before those it holds: tasks, events, the card, then the operations'.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<ModelType>> = LazyLock::new(|| {
            let mut catalog = Vec::new();
            Task::register(&mut catalog);
            StreamResponse::register(&mut catalog);
            AgentCard::register(&mut catalog);
            for register in OPERATIONS.iter().flat_map(|operation| operation.register) {
                register(&mut catalog);
            }
            catalog
        });
        &ALL
    }

    /// The message that the proto calls `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|model| model.name == name)
    }

    /// Reports every fault in `json`, including those that reading tolerates.
    pub fn validate(&self, json: &Value) -> Vec<Violation> {
        (self.validate)(json)
    }

    /// Reads `json` and writes it back in the canonical form.
    pub fn canonicalize(&self, json: &Value) -> Result<Value, Violation> {
        (self.canonicalize)(json)
    }
}

pub(crate) fn register<T: Model + Object + Wire>(catalog: &mut Vec<ModelType>) {
    let name = <T as Model>::NAME;
    if catalog.iter().any(|known| known.name == name) {
        return;
    }
    catalog.push(ModelType {
        name,
        validate: T::validate_json,
        canonicalize: |json| T::from_deserializer(json).map(|value| value.to_value()),
        #[cfg(feature = "schemars")]
        schema: T::schema,
    });
    for field in T::ARMS.iter().chain(T::FIELDS) {
        (field.register)(catalog);
    }
}

/// Adds every message and enum to the generator's definitions, under its name in the proto.
#[cfg(feature = "schemars")]
pub fn definitions(generator: &mut schemars::SchemaGenerator) {
    for model in ModelType::all() {
        (model.schema)(generator);
    }
}
