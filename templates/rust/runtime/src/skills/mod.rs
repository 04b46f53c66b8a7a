//! The skills module.
