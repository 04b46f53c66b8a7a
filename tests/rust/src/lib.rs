//! Holds no code: the programs are in `src/bin`, the tests in `tests`.
