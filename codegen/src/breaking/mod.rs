//! The breaking module.
