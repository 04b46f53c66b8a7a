//! What the typed servers and clients generated from a contract stand on.

// Each half uses only some of what the two share.
#![cfg_attr(not(all(feature = "client", feature = "server")), allow(dead_code))]

#[cfg(feature = "client")]
mod client;
mod files;
mod media_types;
#[cfg(feature = "server")]
mod server;
mod skill;
mod structured_input;

#[cfg(feature = "client")]
pub use client::*;
pub use files::check_files;
pub use media_types::{PartType, labels};
#[cfg(feature = "server")]
pub use server::*;
pub use skill::{AnyAsk, Ask, NoChunk, NoMetadata, Skill};
pub use structured_input::{Question, answer_part, read_question};
