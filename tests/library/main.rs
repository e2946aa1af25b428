//! The library, through its public API. One binary, because linking is slow.

mod author;
mod cases;
mod check;
mod fixture;
mod formats;
mod layout;
mod openai;
mod runner;
#[path = "../support/server.rs"]
mod server;
#[path = "../support/snapshot.rs"]
mod snapshot;
mod spec;
mod tsc;
