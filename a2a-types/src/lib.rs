//! The A2A protocol as Rust types.
