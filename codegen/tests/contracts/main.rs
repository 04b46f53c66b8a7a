//! The generator's front end: reading sources and contracts, `lint` and `breaking`.

mod breaking;
mod cards;
mod contract;
mod evolution;
mod foreign;
mod fuzz;
mod large;
mod lint;
mod mistakes;
mod naming;
mod references;
mod remote;
mod reporting;
mod soundness;
mod source;
mod support;
mod type_names;
mod writing;
