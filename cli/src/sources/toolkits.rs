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
        let named = |kit| self.name.iter().fold(kit, |kit: Toolkit, name| kit.named(name));
        all.into_iter().flatten().map(|kit| kit.map(named)).collect()
    }

    fn http(&self) -> Result<Toolkit> {
        let http = self.timeout()?.into_iter().fold(Http::new(&self.http), Http::timeout);
        let http = self.max_reply().into_iter().fold(http, Http::max_reply);
        if self.allow_private { http.allow_private() } else { http }.open()
    }

    fn web(&self, provider: &str) -> Result<Toolkit> {
        let key = || {
            needed(
                &self.api_key,
                "this search provider needs an `api_key`, such as \"${TAVILY_API_KEY}\"",
            )
        };
        let web = match &*provider.to_lowercase() {
            "tavily" => Web::tavily(&key()?),
            "serpapi" => Web::serpapi(&key()?),
            "searxng" => Web::searxng(&needed(&self.base_url, "SearXNG needs its `base_url`")?),
            _ => return Err(config("`web` is tavily, serpapi or searxng")),
        };
        let web = self
            .base_url
            .as_deref()
            .map(expand)
            .transpose()?
            .iter()
            .fold(web, |web, url| web.base_url(url));
        self.timeout()?.into_iter().fold(web, Web::timeout).open()
    }

    fn shell(&self) -> Result<Toolkit> {
        let folder = self.cwd.clone().unwrap_or_else(|| self.folder.join("."));
        let wrapper = self.wrapper.iter().map(|word| expand(word)).collect::<Result<Vec<_>>>()?;
        let mut shell = Shell::new(&self.shell).wrapper(wrapper).folder(folder);
        for (name, value) in &self.env {
            shell = shell.env(name, &expand(value)?);
        }
        self.max_reply()
            .into_iter()
            .fold(self.timeout()?.into_iter().fold(shell, Shell::timeout), Shell::max_reply)
            .open()
    }

    fn agent(&self, url: &str) -> Result<Toolkit> {
        let mut agent = Agent::remote(
            &expand(url)?,
            &needed(&self.bearer, "an agent needs its server's token as `bearer`")?,
            &self.doc,
        );
        agent = self.max_depth.into_iter().fold(agent, Agent::max_depth);
        agent = self.max_requests.into_iter().fold(agent, Agent::max_requests);
        agent = self.max_tokens.into_iter().fold(agent, Agent::max_tokens);
        agent = self.timeout()?.into_iter().fold(agent, Agent::timeout);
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
