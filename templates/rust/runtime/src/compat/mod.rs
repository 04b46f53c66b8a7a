//! The compat module.
