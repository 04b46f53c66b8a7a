//! Finds the keywords that a schema's own meta-schema turns off with `$vocabulary`.

use std::collections::HashMap;

use serde_json::Value;
use url::Url;

use super::{FOLDERS_KEY, Files, Place};
use crate::ir::payload::keywords;
use crate::ir::subschemas::{APPLICATORS, NAMED_APPLICATORS};

/// The vocabularies of each meta-schema that lists its own and lies in one of the contract's folders.
#[derive(Default)]
pub(super) struct Vocabularies {
    /// By the meta-schema's URL: the last segment of each vocabulary's.
    names: HashMap<String, Vec<String>>,
    files_searched: usize,
}

impl Vocabularies {
    /// Reads the meta-schemas that the files name, of those that were opened since the last call.
    pub fn update(&mut self, files: &mut Files) {
        while self.files_searched < files.len() && files.main().value[FOLDERS_KEY].is_object() {
            let mut urls = Vec::new();
            let document = files.get(&Place::root_of(self.files_searched));
            meta_schemas(document.unwrap_or(&Value::Null), &mut urls);
            self.files_searched += 1;
            for url in urls {
                let place = Url::parse(&url)
                    .ok()
                    .and_then(|it| files.open_known(&it)?.ok());
                let listed = place.and_then(|it| files.get(&it)?["$vocabulary"].as_object());
                if let Some(listed) = listed {
                    let names = listed.keys().filter_map(|it| it.rsplit('/').next());
                    self.names.insert(url, names.map(str::to_owned).collect());
                }
            }
        }
    }

    /// Whether the meta-schema of the schema at a place leaves a keyword out.
    pub fn lack(&self, files: &Files, place: &Place, keyword: &str) -> bool {
        if self.names.is_empty() {
            return false;
        }
        let mut enclosing = place.ancestors();
        let url = enclosing.find_map(|it| files.get(&it)?["$schema"].as_str());
        let names = url.and_then(|it| self.names.get(it));
        let has = |name: &str| names.is_none_or(|all| all.iter().any(|it| it == name));
        match keyword {
            "$ref" | "format" => false,
            // 2019-09 counts these among the applicators.
            "unevaluatedItems" | "unevaluatedProperties" => {
                !(has("unevaluated") || has("applicator"))
            }
            _ if APPLICATORS.contains(&keyword) || NAMED_APPLICATORS.contains(&keyword) => {
                !has("applicator")
            }
            _ => keywords::validates(keyword) && !has("validation"),
        }
    }
}

/// Gathers each `$schema` that is not one of the standard's.
fn meta_schemas(value: &Value, urls: &mut Vec<String>) {
    let own = value["$schema"].as_str();
    urls.extend(
        own.filter(|it| !it.contains("json-schema.org/"))
            .map(str::to_owned),
    );
    let members = value.as_object().into_iter().flat_map(|it| it.values());
    for inner in members.chain(value.as_array().into_iter().flatten()) {
        meta_schemas(inner, urls);
    }
}
