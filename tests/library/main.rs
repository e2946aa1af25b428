//! The library, through its public API. One binary, because linking is slow.

mod author;
#[path = "../support/cases.rs"]
mod cases;
mod check;
mod fixture;
mod formats;
mod fuzz;
mod intl;
mod layout;
mod limits;
mod node;
mod openai;
mod probe;
mod runner;
#[path = "../support/server.rs"]
mod server;
#[path = "../support/snapshot.rs"]
mod snapshot;
mod spec;
mod tables;
mod tsc;
mod values;
