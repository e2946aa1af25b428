//! The whole command for your own trait: `cargo run --example greeter -- serve`, or `types`, `ask`, `mcp`, …

use standin::{Live, Mock};

#[standin::api]
pub trait Guests {
    /// Who has been invited.
    #[read]
    fn guests(&self) -> Vec<String>;
}

struct List;

impl Guests for List {
    fn guests(&self) -> Vec<String> {
        vec!["Ada".into(), "Bo".into()]
    }
}

fn main() -> std::process::ExitCode {
    standin_cli::main_with(Mock::generated(GuestsApi::spec()), async || {
        Ok(Live::new(GuestsApi, List))
    })
}
