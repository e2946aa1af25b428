//! Every public path, signature, field, variant and feature that has been released.
//!
//! The test is that this compiles. Add to it after a release, and never change or remove a line:
//! a line that stops compiling is somebody's program that stops compiling.

#![allow(unused, clippy::all)]
#![deny(unexpected_cfgs)]

// One line for each item keeps the lists easy to search.
#[rustfmt::skip] mod in_eval;
#[rustfmt::skip] mod in_model;
#[rustfmt::skip] mod in_source;
#[rustfmt::skip] mod in_text;
#[rustfmt::skip] mod in_toolkit;
#[rustfmt::skip] mod top;

use std::ffi::OsString;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use futures_util::Stream;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use standin::serde_json::Value;
use standin::*;
use tokio::net::TcpListener;

fn is<T>(_: T) {}

/// Naming a feature that the manifest lacks is an error here.
const FEATURES: [bool; 15] = [
    cfg!(feature = "default"),
    cfg!(feature = "author"),
    cfg!(feature = "data"),
    cfg!(feature = "intl"),
    cfg!(feature = "journal"),
    cfg!(feature = "local"),
    cfg!(feature = "mcp"),
    cfg!(feature = "openapi"),
    cfg!(feature = "postgres"),
    cfg!(feature = "remote"),
    cfg!(feature = "serve"),
    cfg!(feature = "sqlite"),
    cfg!(feature = "temporal"),
    cfg!(feature = "toolkits"),
    cfg!(feature = "xlsx"),
];

/// An `async fn` does not say in its signature that its future can move between threads.
fn futures_are_send(
    runner: &Runner,
    assistant: &Assistant,
    author: &Author,
    mock: &Mock,
    session: &mut Session,
    server: impl Fn() -> Server,
    listener: TcpListener,
    script: &Script,
    record: &RunRecord,
    function: &Function<u8, u8>,
) {
    fn send(_: impl Future + Send) {}
    send(runner.run(script));
    send(runner.run_with(script, &Value::Null));
    send(runner.call(function, &1));
    send(runner.approve(record, ""));
    send(runner.resume(""));
    send(runner.undo("", ""));
    send(runner.outcome(""));
    send(assistant.ask(""));
    send(author.write(""));
    send(mock.test(script));
    send(mock.verify(script));
    send(session.say(""));
    send(server().http(listener, async {}));
    send(server().stdio());
    send(Sandbox::new().check(&Spec::default(), ""));
    send(source::Data::new("").open());
    send(source::OpenApi::new("").open());
    send(source::Mcp::url("").open());
}
