//! The two requests that are made of Hugging Face. The crate hf-hub would add 63 others to the build for them.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::blocking::{Client, Response};
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use standin_core::web;

use super::failure;
use super::generation::Generation;
use super::name::Repo;
use crate::{Error, Result};

const SILENT_SECONDS: u64 = 60;
const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// Of a repository's list of files. Each has 1,000.
const MAX_PAGES: usize = 100;

pub(super) struct HubClient<'r> {
    http: Client,
    endpoint: Url,
    token: Option<String>,
    repo: &'r Repo,
    generation: &'r Generation,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|it| !it.is_empty())
}

/// From where Hugging Face's own tools take it.
fn token() -> Option<String> {
    if variable("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some() {
        return None;
    }
    let cache = variable("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = variable("HF_HOME").map(PathBuf::from).or(cache.map(|it| it.join("huggingface")));
    let files = [variable("HF_TOKEN_PATH").map(PathBuf::from), home.map(|it| it.join("token"))];
    let stored = files.into_iter().flatten().filter_map(|file| crate::text::read(&file).ok());
    let all = variable("HF_TOKEN").into_iter().chain(stored);
    all.map(|it| it.trim().to_owned()).find(|it| !it.is_empty())
}

/// The address in a `Link` header's `rel="next"`.
fn next_page(reply: &Response) -> Option<Url> {
    let links = reply.headers().get("link")?.to_str().ok()?;
    let (address, _) = links.split(',').find(|it| it.contains("rel=\"next\""))?.split_once('>')?;
    reply.url().join(address.trim().strip_prefix('<')?).ok()
}

impl<'r> HubClient<'r> {
    pub fn new(repo: &'r Repo, endpoint: Option<&str>, generation: &'r Generation) -> Result<Self> {
        let refuse = |why: String| {
            failure(format!("cannot download {repo}: {why}. Check HF_ENDPOINT and the proxy"))
        };
        let endpoint = endpoint.map(str::to_owned).or_else(|| variable("HF_ENDPOINT"));
        let endpoint = web::url(endpoint.as_deref().unwrap_or("https://huggingface.co"));
        let endpoint = endpoint.ok_or_else(|| refuse("the hub's address is no http URL".into()))?;
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|it| it.parse().ok());
        // In the blocking client this limits each read, and not the whole download.
        let http = Client::builder()
            .user_agent(concat!("standin/", env!("CARGO_PKG_VERSION")))
            .timeout(Duration::from_secs(seconds.unwrap_or(SILENT_SECONDS)))
            .build()
            .map_err(|error| refuse(web::cause(error)))?;
        Ok(Self { http, endpoint, token: token(), repo, generation })
    }

    pub fn unreachable(&self, why: impl std::fmt::Display) -> Error {
        failure(format!(
            "cannot download {}: {why}. Check the network and try again, or name a model on this machine by its path",
            self.repo
        ))
    }

    /// The hub does not tell a private repository from one that does not exist.
    fn no_such_model(&self) -> Error {
        failure(format!(
            "Hugging Face has no model {}, or refuses it. Check the name; for a gated or private model, accept its licence and set HF_TOKEN",
            self.repo
        ))
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.endpoint.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        url
    }

    /// None if there is nothing at that address.
    fn get(&self, url: Url) -> Result<Option<Response>> {
        let token = self.token.as_ref().filter(|_| url.origin() == self.endpoint.origin());
        let mut tries = 0;
        loop {
            let mut request = self.http.get(url.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            let (why, asked_for) = match request.send().map(|reply| (reply.status(), reply)) {
                Ok((status, reply)) if status.is_success() => return Ok(Some(reply)),
                Ok((StatusCode::NOT_FOUND, _)) => return Ok(None),
                Ok((StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _)) => {
                    return Err(self.no_such_model());
                }
                Ok((status, _))
                    if status.is_client_error() && !matches!(status.as_u16(), 408 | 429) =>
                {
                    return Err(self.unreachable(format!("the hub answered {status}")));
                }
                Ok((status, reply)) => {
                    (format!("the hub answered {status}"), web::retry_after(reply.headers()))
                }
                Err(error) => (web::cause(error), None),
            };
            if tries == RETRIES {
                return Err(self.unreachable(why));
            }
            std::thread::sleep(
                asked_for.unwrap_or(Duration::from_millis(200 << tries)).min(LONGEST_WAIT),
            );
            self.generation.proceed()?;
            tries += 1;
        }
    }

    /// Its content, if the repository has it.
    pub fn file(&self, file: &str) -> Result<Option<Response>> {
        let Repo { owner, name, .. } = self.repo;
        self.get(self.url(&format!("{owner}/{name}/resolve/main/{file}")))
    }

    /// The paths of all its files.
    pub fn files(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Entry {
            r#type: String,
            path: String,
        }
        let Repo { owner, name, .. } = self.repo;
        let mut first = self.url(&format!("api/models/{owner}/{name}/tree/main"));
        first.set_query(Some("recursive=true"));
        let mut next = Some(first);
        let mut paths = Vec::new();
        for _ in 0..MAX_PAGES {
            let Some(url) = next else { break };
            let reply = self.get(url)?.ok_or_else(|| self.no_such_model())?;
            next = next_page(&reply);
            let entries: Vec<Entry> =
                reply.json().map_err(|error| self.unreachable(web::cause(error)))?;
            paths.extend(entries.into_iter().filter(|it| it.r#type == "file").map(|it| it.path));
        }
        Ok(paths)
    }
}
