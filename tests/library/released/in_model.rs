//! What `standin::model` has released.

use super::*;

fn model_from_env() -> Result<model::AnyModel> { standin::model::from_env() }

fn model_name_from_env() -> Option<String> { standin::model::name_from_env() }

fn model_named(name: &str) -> Result<model::AnyModel> { standin::model::named(name) }

#[cfg(feature = "local")] mod of_model_local {
    use super::*;
    fn traits(this: model::Local) -> impl Send + Sync + Unpin + Clone + Default + Debug + model::Model { this }
    const _: &str = model::Local::DEFAULT;
    fn new(name: impl Into<String>) -> model::Local { <model::Local>::new(name) }
    fn on_progress(this: model::Local, listener: impl Fn(model::LocalProgress) + Send + Sync + 'static) -> model::Local { <model::Local>::on_progress(this, listener) }
    fn cache_in(this: model::Local, folder: impl Into<PathBuf>) -> model::Local { <model::Local>::cache_in(this, folder) }
    fn name(this: &model::Local) -> &str { <model::Local>::name(this) }
    fn is_cached(this: &model::Local) -> bool { <model::Local>::is_cached(this) }
}

#[cfg(feature = "local")] mod of_model_local_progress {
    use super::*;
    fn traits(this: model::LocalProgress) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Eq { this }
    fn variants(this: model::LocalProgress) { match this { model::LocalProgress::Waiting => {} model::LocalProgress::Downloading { file, done, total } => is::<(String, u64, u64,)>((file, done, total,)), model::LocalProgress::Quantising { done, total } => is::<(u64, u64,)>((done, total,)), model::LocalProgress::Loading => {} model::LocalProgress::Reading { done, total } => is::<(u64, u64,)>((done, total,)), model::LocalProgress::Writing { tokens } => is::<(u64,)>((tokens,)), _ => {} } }
}

mod of_model_message {
    use super::*;
    fn traits(this: model::Message) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Serialize + DeserializeOwned { this }
    fn variants(this: model::Message) { match this { model::Message::System(value) => is::<String>(value), model::Message::User(value) => is::<String>(value), model::Message::Assistant(value) => is::<model::Reply>(value), model::Message::Tool { id, text } => is::<(String, String,)>((id, text,)), _ => {} } }
}

mod of_model_reply {
    use super::*;
    fn traits(this: model::Reply) -> impl Send + Sync + Unpin + Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned { this }
    fn fields(model::Reply { text, calls, cut_off, prompt_cut, usage, warning, original, .. }: model::Reply) -> (String, Vec<model::ToolCall>, bool, bool, model::Usage, Option<String>, Option<Value>,) { (text, calls, cut_off, prompt_cut, usage, warning, original,) }
    fn text(text: impl Into<String>) -> model::Reply { <model::Reply>::text(text) }
    fn call(name: impl Into<String>, arguments: Value) -> model::Reply { <model::Reply>::call(name, arguments) }
}

mod of_model_request {
    use super::*;
    fn traits(this: model::Request) -> impl Send + Sync + Unpin + Clone + Debug + Default + PartialEq + Serialize { this }
    fn fields(model::Request { messages, tools, prefill, resample, .. }: model::Request) -> (Vec<model::Message>, Vec<model::Tool>, Option<String>, Option<u64>,) { (messages, tools, prefill, resample,) }
    fn new(messages: Vec<model::Message>) -> model::Request { <model::Request>::new(messages) }
}

mod of_model_tool {
    use super::*;
    fn traits(this: model::Tool) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Serialize { this }
    fn fields(model::Tool { name, description, parameters, .. }: model::Tool) -> (String, String, Value,) { (name, description, parameters,) }
}

mod of_model_tool_call {
    use super::*;
    fn traits(this: model::ToolCall) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Serialize + DeserializeOwned { this }
    fn fields(model::ToolCall { id, name, arguments, .. }: model::ToolCall) -> (String, String, Value,) { (id, name, arguments,) }
    fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> model::ToolCall { <model::ToolCall>::new(id, name, arguments) }
}

mod of_model_open_ai_api {
    use super::*;
    fn traits(this: model::OpenAiApi) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq { this }
    fn variants(this: model::OpenAiApi) { match this { model::OpenAiApi::Chat => {} model::OpenAiApi::Responses => {} _ => {} } }
}

mod of_model_remote {
    use super::*;
    fn traits(this: model::Remote) -> impl Send + Sync + Unpin + Clone + model::Model + Debug { this }
    fn new(name: &str) -> Result<model::Remote> { <model::Remote>::new(name) }
    fn from_env(name: &str) -> Result<model::Remote> { <model::Remote>::from_env(name) }
    fn base_url(this: model::Remote, url: &str) -> Result<model::Remote> { <model::Remote>::base_url(this, url) }
    fn key(this: model::Remote, key: impl Into<String>) -> model::Remote { <model::Remote>::key(this, key) }
    fn header(this: model::Remote, name: &str, value: &str) -> Result<model::Remote> { <model::Remote>::header(this, name, value) }
    fn api(this: model::Remote, api: model::OpenAiApi) -> model::Remote { <model::Remote>::api(this, api) }
    fn timeout(this: model::Remote, timeout: Duration) -> model::Remote { <model::Remote>::timeout(this, timeout) }
    fn retries(this: model::Remote, retries: u32) -> model::Remote { <model::Remote>::retries(this, retries) }
    fn options(this: model::Remote, options: Value) -> Result<model::Remote> { <model::Remote>::options(this, options) }
    fn without_tools(this: model::Remote) -> model::Remote { <model::Remote>::without_tools(this) }
}

mod of_model_scripted {
    use super::*;
    fn traits(this: model::Scripted) -> impl Send + Sync + Unpin + Clone + Debug + model::Model { this }
    fn new(replies: impl IntoIterator<Item = model::Reply>) -> model::Scripted { <model::Scripted>::new(replies) }
    fn commits(code: &str) -> model::Scripted { <model::Scripted>::commits(code) }
    fn requests(this: &model::Scripted) -> Vec<model::Request> { <model::Scripted>::requests(this) }
}

fn model_calls_in_text(text: &str) -> Vec<model::ToolCall> { standin::model::calls_in_text(text) }

mod of_model_prices {
    use super::*;
    fn traits(this: model::Prices) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq { this }
    fn new(input: f64, output: f64) -> model::Prices { <model::Prices>::new(input, output) }
    fn cached(this: model::Prices, cached: f64) -> model::Prices { <model::Prices>::cached(this, cached) }
}

mod of_model_usage {
    use super::*;
    fn traits(this: model::Usage) -> impl Send + Sync + Unpin + Clone + Copy + Debug + Default + PartialEq + Serialize + DeserializeOwned + AddAssign + Display { this }
    fn fields(model::Usage { turns, input_tokens, cached_tokens, output_tokens, seconds, cost, .. }: model::Usage) -> (u32, u64, u64, u64, f64, Option<f64>,) { (turns, input_tokens, cached_tokens, output_tokens, seconds, cost,) }
}

mod of_model_protocol {
    use super::*;
    fn traits(this: model::Protocol) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq { this }
    fn variants(this: model::Protocol) { match this { model::Protocol::Tools => {} model::Protocol::Fence => {} model::Protocol::Prefill => {} _ => {} } }
}

struct WholeModel;
impl model::Model for WholeModel {
    fn reply(&self, request: &model::Request) -> impl Future<Output = Result<model::Reply>> + Send { async { todo!() } }
    fn body(&self, request: &model::Request) -> String { todo!() }
    fn protocol(&self) -> model::Protocol { todo!() }
    fn name(&self) -> String { todo!() }
    fn is_remote(&self) -> bool { todo!() }
}

struct LeastModel;
impl model::Model for LeastModel {
    fn reply(&self, request: &model::Request) -> impl Future<Output = Result<model::Reply>> + Send { async { todo!() } }
}

mod of_model_any_model {
    use super::*;
    fn traits(this: model::AnyModel) -> impl Send + Sync + Unpin + Clone + model::Model + Debug { this }
    fn new(model: impl model::Model) -> model::AnyModel { <model::AnyModel>::new(model) }
}
