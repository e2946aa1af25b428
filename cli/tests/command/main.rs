//! The built command. One binary, because linking is slow.

mod ask;
mod harness;
mod scripts;
#[path = "../../../tests/support/server.rs"]
mod server;
