//! The toolkits that a `[[source]]` turns on.

use std::hash::{DefaultHasher, Hash, Hasher};

use standin::toolkit::{Agent, Ai, Docs, Files, Http, Notes, Shell, Toolkit, Web};
use standin::{Result, text::expand};

use crate::config;
use crate::settings::{self, Source};

fn needed(value: &Option<String>, message: &str) -> Result<String> {
    expand(value.as_deref().ok_or_else(|| config(message))?)
}

impl Source {
    pub(super) fn toolkits(&self) -> Result<Vec<Toolkit>> {
        let notes = match &self.notes {
            Some(settings::Notes::InMemory(true)) => Some(Notes::new()),
            Some(settings::Notes::Checkpoint(file)) => Some(Notes::new().checkpoint(file)),
            _ => None,
        };
        let all = [
            self.files.as_ref().map(|folder| Files::new(folder).open()),
            self.docs.as_deref().map(docs),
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

fn docs(folder: &std::path::Path) -> Result<Toolkit> {
    // Should the hash change between releases, the index is only built once more.
    let mut name = DefaultHasher::new();
    folder.canonicalize().ok().hash(&mut name);
    Docs::new(folder)
        .index(
            crate::environment::home().join("indexes").join(format!("{:016x}.db", name.finish())),
        )
        .open()
}
