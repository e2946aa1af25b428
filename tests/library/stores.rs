//! The journal that tests use: SQLite, or with `STANDIN_TEST_STORE=postgres` a fresh database of `STANDIN_TEST_POSTGRES`.

use standin::Journal;

pub struct Store(pub String);

/// On a thread of its own, so that any test can call it.
pub fn execute(url: &str, sql: &str) {
    let work = async {
        let (client, connection) =
            tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client.batch_execute(sql).await.unwrap();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(work)).join().unwrap()
    });
}

impl Store {
    pub fn new(folder: &std::path::Path) -> Self {
        if std::env::var("STANDIN_TEST_STORE").is_ok_and(|it| it == "postgres") {
            Self::postgres()
        } else {
            Self::sqlite(folder)
        }
    }

    pub fn sqlite(folder: &std::path::Path) -> Self {
        Self(folder.join("runs.db").to_str().unwrap().into())
    }

    pub fn postgres() -> Self {
        let (server, name) = (
            std::env::var("STANDIN_TEST_POSTGRES").unwrap(),
            format!("journal{}", fastrand::u64(..)),
        );
        execute(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
        Self(format!("{server}/{name}"))
    }

    /// A fresh handle each time, as another process would have.
    pub fn journal(&self) -> Journal {
        if self.0.contains("://") {
            Journal::postgres(&self.0).unwrap()
        } else {
            Journal::sqlite(&self.0)
        }
    }
}
