//! The spec_check module.
