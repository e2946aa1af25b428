//! Read-only transactions, on connections that are kept for the next.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::task::AbortHandle;
use tokio_postgres::Client;

use crate::Result;
use crate::postgres::{Address, failed};

const MAX_IDLE: usize = 8;
/// Nothing outlives the transaction, so a pooler's other clients are left as they were.
const BEGIN: &str = "BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL extra_float_digits = 3; \
    SET LOCAL IntervalStyle = 'iso_8601'";

pub(super) struct Server {
    address: Address,
    idle: Mutex<Vec<(Client, AbortHandle)>>,
}

/// A read-only transaction. Dropped before its end, it cancels its query and hangs up.
pub(super) struct Transaction {
    server: Arc<Server>,
    pub client: Arc<Client>,
    task: Option<AbortHandle>,
}

impl Server {
    pub fn new(url: &str) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { address: Address::new(url)?, idle: Mutex::default() }))
    }

    pub async fn begin(self: &Arc<Self>) -> Result<Transaction> {
        loop {
            let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
            let fresh = idle.is_none();
            let (client, task) = match idle {
                Some(idle) => idle,
                None => self.address.connect().await?,
            };
            let begun =
                Transaction { server: self.clone(), client: Arc::new(client), task: Some(task) };
            match begun.client.batch_execute(BEGIN).await {
                Ok(()) => return Ok(begun),
                Err(error) if fresh => return Err(failed(&error)),
                // The server may have closed it while it waited.
                Err(_) => {}
            }
        }
    }
}

impl Transaction {
    /// Keeps the connection for the next call.
    pub async fn end(mut self) {
        if self.client.batch_execute("ROLLBACK").await.is_ok()
            && let Some(task) = self.task.take()
        {
            let server = self.server.clone();
            let client = self.client.clone();
            drop(self);
            let mut idle = server.idle.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(client) = Arc::into_inner(client).filter(|_| idle.len() < MAX_IDLE) {
                idle.push((client, task));
            }
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(task) = self.task.take() else { return };
        task.abort();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(self.server.address.cancel(self.client.cancel_token()));
        }
    }
}
