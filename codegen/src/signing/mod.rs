//! The signing module.
