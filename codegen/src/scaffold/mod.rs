//! The scaffold module.
