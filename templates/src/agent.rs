//! The nodes of typed servers and clients.
