//! The library, through its public API. One binary, because linking is slow.

mod author;
mod batch;
#[path = "../support/cases.rs"]
mod cases;
mod check;
mod decimals;
mod drift;
mod encryption;
mod endings;
mod eval;
mod evidence;
mod fixture;
mod formats;
mod functions;
mod fuzz;
mod guard;
mod header;
mod healing;
mod hiding;
mod hosting;
mod intl;
mod large;
mod limits;
mod mcp;
mod meaning;
mod mocks;
mod node;
mod openapi;
mod probe;
mod providers;
mod released;
mod report;
mod runner;
mod serve;
#[path = "../support/server.rs"]
mod server;
mod session;
mod small;
#[path = "../support/snapshot.rs"]
mod snapshot;
mod spec;
mod stores;
mod tables;
mod toolkits;
mod traits;
mod tsc;
mod values;
mod writes;
