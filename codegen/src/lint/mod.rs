//! The lint module.
