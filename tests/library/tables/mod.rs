//! Files and databases as APIs.

mod blind;
mod databases;
mod evidence;
mod filters;
mod formats;
mod fresh;
mod joins;
mod json;
mod layout;
mod long_files;
mod pruning;
mod query;
mod sample;
mod stack;
mod summaries;
mod text;
mod workbook;

use std::path::PathBuf;

use serde_json::Value;
use standin::source::Data;
use standin::{Live, Runner, Script};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn data(&self, name: &str, content: impl AsRef<[u8]>) -> Data {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        Data::new(self.path(name))
    }

    pub fn sqlite(&self, sql: &str) -> Data {
        rusqlite::Connection::open(self.path("shop.db")).unwrap().execute_batch(sql).unwrap();
        Data::new(self.path("shop.db"))
    }
}

/// A script's value, and its warnings as one text.
pub async fn run(live: &Live, code: &str) -> (Value, String) {
    let run = Runner::new(live.clone()).run(&Script::new(code)).await;
    let run = run.unwrap_or_else(|error| panic!("{code}: {}", error.message().expose()));
    (run.value().expose().clone(), run.warnings().expose().join("\n"))
}

pub async fn rows(data: Data) -> (Value, String) {
    run(&data.open().await.unwrap(), "return api.rows();").await
}

/// One column of `api.rows()`, and the warnings.
pub async fn column_of(data: Data, name: &str) -> (Value, String) {
    run(
        &data.open().await.unwrap(),
        &format!("return (await api.rows()).map((row) => row[{name:?}]);"),
    )
    .await
}

pub async fn types(data: Data) -> String {
    data.open().await.unwrap().spec().typescript()
}

pub async fn refusal(data: Data) -> String {
    data.open().await.unwrap_err().message().expose().to_owned()
}
