//! The directory module.
