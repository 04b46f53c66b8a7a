//! The generator's front end: reading sources and contracts, `lint` and `breaking`.

mod breaking;
mod cards;
mod contract;
mod evolution;
mod fuzz;
mod lint;
mod mistakes;
mod references;
mod soundness;
mod source;
mod support;
