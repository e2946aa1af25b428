//! Blocking statements on a few connections, which a thread of their own drives.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle};
use tokio::sync::Semaphore;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use crate::postgres::{Address, failed};
use crate::{Error, ErrorKind, Result, lock};

/// Each takes the database from one format to the next. A released one is never changed.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];
const CONNECTIONS: usize = 8;
/// How long a server that has answered before is waited for, as when it restarts.
const OUTAGE: Duration = Duration::from_secs(10);
const STATEMENT_TIME: Duration = Duration::from_secs(60);
/// The server then notices within half a minute that a machine is gone, and frees its claims.
const SETTINGS: &str = "SET synchronous_commit = on; SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3";

pub(super) type Argument = (Box<dyn ToSql + Send + Sync>, Type);

pub(super) struct Pool {
    address: Address,
    migrated: AtomicBool,
    idle: Mutex<Vec<Client>>,
    places: Semaphore,
    /// The connection that has this process's advisory locks. It would grant one twice, so their names are kept too.
    locker: tokio::sync::Mutex<Option<Client>>,
    held: Mutex<HashSet<String>>,
}

fn trouble(why: &str) -> Error {
    Error::new(ErrorKind::Source, format!("cannot use the journal in Postgres: {why}"))
}

fn block_on<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    static DRIVER: LazyLock<Option<Handle>> = LazyLock::new(|| {
        let runtime = Builder::new_current_thread().enable_all().build().ok()?;
        let handle = runtime.handle().clone();
        let thread = std::thread::Builder::new().name("standin-journal".into());
        thread.spawn(move || runtime.block_on(std::future::pending::<()>())).ok().map(|_| handle)
    });
    let (sender, receiver) = mpsc::channel();
    let driver = DRIVER.as_ref().ok_or_else(|| trouble("its thread does not start"))?;
    driver.spawn(
        async move { sender.send(tokio::time::timeout(STATEMENT_TIME, work).await).is_ok() },
    );
    receiver
        .recv()
        .ok()
        .and_then(Result::ok)
        .ok_or_else(|| trouble("it did not answer within a minute"))?
}

async fn migrate(client: &mut Client) -> Result<usize, tokio_postgres::Error> {
    let transaction = client.transaction().await?;
    let start = "SELECT pg_advisory_xact_lock(hashtextextended('standin migrations', 0));
        CREATE TABLE IF NOT EXISTS standin_migrations (version integer PRIMARY KEY)";
    transaction.batch_execute(start).await?;
    let found = transaction
        .query_one("SELECT count(*) FROM standin_migrations", &[])
        .await?
        .try_get::<_, i64>(0)? as usize;
    for (migration, version) in MIGRATIONS.iter().zip(1..).skip(found) {
        transaction
            .batch_execute(&format!(
                "{migration}; INSERT INTO standin_migrations VALUES ({version})"
            ))
            .await?;
    }
    transaction.commit().await.map(|()| found)
}

fn is_lost(error: &tokio_postgres::Error) -> bool {
    error.code().is_none_or(|it| it.code().starts_with("57P") || it.code().starts_with("08"))
}

impl Pool {
    pub fn new(url: &str) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            address: Address::new(url)?,
            migrated: AtomicBool::new(false),
            idle: Mutex::default(),
            places: Semaphore::new(CONNECTIONS),
            locker: Default::default(),
            held: Mutex::default(),
        }))
    }

    async fn connect(&self) -> Result<Client> {
        let (mut client, _) = self.address.connect().await?;
        client.batch_execute(SETTINGS).await.map_err(|error| failed(&error))?;
        if !self.migrated.load(Relaxed) {
            let found = migrate(&mut client).await.map_err(|error| failed(&error))?;
            let known = MIGRATIONS.len();
            if found > known {
                return Err(trouble(&format!(
                    "it has format {found}, and this standin reads format {known}; upgrade standin"
                )));
            }
            self.migrated.store(true, Relaxed);
        }
        Ok(client)
    }

    /// After a lost connection the statement is sent again, so it must be safe to repeat.
    async fn query_on(
        &self,
        slot: &mut Option<Client>,
        sql: &str,
        arguments: &[Argument],
    ) -> Result<Vec<Row>> {
        let start = Instant::now();
        let arguments = Vec::from_iter(
            arguments.iter().map(|(value, kind)| (&**value as &(dyn ToSql + Sync), kind.clone())),
        );
        loop {
            let client = match slot.take() {
                Some(client) => Ok(client),
                None => self.connect().await,
            };
            let error = match client {
                Ok(client) => match client.query_typed(sql, &arguments).await {
                    Err(error) if is_lost(&error) => failed(&error),
                    done => {
                        *slot = Some(client);
                        return done.map_err(|error| failed(&error));
                    }
                },
                Err(error) => error,
            };
            if !self.migrated.load(Relaxed) || start.elapsed() > OUTAGE {
                return Err(error);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    pub fn query(
        self: &Arc<Self>,
        sql: &'static str,
        arguments: Vec<Argument>,
    ) -> Result<Vec<Row>> {
        let pool = self.clone();
        block_on(async move {
            let _place = pool.places.acquire().await;
            let mut slot = lock(&pool.idle).pop();
            let rows = pool.query_on(&mut slot, sql, &arguments).await;
            lock(&pool.idle).extend(slot);
            rows
        })
    }

    fn advisory(self: &Arc<Self>, sql: &'static str, name: &str) -> Result<bool> {
        let pool = self.clone();
        let arguments = [super::text(&format!("standin {name}"))];
        let rows = block_on(async move {
            pool.query_on(&mut *pool.locker.lock().await, sql, &arguments).await
        })?;
        Ok(rows.iter().any(|row| row.try_get(0).unwrap_or(false)))
    }

    /// A claim is lost with its connection. Appends are conditional, so even then no two processes send one write.
    pub fn claim(self: &Arc<Self>, name: &str) -> Result<Option<Box<dyn Send>>> {
        if !lock(&self.held).insert(name.into()) {
            return Ok(None);
        }
        let mut claim = Claim { pool: self.clone(), name: name.into(), granted: false };
        claim.granted =
            self.advisory("SELECT pg_try_advisory_lock(hashtextextended($1, 0))", name)?;
        Ok(claim.granted.then(|| Box::new(claim) as _))
    }
}

struct Claim {
    pool: Arc<Pool>,
    name: String,
    granted: bool,
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.granted {
            _ = self
                .pool
                .advisory("SELECT pg_advisory_unlock(hashtextextended($1, 0))", &self.name);
        }
        lock(&self.pool.held).remove(&self.name);
    }
}
