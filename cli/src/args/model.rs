//! The flags that choose and tune the model.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::Value;
use standin::model::{OpenAiApi, Prices};

use super::values::{json, openai_api, positive, prices, seconds};

#[derive(Args, Clone)]
#[command(next_help_heading = "Model")]
pub struct Authoring {
    /// local, local:REPO, local:PATH, or PROVIDER:NAME with openai, anthropic, azure, gemini, groq, deepseek, openrouter, ollama, llamacpp or vllm [default: from the environment]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The most replies that the model gets for one request
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_turns: u16,
    /// How many of the embedded model's drafts must agree on the mock
    #[arg(long, value_name = "N", value_parser = positive, hide_short_help = true)]
    pub agreement: Option<usize>,
    /// More fields for each request to a server, such as '{"temperature": 0}'
    #[arg(long, value_name = "JSON", value_parser = json, hide_short_help = true)]
    pub model_options: Option<Value>,
    /// A header for the model's server. ${NAME} is filled in from the environment (repeats)
    #[arg(long, value_name = "'NAME: VALUE'", hide_short_help = true)]
    pub model_header: Vec<String>,
    /// Which of OpenAI's APIs to speak [default: responses to OpenAI and Azure, and to any server that asks for it]
    #[arg(long, value_name = "chat|responses", value_parser = openai_api, hide_short_help = true)]
    pub model_api: Option<OpenAiApi>,
    /// The wait for one reply of a server [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, hide_short_help = true)]
    pub model_timeout: Option<Duration>,
    /// Further tries after a rate limit, a server error or a lost connection
    #[arg(long, value_name = "N", default_value_t = 3, hide_short_help = true)]
    pub model_retries: u32,
    /// Ask a server's model for fenced code, in place of tool calls
    #[arg(long, hide_short_help = true)]
    pub no_tools: bool,
    /// The most of earlier drafts and feedback that a request holds
    #[arg(long, value_name = "KB", default_value_t = 32, value_parser = positive, hide_short_help = true)]
    pub context_budget: usize,
    /// Past this much of declarations, the model gets an outline and searches
    #[arg(long, value_name = "KB", default_value_t = 40, value_parser = positive, hide_short_help = true)]
    pub types_budget: usize,
    /// The prices of a million tokens, to report what a request cost
    #[arg(long, value_name = "IN,OUT[,CACHED]", value_parser = prices, hide_short_help = true)]
    pub prices: Option<Prices>,
    /// Keep this text of a request from the model, as e-mail addresses and phone, card, IBAN and social security numbers are (repeats)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub hide: Vec<String>,
    /// Send a request's e-mail addresses and phone, card, IBAN and social security numbers as they are
    #[arg(long, hide_short_help = true)]
    pub send_identifiers: bool,
    /// Keep even the mock's logs, values and error texts from the model
    #[arg(long, hide_short_help = true)]
    pub hide_mock_output: bool,
    /// A folder of .tera files that replace the built-in prompts
    #[arg(long, value_name = "FOLDER")]
    pub prompts: Option<PathBuf>,
    /// Write every request to the model into this file, byte for byte, one a line
    #[arg(long, value_name = "FILE")]
    pub show_prompts: Option<PathBuf>,
}
