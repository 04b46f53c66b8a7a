//! Find agents by what they can do.

mod builder;
#[expect(clippy::module_inception, reason = "as in the other runtimes")]
mod directory;
mod ranking;
#[cfg(feature = "server")]
mod registration;
mod registry;
mod words;

pub use builder::DirectoryBuilder;
pub use directory::{Directory, Match};
pub use ranking::{Query, Ranked, rank};
#[cfg(feature = "server")]
pub use registration::Registration;
