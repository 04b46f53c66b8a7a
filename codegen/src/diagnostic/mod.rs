//! Errors and warnings that name their place, as text for people and as JSON for tools.

mod location;

use std::fmt::{self, Display};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use indexmap::IndexSet;
use serde::Serialize;

pub use location::Location;
pub(crate) use location::Span;

use crate::{Error, printable};

/// How many diagnostics a report shows as text. Its JSON has them all.
pub(crate) const MAX_SHOWN: usize = 100;

/// Whether a diagnostic fails the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It fails the command.
    Error,
    /// It is only shown.
    Warning,
}

/// One thing that is wrong with a document.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Diagnostic {
    /// Whether it fails the command.
    pub severity: Severity,
    /// Where it is.
    #[serde(flatten)]
    pub location: Box<Location>,
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Diagnostic {
    /// A diagnostic with no hint.
    pub fn new(severity: Severity, location: Location, message: impl Into<String>) -> Self {
        Self {
            severity,
            location: Box::new(location),
            message: message.into(),
            hint: None,
        }
    }

    /// Says how to put it right.
    #[must_use]
    pub fn with_hint(self, hint: impl IntoHint) -> Self {
        let hint = hint.into_hint();
        Self { hint, ..self }
    }
}

/// Text that says how to put something right, if there is any.
pub trait IntoHint {
    /// The text.
    fn into_hint(self) -> Option<String>;
}

impl IntoHint for &str {
    fn into_hint(self) -> Option<String> {
        Some(self.to_owned())
    }
}

impl IntoHint for String {
    fn into_hint(self) -> Option<String> {
        Some(self)
    }
}

impl IntoHint for Option<String> {
    fn into_hint(self) -> Option<String> {
        self
    }
}

impl Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let place = &self.location;
        let snippet = Snippet::source(&place.excerpt)
            .line_start(place.line as usize)
            .annotation(AnnotationKind::Primary.span(place.underline.clone()));
        let hint = self.hint.as_deref().map(printable);
        let group = level
            .primary_title(printable(&self.message))
            .element(snippet)
            .elements(hint.map(|hint| Level::HELP.with_name("hint").message(hint)));
        // The excerpt may be a part of its line, so the renderer cannot tell the column.
        let indent = " ".repeat(place.line.to_string().len());
        let rendered = Renderer::plain().render(&[group]);
        formatter.write_str(&rendered.replacen('\n', &format!("\n{indent}--> {place}\n"), 1))
    }
}

/// All that is wrong with a document, each thing once.
#[derive(Clone, Debug, Default)]
pub struct Report(IndexSet<Diagnostic>);

impl Report {
    /// Adds a diagnostic.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.insert(diagnostic);
    }

    /// Whether it has neither errors nor warnings.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many diagnostics have a severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.0.iter().filter(|it| it.severity == severity).count()
    }

    /// Whether anything in it fails the command.
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// The diagnostics in reading order.
    pub fn sorted(&self) -> Vec<&Diagnostic> {
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by_key(|it| (&it.location.file, it.location.line, it.location.column));
        sorted
    }

    /// The diagnostics as a JSON array.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.sorted())
    }
}

impl Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sorted = self.sorted();
        sorted.sort_by_key(|it| it.severity != Severity::Error);
        let shown = sorted.iter().take(MAX_SHOWN);
        let mut blocks: Vec<_> = shown.map(ToString::to_string).collect();
        if sorted.len() > MAX_SHOWN {
            blocks.push(format!("and {} more", sorted.len() - MAX_SHOWN));
        }
        formatter.write_str(&blocks.join("\n\n"))
    }
}

impl Extend<Diagnostic> for Report {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl FromIterator<Diagnostic> for Report {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl IntoIterator for Report {
    type Item = Diagnostic;
    type IntoIter = indexmap::set::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::report(&diagnostic.to_string())
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        Self::report(&report.to_string())
    }
}

/// The hint ``did you mean `x`?`` if one of the candidates is close to the word.
pub fn suggest(word: &str, candidates: impl IntoIterator<Item: AsRef<str>>) -> Option<String> {
    let letters = |text: &str| text.replace(['_', '-'], "").to_lowercase();
    let word = letters(word);
    let length = word.chars().count();
    let tolerance = (length / 3).clamp(1, 3);
    let distances = candidates.into_iter().filter_map(|candidate| {
        let spelling = letters(candidate.as_ref());
        // Measuring takes quadratic time, and nobody mistypes a name this long.
        let comparable = length <= 100 && spelling.chars().count().abs_diff(length) <= tolerance;
        comparable.then(|| (strsim::osa_distance(&word, &spelling), candidate))
    });
    let (distance, closest) = distances.min_by_key(|(distance, _)| *distance)?;
    (distance <= tolerance).then(|| format!("did you mean `{}`?", closest.as_ref()))
}
