//! The providers that are known by name.

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    OpenAi,
    /// OpenAI's, with the key in a header of its own.
    Azure,
    /// OpenAI's, with reasoning on every earlier reply.
    DeepSeek,
    /// OpenAI's, on a server that drops what does not fit its context.
    Ollama,
    Anthropic,
}

pub(super) struct Provider {
    pub name: &'static str,
    pub dialect: Dialect,
    /// Empty if each customer has their own. One without TLS is on loopback, and needs no key.
    pub url: &'static str,
    pub url_variables: &'static [&'static str],
    /// Each has its own variable, so that no key goes to another's server.
    pub key: &'static str,
    /// The variable of a bearer token, which may stand in for the key.
    pub token: Option<&'static str>,
    pub model: Option<&'static str>,
    pub model_variable: Option<&'static str>,
}

const fn compatible(
    name: &'static str,
    url: &'static str,
    key: &'static str,
    url_variables: &'static [&'static str],
) -> Provider {
    Provider {
        name,
        dialect: Dialect::OpenAi,
        url,
        url_variables,
        key,
        token: None,
        model: None,
        model_variable: None,
    }
}

#[rustfmt::skip]
static PROVIDERS: [Provider; 10] = [
    Provider {
        model: Some("gpt-6.1-terra"),
        model_variable: Some("OPENAI_API_MODEL"),
        ..compatible("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", &["OPENAI_API_BASE_URL", "OPENAI_BASE_URL"])
    },
    Provider {
        dialect: Dialect::Anthropic,
        token: Some("ANTHROPIC_AUTH_TOKEN"),
        model: Some("claude-sonnet-4-6"),
        model_variable: Some("ANTHROPIC_MODEL"),
        ..compatible("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", &["ANTHROPIC_BASE_URL"])
    },
    Provider { dialect: Dialect::Azure, ..compatible("azure", "", "AZURE_OPENAI_API_KEY", &["AZURE_OPENAI_ENDPOINT"]) },
    compatible("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", &["GEMINI_BASE_URL"]),
    compatible("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", &["GROQ_BASE_URL"]),
    Provider { dialect: Dialect::DeepSeek, ..compatible("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", &["DEEPSEEK_BASE_URL"]) },
    compatible("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", &["OPENROUTER_BASE_URL"]),
    Provider { dialect: Dialect::Ollama, ..compatible("ollama", "http://127.0.0.1:11434/v1", "OLLAMA_API_KEY", &["OLLAMA_HOST"]) },
    Provider { model: Some("default"), ..compatible("llamacpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY", &["LLAMA_BASE_URL"]) },
    compatible("vllm", "http://127.0.0.1:8000/v1", "VLLM_API_KEY", &["VLLM_BASE_URL"]),
];

impl Provider {
    /// The provider and the model in `PROVIDER:MODEL`.
    pub fn of(name: &str) -> Result<(&'static Self, Option<&str>)> {
        let (provider, model) = name.split_once(':').unwrap_or((name, ""));
        let unknown = || {
            let known: Vec<_> = PROVIDERS.iter().map(|it| format!("{}:NAME", it.name)).collect();
            let message =
                format!("`{name}` names no model; write `local` or one of {}", known.join(", "));
            Error::new(ErrorKind::Config, message)
        };
        let found = PROVIDERS.iter().find(|it| it.name == provider).ok_or_else(unknown)?;
        Ok((found, Some(model).filter(|model| !model.is_empty())))
    }

    /// The variable of further headers, named as OpenAI's and Anthropic's own clients name theirs.
    pub fn headers_variable(&self) -> String {
        self.key.replace("_API_KEY", "_CUSTOM_HEADERS")
    }

    /// Where to look when the server does not let a request in.
    pub fn credential_variables(&self) -> String {
        let token = self.token.map(|token| format!(" or {token}")).unwrap_or_default();
        format!("{}{token}, and {} if a gateway needs headers", self.key, self.headers_variable())
    }

    /// A base URL from a variable that the provider's own tools fill with less than that.
    pub fn complete(&self, given: &str) -> String {
        if self.dialect == Dialect::Ollama {
            return super::ollama::base_url(given);
        }
        let url = given.trim_end_matches('/').to_owned();
        let is_bare = url.matches('/').count() == 2;
        let usual = self.url.splitn(4, '/').nth(3).filter(|_| self.name != "openai");
        match (self.dialect, usual) {
            (Dialect::Azure, _) if is_bare => url + "/openai/v1",
            (_, Some(path)) if is_bare => format!("{url}/{path}"),
            _ => url,
        }
    }
}
