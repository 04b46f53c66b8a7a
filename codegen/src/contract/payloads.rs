//! Lowers the schemas that a card carries, and traces each error back to where it was written.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::Payload;
use super::bundle::{Bundle, Files, Place, Root};
use super::folded::Folded;
use crate::Result;
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::ir::Types;
use crate::ir::payload::{Lowering, SchemaError};

/// Where a contract has the schemas that its card repeats.
#[derive(Default)]
pub(super) struct Origins {
    /// By name.
    pub definitions: HashMap<String, Place>,
    /// By media type.
    pub payloads: HashMap<String, Place>,
    /// Whether the card has the definitions only once, under its own `$defs`.
    pub is_folded: bool,
}

/// The types of all payloads, and each payload by its media type. Completes `origins`.
pub(super) fn lower(
    files: &mut Files,
    wanted: IndexMap<String, Root>,
    origins: &mut Origins,
    report: &mut Report,
) -> Result<(Types, HashMap<String, Payload>, Option<Folded>)> {
    let (media_types, roots): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
    let bundle = Bundle::new(files, &roots, report)?;
    bundle.published_bytes(files, &roots)?;
    let definitions = bundle.values();
    for (name, schema) in &bundle.definitions {
        let origin = origins.definitions.entry(name.clone());
        origin.or_insert_with(|| schema.place.clone());
    }
    for (media_type, root) in media_types.iter().zip(&roots) {
        let origin = origins.payloads.entry(media_type.clone());
        origin.or_insert_with(|| root.place.clone());
    }
    let root_place = |index: usize| &origins.payloads[&media_types[index]];

    let mut lowering = Lowering::new(&definitions);
    let mut payloads = HashMap::new();
    for (index, schema) in bundle.schemas(origins.is_folded).enumerate() {
        let at = format!("/roots/{index}");
        let payload = Payload {
            media_type: media_types[index].clone(),
            schema,
            rust_type: None,
            shape: lowering.root(&bundle.roots[index].value, &at, &roots[index].name),
            location: files.locate(root_place(index)),
        };
        payloads.insert(payload.media_type.clone(), payload);
    }

    let trace = |pointer: &str| {
        let (group, rest) = pointer.strip_prefix('/')?.split_once('/')?;
        let (key, inside) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let start = match group {
            "roots" => root_place(key.parse().ok()?),
            _ => origins.definitions.get(key)?,
        };
        Some(start.join(inside))
    };
    let traced = |severity, error: &SchemaError| {
        let place = trace(&error.pointer).unwrap_or(Place::main(String::new()));
        diagnostic(files, &place, severity, error)
    };
    let (types, warnings) = lowering.finish();
    report.extend(warnings.iter().map(|it| traced(Severity::Warning, it)));
    let types = types.unwrap_or_else(|errors| {
        report.extend(errors.iter().map(|it| traced(Severity::Error, it)));
        Types::default()
    });
    let names = |root| {
        bundle
            .needed_by(root)
            .into_iter()
            .map(str::to_owned)
            .collect()
    };
    let folded = origins.is_folded.then(|| Folded {
        definitions,
        needed: std::iter::zip(media_types, bundle.roots.iter().map(names)).collect(),
    });
    Ok((types, payloads, folded))
}

fn diagnostic(files: &Files, place: &Place, severity: Severity, error: &SchemaError) -> Diagnostic {
    let keyword = place.pointer.rsplit('/').next().unwrap_or_default();
    let is_about_keyword = error.message.starts_with(&format!("`{keyword}`"));
    let location = if is_about_keyword {
        files.locate_key(place)
    } else {
        files.locate(place)
    };
    Diagnostic::new(severity, location, &error.message).with_hint(error.hint.clone())
}
