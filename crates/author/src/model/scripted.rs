//! A model for tests.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::{Model, Reply, Request};
use crate::{Error, ErrorKind, Result};

/// Plays back fixed replies, for tests. The last one repeats. Clones share their record.
///
/// ```
/// use serde_json::json;
/// use standin::model::{Reply, Scripted};
///
/// let model = Scripted::new([
///     Reply::call("test", json!({ "code": "return 1;" })),
///     Reply::call("commit", json!({ "code": "return 1;" })),
/// ]);
/// assert!(model.requests().is_empty());
/// ```
#[derive(Clone, Debug)]
pub struct Scripted {
    replies: Arc<[Reply]>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Scripted {
    /// A model that gives these replies in turn.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self { replies: replies.into_iter().collect(), requests: Arc::default() }
    }

    /// A model that commits this code.
    pub fn commits(code: &str) -> Self {
        Self::new([Reply::call("commit", json!({ "code": code }))])
    }

    /// Every request that it has been given.
    pub fn requests(&self) -> Vec<Request> {
        crate::lock(&self.requests).clone()
    }
}

impl Model for Scripted {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let mut requests = crate::lock(&self.requests);
        let reply = self.replies.get(requests.len()).or(self.replies.last()).cloned();
        requests.push(request.clone());
        reply.ok_or_else(|| Error::new(ErrorKind::Model, "the scripted model was given no replies"))
    }

    fn name(&self) -> String {
        "scripted".into()
    }

    fn is_remote(&self) -> bool {
        false
    }
}
