//! The providers, against servers on loopback.

mod anthropic;
mod basics;
mod errors;
mod ollama;
mod openai;
mod relayed;
mod sdk_types;
mod wire;

use serde_json::Value;
use standin::model::Remote;
use standin::{Author, Script};

use crate::fixture::generated;
use crate::server::Server;

fn at(name: &str, server: &Server) -> Remote {
    Remote::new(name).unwrap().base_url(&server.url).unwrap().key("sk-hidden")
}

async fn write(model: Remote) -> standin::Result<Script> {
    Author::new(model, generated()).max_turns(40).write("Count the orders").await
}

/// Each request's method and target.
fn routes(server: &Server) -> Vec<String> {
    let route = |(head, _): (String, String)| head.split(" HTTP/").next().unwrap().to_owned();
    server.requests().into_iter().map(route).collect()
}

fn bodies(server: &Server) -> Vec<Value> {
    server.requests().iter().filter_map(|(_, body)| serde_json::from_str(body).ok()).collect()
}
