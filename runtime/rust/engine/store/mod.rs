//! Where tasks are kept: in memory, in SQLite, in PostgreSQL, or in a [`Store`] of your own.

mod base;
mod compaction;
mod memory;
mod memory_index;
mod memory_queues;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod packing;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod postgres_group;
#[cfg(feature = "postgres")]
mod postgres_listener;
#[cfg(feature = "postgres")]
mod postgres_pool;
#[cfg(feature = "postgres")]
mod postgres_statement;
#[cfg(feature = "postgres")]
mod postgres_tls;
#[cfg(feature = "postgres")]
mod postgres_url;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod relational;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod rows;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
#[allow(dead_code, reason = "the command prints some of the statements")]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
pub mod testing;

use std::sync::Arc;

use a2a_types::tables::store::UNKNOWN_URL;

use crate::server::SetupError;
pub use base::*;
#[cfg(feature = "postgres")]
pub use postgres_pool::postgres_pool;
#[cfg(feature = "sqlite")]
pub use sqlite::sqlite_connection;

/// The store that `url` names, not yet open.
pub fn create_store(url: &str) -> Result<Arc<dyn Store>, SetupError> {
    match url.split_once(':') {
        Some(("memory", "")) => Ok(Arc::new(memory::MemoryStore::default())),
        #[cfg(feature = "sqlite")]
        Some(("sqlite", _)) => relational::store::<sqlite::Sqlite>(url),
        #[cfg(not(feature = "sqlite"))]
        Some(("sqlite", _)) => Err(SetupError::new(
            "a SQLite store needs the feature `sqlite`: add it to the generated package in Cargo.toml",
        )),
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", _)) => relational::store::<postgres::Postgres>(url),
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => Err(SetupError::new(
            "a PostgreSQL store needs the feature `postgres`: add it to the generated package in Cargo.toml",
        )),
        _ => Err(SetupError::new(UNKNOWN_URL)),
    }
}
