//! Runs the command in a scratch folder.

use std::process::{Command, Stdio};

use serde_json::Value;

pub const SALES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data/sales.csv");
pub const ACCOUNTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data/accounts.csv");

pub struct Folder(pub tempfile::TempDir);

#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Done {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Asserts the exit code and the kind of a failure, and that its message has these words.
    #[track_caller]
    pub fn assert_failed(&self, code: i32, kind: &str, words: &str) {
        let error = &self.json()["error"];
        assert!(
            self.code == code
                && error["kind"] == kind
                && error["message"].as_str().unwrap().contains(words),
            "{self:?}"
        );
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    /// Points `.env` at a model's server.
    pub fn model(&self, url: &str) -> &Self {
        self.file(".env", format!("\u{feff}# test\r\nOPENAI_API_BASE_URL={url}/v1\r\nexport OPENAI_API_KEY=\"k-123\"\r\n"))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_standin"));
        for (name, _) in std::env::vars() {
            let chooses_a_model = ["OPENAI_", "ANTHROPIC_", "STANDIN_MODEL"]
                .iter()
                .any(|start| name.starts_with(start));
            if chooses_a_model {
                command.env_remove(name);
            }
        }
        command.args(arguments).current_dir(self.0.path()).env("NO_PROXY", "127.0.0.1");
        command.env("STANDIN_HOME", self.0.path().join("home")).stdin(Stdio::null());
        command
    }

    pub fn standin(&self, arguments: &[&str]) -> Done {
        self.piping("", arguments)
    }

    pub fn piping(&self, input: &str, arguments: &[&str]) -> Done {
        let input =
            std::fs::File::open(self.file(".input", input).0.path().join(".input")).unwrap();
        let output = self.command(arguments).stdin(input).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Done {
            code: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}
