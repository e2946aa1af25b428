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
#[cfg(target_os = "linux")]
mod postgres;
mod reports;
mod rpc;
mod scripts;
mod serve;
#[path = "../../../tests/support/server.rs"]
mod server;
#[cfg(unix)]
mod sign_in;
#[cfg(target_os = "linux")]
mod terminal;
mod toolkits;
mod writes;
