//! The toolkits that a `[[source]]` turns on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde_json::Value;
use standin::toolkit::{Agent, Ai, Docs, Files, Http, Notes, Shell, Toolkit, Web};
use standin::{Result, text::expand};

use super::open::read_json;
use crate::config;
use crate::settings::{self, Source};

fn needed(value: &Option<String>, message: &str) -> Result<String> {
    expand(value.as_deref().ok_or_else(|| config(message))?)
}

impl Source {
    pub(super) fn toolkits(&self) -> Result<Vec<Toolkit>> {
        let notes = match &self.notes {
            Some(settings::Notes::InMemory(true)) => {
                Some(Notes::new().keep_for_histories(crate::environment::home().join("notes")))
            }
            Some(settings::Notes::Checkpoint(file)) => Some(Notes::new().checkpoint(file)),
            _ => None,
        };
        let all = [
            self.files.as_deref().map(|folder| self.files(folder)),
            self.docs.as_deref().map(|folder| self.docs(folder)),
            notes.map(Notes::open),
            (!self.http.is_empty()).then(|| self.http()),
            self.web.as_deref().map(|provider| self.web(provider)),
            (!self.shell.is_empty()).then(|| self.shell()),
            self.ai.as_deref().map(|model| Ai::new(standin::model::named(model)?).open()),
            self.agent.as_deref().map(|url| self.agent(url)),
        ];
        let named = |kit: Toolkit| match &self.name {
            Some(name) => kit.named(name),
            None => kit,
        };
        all.into_iter().flatten().map(|kit| kit.map(named)).collect()
    }

    fn files(&self, folder: &Path) -> Result<Toolkit> {
        self.encoding.as_deref().into_iter().fold(Files::new(folder), Files::encoding).open()
    }

    fn docs(&self, folder: &Path) -> Result<Toolkit> {
        // Should the hash change between releases, the index is only built once more.
        let mut name = DefaultHasher::new();
        folder.canonicalize().ok().hash(&mut name);
        let index = crate::environment::home().join(format!("indexes/{:016x}.db", name.finish()));
        let docs = Docs::new(folder).index(index);
        self.encoding.as_deref().into_iter().fold(docs, Docs::encoding).open()
    }

    /// What to tell the user if `files` lets a script reach the settings, and so its rules and credentials.
    pub(super) fn warning_of_settings(&self, settings: &Path) -> Option<String> {
        let folder = self.files.as_ref()?.canonicalize().ok()?;
        let real = settings.canonicalize().ok()?;
        let inside = real.strip_prefix(&folder).ok()?;
        let is_hidden = inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let reach = if self.read_only { "read it" } else { "read, change or move it" };
        (!is_hidden).then(|| {
            format!(
                "the settings file {} is inside the folder of `files`, so a script can {reach}; keep it outside, or name a subfolder",
                settings.display()
            )
        })
    }

    fn http(&self) -> Result<Toolkit> {
        let mut http = Http::new(&self.http);
        if let Some(timeout) = self.timeout()? {
            http = http.timeout(timeout);
        }
        if let Some(bytes) = self.max_reply() {
            http = http.max_reply(bytes);
        }
        if self.allow_private { http.allow_private() } else { http }.open()
    }

    fn web(&self, provider: &str) -> Result<Toolkit> {
        let key = || {
            needed(
                &self.api_key,
                "this search provider needs an `api_key`, such as \"${TAVILY_API_KEY}\"",
            )
        };
        let mut web = match &*provider.to_lowercase() {
            "tavily" => Web::tavily(&key()?),
            "serpapi" => Web::serpapi(&key()?),
            "searxng" => Web::searxng(&needed(&self.base_url, "SearXNG needs its `base_url`")?),
            _ => return Err(config("`web` is tavily, serpapi or searxng")),
        };
        if let Some(url) = &self.base_url {
            web = web.base_url(&expand(url)?);
        }
        if let Some(timeout) = self.timeout()? {
            web = web.timeout(timeout);
        }
        web.open()
    }

    fn shell(&self) -> Result<Toolkit> {
        let folder = self.cwd.clone().unwrap_or_else(|| self.folder.join("."));
        let wrapper = self.wrapper.iter().map(|word| expand(word)).collect::<Result<Vec<_>>>()?;
        let mut shell = Shell::new(&self.shell).wrapper(wrapper).folder(folder);
        for (name, value) in &self.env {
            shell = shell.env(name, &expand(value)?);
        }
        if let Some(timeout) = self.timeout()? {
            shell = shell.timeout(timeout);
        }
        if let Some(bytes) = self.max_reply() {
            shell = shell.max_reply(bytes);
        }
        shell.open()
    }

    fn agent(&self, url: &str) -> Result<Toolkit> {
        let mut agent = Agent::remote(
            &expand(url)?,
            &needed(&self.bearer, "an agent needs its server's token as `bearer`")?,
            &self.doc,
        );
        agent = match &self.result {
            Some(Value::String(file)) => agent.result(read_json(&self.folder.join(expand(file)?))?),
            Some(schema) => agent.result(schema.clone()),
            None => agent,
        };
        if let Some(depth) = self.max_depth {
            agent = agent.max_depth(depth);
        }
        if let Some(requests) = self.max_requests {
            agent = agent.max_requests(requests);
        }
        if let Some(tokens) = self.max_tokens {
            agent = agent.max_tokens(tokens);
        }
        if let Some(timeout) = self.timeout()? {
            agent = agent.timeout(timeout);
        }
        if self.read_only { agent.read_only() } else { agent }.open()
    }
}
