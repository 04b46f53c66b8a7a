//! The names that the typed stubs and the scaffolds share.
