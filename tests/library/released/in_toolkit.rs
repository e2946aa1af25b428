//! What `standin::toolkit` has released.

use super::*;

mod of_toolkit_agent {
    use super::*;
    fn traits(this: toolkit::Agent) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(assistant: Assistant, doc: &str) -> toolkit::Agent { <toolkit::Agent>::new(assistant, doc) }
    fn remote(url: &str, token: &str, doc: &str) -> toolkit::Agent { <toolkit::Agent>::remote(url, token, doc) }
    fn read_only(this: toolkit::Agent) -> toolkit::Agent { <toolkit::Agent>::read_only(this) }
    fn max_depth(this: toolkit::Agent, max_depth: u8) -> toolkit::Agent { <toolkit::Agent>::max_depth(this, max_depth) }
    fn max_requests(this: toolkit::Agent, max_requests: usize) -> toolkit::Agent { <toolkit::Agent>::max_requests(this, max_requests) }
    fn max_tokens(this: toolkit::Agent, max_tokens: u64) -> toolkit::Agent { <toolkit::Agent>::max_tokens(this, max_tokens) }
    fn timeout(this: toolkit::Agent, timeout: Duration) -> toolkit::Agent { <toolkit::Agent>::timeout(this, timeout) }
    fn open(this: toolkit::Agent) -> Result<toolkit::Toolkit> { <toolkit::Agent>::open(this) }
}

mod of_toolkit_ai {
    use super::*;
    fn traits(this: toolkit::Ai) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(model: impl model::Model) -> toolkit::Ai { <toolkit::Ai>::new(model) }
    fn prompts(this: toolkit::Ai, prompts: Prompts) -> toolkit::Ai { <toolkit::Ai>::prompts(this, prompts) }
    fn open(this: toolkit::Ai) -> Result<toolkit::Toolkit> { <toolkit::Ai>::open(this) }
}

mod of_toolkit_docs {
    use super::*;
    fn traits(this: toolkit::Docs) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(folder: impl Into<PathBuf>) -> toolkit::Docs { <toolkit::Docs>::new(folder) }
    fn index(this: toolkit::Docs, file: impl Into<PathBuf>) -> toolkit::Docs { <toolkit::Docs>::index(this, file) }
    fn open(this: toolkit::Docs) -> Result<toolkit::Toolkit> { <toolkit::Docs>::open(this) }
}

mod of_toolkit_files {
    use super::*;
    fn traits(this: toolkit::Files) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(folder: impl Into<PathBuf>) -> toolkit::Files { <toolkit::Files>::new(folder) }
    fn open(this: toolkit::Files) -> Result<toolkit::Toolkit> { <toolkit::Files>::open(this) }
}

mod of_toolkit_http {
    use super::*;
    fn traits(this: toolkit::Http) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(hosts: impl IntoIterator<Item = impl Into<String>>) -> toolkit::Http { <toolkit::Http>::new(hosts) }
    fn allow_private(this: toolkit::Http) -> toolkit::Http { <toolkit::Http>::allow_private(this) }
    fn timeout(this: toolkit::Http, timeout: Duration) -> toolkit::Http { <toolkit::Http>::timeout(this, timeout) }
    fn max_reply(this: toolkit::Http, max_reply: usize) -> toolkit::Http { <toolkit::Http>::max_reply(this, max_reply) }
    fn open(this: toolkit::Http) -> Result<toolkit::Toolkit> { <toolkit::Http>::open(this) }
}

mod of_toolkit_notes {
    use super::*;
    fn traits(this: toolkit::Notes) -> impl Send + Sync + Unpin + Clone + Debug + Default { this }
    fn new() -> toolkit::Notes { <toolkit::Notes>::new() }
    fn checkpoint(this: toolkit::Notes, file: impl Into<PathBuf>) -> toolkit::Notes { <toolkit::Notes>::checkpoint(this, file) }
    fn open(this: toolkit::Notes) -> Result<toolkit::Toolkit> { <toolkit::Notes>::open(this) }
}

mod of_toolkit_shell {
    use super::*;
    fn traits(this: toolkit::Shell) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(programs: impl IntoIterator<Item = impl Into<String>>) -> toolkit::Shell { <toolkit::Shell>::new(programs) }
    fn wrapper(this: toolkit::Shell, command: impl IntoIterator<Item = impl Into<String>>) -> toolkit::Shell { <toolkit::Shell>::wrapper(this, command) }
    fn folder(this: toolkit::Shell, folder: impl Into<PathBuf>) -> toolkit::Shell { <toolkit::Shell>::folder(this, folder) }
    fn env(this: toolkit::Shell, name: &str, value: &str) -> toolkit::Shell { <toolkit::Shell>::env(this, name, value) }
    fn timeout(this: toolkit::Shell, timeout: Duration) -> toolkit::Shell { <toolkit::Shell>::timeout(this, timeout) }
    fn max_reply(this: toolkit::Shell, max_reply: usize) -> toolkit::Shell { <toolkit::Shell>::max_reply(this, max_reply) }
    fn open(this: toolkit::Shell) -> Result<toolkit::Toolkit> { <toolkit::Shell>::open(this) }
}

mod of_toolkit_web {
    use super::*;
    fn traits(this: toolkit::Web) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn tavily(key: &str) -> toolkit::Web { <toolkit::Web>::tavily(key) }
    fn serpapi(key: &str) -> toolkit::Web { <toolkit::Web>::serpapi(key) }
    fn searxng(base_url: &str) -> toolkit::Web { <toolkit::Web>::searxng(base_url) }
    fn custom<F>(search: impl Fn(String) -> F + Send + Sync + 'static) -> toolkit::Web where F: Future<Output = Result<Vec<toolkit::WebHit>, ApiError>> + Send + 'static { <toolkit::Web>::custom(search) }
    fn base_url(this: toolkit::Web, base_url: &str) -> toolkit::Web { <toolkit::Web>::base_url(this, base_url) }
    fn timeout(this: toolkit::Web, timeout: Duration) -> toolkit::Web { <toolkit::Web>::timeout(this, timeout) }
    fn open(this: toolkit::Web) -> Result<toolkit::Toolkit> { <toolkit::Web>::open(this) }
}

mod of_toolkit_web_hit {
    use super::*;
    fn traits(this: toolkit::WebHit) -> impl Send + Sync + Unpin + Clone + Debug + DeserializeOwned + JsonSchema + Serialize { this }
    fn fields(toolkit::WebHit { title, url, snippet }: toolkit::WebHit) -> (String, String, String,) { (title, url, snippet,) }
}

mod of_toolkit_toolkit {
    use super::*;
    fn traits(this: toolkit::Toolkit) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn mock(this: &toolkit::Toolkit) -> Mock { <toolkit::Toolkit>::mock(this) }
    fn live(this: &toolkit::Toolkit) -> Live { <toolkit::Toolkit>::live(this) }
    fn named(this: toolkit::Toolkit, name: &str) -> toolkit::Toolkit { <toolkit::Toolkit>::named(this, name) }
    fn merge(this: toolkit::Toolkit, other: toolkit::Toolkit) -> Result<toolkit::Toolkit> { <toolkit::Toolkit>::merge(this, other) }
}
