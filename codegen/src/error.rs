use std::fmt;

/// The result of anything that reads a user's input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Unusable input, as text for the user that names the place and the cause.
pub struct Error(String);

impl Error {
    /// A one-line error. Control characters are escaped, as the text may quote the input.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(printable(&cause.to_string()))
    }

    /// A one-line error about a file, a URL or a setting.
    pub fn at(place: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(format_args!("{place}: {cause}"))
    }

    /// An error of several lines.
    pub fn report(text: &str) -> Self {
        Self(text.lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}

/// Escapes what a terminal would act on rather than show.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The same as `Display`, since a build script's `main` shows its error with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
