//! The built command. One binary, because linking is slow.

mod ask;
mod batch;
#[path = "../../../tests/support/cases.rs"]
mod cases;
mod crashes;
mod data;
mod functions;
mod harness;
#[cfg(target_os = "linux")]
mod isolation;
mod meaning;
mod models;
mod peers;
mod reports;
mod rpc;
mod scripts;
mod serve;
#[path = "../../../tests/support/server.rs"]
mod server;
#[cfg(target_os = "linux")]
mod terminal;
mod toolkits;
mod writes;
