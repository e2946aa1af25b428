//! What OpenAI's two APIs share: the choice between them, the client, and the form of arguments.

use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use reqwest::Url;
use reqwest::header::HeaderMap;
use secrecy::SecretString;
use serde_json::{Map, Value};

use super::endpoint::{self, Endpoint};
use super::error::ProviderError;
use super::text;
use crate::model::ToolCall;

/// One of OpenAI's two APIs, which many other servers speak too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpenAiApi {
    /// Chat Completions, at `/chat/completions`.
    Chat,
    /// Responses, at `/responses`. OpenAI's reasoning models call tools only through this one.
    Responses,
}

/// OpenAI's and Azure's own domains.
const RESPONSES_DOMAINS: [&str; 7] = [
    "api.openai.com",
    "openai.azure.com",
    "openai.azure.us",
    "openai.azure.cn",
    "services.ai.azure.com",
    "cognitiveservices.azure.com",
    "api.cognitive.microsoft.com",
];

/// Options that Responses has nothing for.
const CHAT_OPTIONS: [&str; 9] = [
    "data_sources",
    "frequency_penalty",
    "logit_bias",
    "logprobs",
    "n",
    "prediction",
    "presence_penalty",
    "seed",
    "stop",
];

/// The API to try first.
pub(super) fn usual_api(url: Option<&Url>, options: &Map<String, Value>) -> OpenAiApi {
    let path = url.map_or("", Url::path).trim_end_matches('/');
    if path.ends_with("/responses") {
        return OpenAiApi::Responses;
    }
    let host = format!(".{}", url.and_then(Url::host_str).unwrap_or_default());
    let is_own_host = RESPONSES_DOMAINS.iter().any(|domain| host.ends_with(&format!(".{domain}")));
    let is_set = |name: &&str| options.get(*name).is_some_and(|value| !value.is_null());
    let is_set_up_for_chat = path.ends_with("/chat/completions")
        || path.contains("/openai/deployments/")
        || CHAT_OPTIONS.iter().any(is_set);
    if is_own_host && !is_set_up_for_chat { OpenAiApi::Responses } else { OpenAiApi::Chat }
}

pub(super) async fn post(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    api: OpenAiApi,
    body: &Value,
) -> Result<Value, ProviderError> {
    // In place of the crate's retry layer, which obeys any Retry-After and loses statuses.
    let sender = http.clone();
    let service = tower::service_fn(move |request: HttpRequestFactory| {
        let http = sender.clone();
        async move {
            let failed = |failure: ProviderError| OpenAIError::Boxed(Box::new(failure));
            let response =
                http.execute(request.build().await?).await.map_err(|error| failed(error.into()))?;
            let json = endpoint::read(response).await.map_err(failed)?;
            Ok::<reqwest::Response, OpenAIError>(::http::Response::new(json.to_string()).into())
        }
    });
    let server = Server { endpoint: endpoint.clone(), unused_key: SecretString::default() };
    let client = Client::build(http.clone(), server).with_http_service(service);
    let answer = match api {
        OpenAiApi::Chat => client.chat().create_byot(body).await,
        OpenAiApi::Responses => client.responses().create_byot(body).await,
    };
    answer.map_err(|error| match error {
        OpenAIError::Boxed(error) => error
            .downcast()
            .map_or_else(|other| ProviderError::Unreachable(other.to_string()), |own| *own),
        other => ProviderError::Unreachable(other.to_string()),
    })
}

/// A call, from an object that has its `name` and its `arguments` as JSON text.
pub(super) fn read_call(id: &Value, function: &Value) -> ToolCall {
    let arguments = &function["arguments"];
    let parsed = serde_json::from_str(text(arguments)).unwrap_or_else(|_| arguments.clone());
    ToolCall::new(text(id), text(&function["name"]), parsed)
}

/// A call's arguments as they are sent back. Servers refuse any that are no JSON object.
pub(super) fn arguments_text(call: &ToolCall) -> String {
    if call.arguments.is_object() { call.arguments.to_string() } else { "{}".into() }
}

/// The crate's own configuration reads the environment, and panics on an odd key.
struct Server {
    endpoint: Endpoint,
    unused_key: SecretString,
}

impl Config for Server {
    fn headers(&self) -> HeaderMap {
        self.endpoint.headers()
    }

    fn url(&self, path: &str) -> String {
        self.endpoint.at(path)
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        self.endpoint.url.as_ref().map_or("", Url::as_str)
    }

    fn api_key(&self) -> &SecretString {
        &self.unused_key
    }
}
