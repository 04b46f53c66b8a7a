use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use super::FOLDERS_KEY;
use crate::diagnostic::{Diagnostic, Location};
use crate::ir::payload::keywords;
use crate::source::{self, Document, Source, pointer};
use crate::{Error, Result};

/// The most files that one contract reaches through references.
const MAX_FILES: usize = 10_000;
/// The same for URLs, which may each take a while.
const MAX_URLS: usize = 50;

/// A value in one of the [`Files`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub file: usize,
    pub pointer: String,
}

impl Place {
    /// A place in the main document.
    pub fn main(pointer: String) -> Self {
        Self { file: 0, pointer }
    }

    pub fn root_of(file: usize) -> Self {
        let pointer = String::new();
        Self { file, pointer }
    }

    pub fn is_in_main(&self) -> bool {
        self.file == 0
    }

    /// The place at a JSON Pointer that starts here.
    pub fn join(&self, relative: &str) -> Self {
        let pointer = format!("{}{relative}", self.pointer);
        Self { pointer, ..*self }
    }

    /// This place and then each one that encloses it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        pointer::ancestors(&self.pointer).map(|outer| Self::root_of(self.file).join(outer))
    }
}

/// A contract or a card, and the documents that it refers to, each read once.
pub(crate) struct Files {
    documents: Vec<Document>,
    /// Each source that was tried, with its document's index or why it could not be read.
    tried: HashMap<Source, Result<usize, String>>,
    /// The URL of each document that was found in one of the contract's folders.
    mapped: HashMap<usize, Url>,
    bytes: usize,
}

impl Files {
    pub fn new(main: Document) -> Self {
        Self {
            tried: HashMap::from([(main.source.clone(), Ok(0))]),
            mapped: HashMap::new(),
            bytes: main.size(),
            documents: vec![main],
        }
    }

    pub fn main(&self) -> &Document {
        &self.documents[0]
    }

    /// The main document's content. Its positions stay those of the text.
    pub fn main_value(&mut self) -> &mut Value {
        &mut self.documents[0].value
    }

    pub fn source(&self, place: &Place) -> &Source {
        &self.documents[place.file].source
    }

    pub fn len(&self) -> usize {
        self.documents.len()
    }

    /// A document's base URI if it has no `$id`. That of a file is made up, and equals no other's.
    pub fn uri(&self, file: usize) -> Url {
        match (self.mapped.get(&file), &self.documents[file].source) {
            (Some(url), _) | (_, Source::Url(url)) => url.clone(),
            _ => Url::parse(&format!("file:///{file}/")).expect("a well-formed URL"),
        }
    }

    pub fn get(&self, place: &Place) -> Option<&Value> {
        pointer::get(&self.documents[place.file].value, &place.pointer)
    }

    pub fn locate(&self, place: &Place) -> Location {
        self.documents[place.file].locate(&place.pointer)
    }

    pub fn locate_key(&self, place: &Place) -> Location {
        self.documents[place.file].locate_key(&place.pointer)
    }

    pub fn error(&self, place: &Place, message: impl Into<String>) -> Diagnostic {
        self.documents[place.file].error(&place.pointer, message)
    }

    /// The local files that were read.
    pub fn paths(&self) -> Vec<PathBuf> {
        let paths = self.documents.iter().filter_map(|it| match &it.source {
            Source::File(path) => Some(path.clone()),
            _ => None,
        });
        paths.collect()
    }

    /// The root of the document that a reference at `from` names. `verify` sees a URL's bytes.
    pub fn open(
        &mut self,
        from: &Place,
        reference: &str,
        verify: impl Fn(&[u8]) -> Result<()>,
    ) -> Result<Place, String> {
        let mut source = self.source(from).neighbour(reference)?;
        // Hosts such as SchemaStore serve `name.json` at `name`, and their schemas refer to that.
        if let Source::File(path) = &mut source {
            let mut in_full = path.clone().into_os_string();
            in_full.push(".json");
            if !path.is_file() && Path::new(&in_full).is_file() {
                *path = in_full.into();
            }
        }
        if !self.tried.contains_key(&source) {
            let file = self.read(&source, verify).map_err(|it| it.to_string());
            self.tried.insert(source.clone(), file);
        }
        let opened = self.tried[&source].clone().map(Place::root_of);
        // Only reading tells which of the two names a commit has.
        let is_in_git = matches!(source, Source::Git(_) | Source::Repository(_));
        if opened.is_err() && is_in_git && !reference.ends_with(".json") {
            return self.open_in_full(from, reference).or(opened);
        }
        opened
    }

    fn open_in_full(&mut self, from: &Place, reference: &str) -> Result<Place, String> {
        self.open(from, &format!("{reference}.json"), |_| Ok(()))
    }

    /// The root of the document at a URL that the contract maps to a folder, or that is built in.
    pub fn open_known(&mut self, url: &Url) -> Option<Result<Place, String>> {
        let is_local = !matches!(self.main().source, Source::Url(_));
        let folders = self.main().value[FOLDERS_KEY]
            .as_object()
            .filter(|_| is_local);
        let paths = folders
            .into_iter()
            .flatten()
            .filter_map(|(prefix, folder)| {
                let rest = url.as_str().strip_prefix(prefix)?;
                let is_inside = pointer::percent_decoded(rest)
                    .split(['/', '\\'])
                    .all(|it| it != "..");
                let path = format!(
                    "{}/{}",
                    folder.as_str()?.trim_end_matches('/'),
                    rest.trim_start_matches('/')
                );
                is_inside.then(|| (prefix.len(), path.trim_end_matches('/').to_owned()))
            });
        let Some((_, path)) = paths.max() else {
            let is_meta_schema =
                url.host_str() == Some("json-schema.org") && url.path().ends_with("/schema");
            return is_meta_schema.then(|| self.meta_schema(url));
        };
        let opened = self.open(&Place::main(String::new()), &path, |_| Ok(()));
        Some(opened.inspect(|root| drop(self.mapped.insert(root.file, url.clone()))))
    }

    /// The schema of all schemas. Its values are checked, and typed as plain JSON.
    fn meta_schema(&mut self, url: &Url) -> Result<Place, String> {
        let source = Source::Url(url.clone());
        if !self.tried.contains_key(&source) {
            let schema = json!({
                "title": "JsonSchema",
                "type": ["object", "boolean"],
                "if": { "type": "object" },
                "then": { "properties": keywords::meta_properties("#") },
            });
            let document = Document::parse(source.clone(), schema.to_string());
            self.documents.push(document.map_err(|it| it.to_string())?);
            self.tried
                .insert(source.clone(), Ok(self.documents.len() - 1));
        }
        self.tried[&source].clone().map(Place::root_of)
    }

    fn read(&mut self, source: &Source, verify: impl Fn(&[u8]) -> Result<()>) -> Result<usize> {
        let most = match source {
            Source::Url(_) => MAX_URLS,
            _ => MAX_FILES,
        };
        if self.tried.len() > most || self.bytes > source::MAX_BYTES {
            let mebibytes = source::MAX_BYTES >> 20;
            let cause = format!("over the limit of {most} documents or {mebibytes} MiB in all");
            return Err(Error::at(source, cause));
        }
        let document = self.main().fetcher().read_neighbour(source, verify)?;
        self.bytes += document.size();
        self.documents.push(document);
        Ok(self.documents.len() - 1)
    }
}
