//! The nodes of scaffolded projects.
