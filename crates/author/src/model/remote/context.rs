//! Finds out from a server's count of tokens that it may have left out a part of the prompt.

use serde_json::{Value, json};

use crate::model::{Message, Reply, Request};

/// Code and prose come to 3 or 4 visible characters a token. At this many, some were never read.
const MOST_PER_TOKEN: usize = 6;
/// Tokens that a chat template puts around a message.
const FRAME: u64 = 16;

/// For a server that makes a prompt fit its context of `size` tokens, and counts only what is left.
///
/// Ollama drops messages, oldest first, until the rest fits, but keeps the system's and the last.
/// So if it dropped any, one of them would not fit beside those that it counted.
pub(super) fn note_overflow(request: &Request, reply: &mut Reply, size: Option<u64>) {
    let counted = reply.usage.input_tokens;
    let Some(size) = size.filter(|size| (1..=*size).contains(&counted)) else { return };
    let earlier = request.messages.split_last().map(|(_, earlier)| earlier).unwrap_or_default();
    let droppable = earlier.iter().filter(|message| !matches!(message, Message::System(_)));
    let largest = droppable.map(message_tokens).max().unwrap_or(0);
    let whole = request.messages.iter().map(message_tokens).sum::<u64>()
        + most_tokens(&json!(request.tools).to_string());
    // What still does not fit loses its start, down to the context's size or to half of that.
    let was_halved = counted.abs_diff(size / 2) <= FRAME / 2;
    let may_have_dropped = whole > size && (counted.saturating_add(largest) > size || was_halved);
    // It also drops the start of the prompt to make room for a long reply.
    let is_full = counted.saturating_add(reply.usage.output_tokens) >= size;
    if may_have_dropped || is_full {
        reply.prompt_cut = true;
        reply.warning = Some(format!(
            "the model's context of {size} tokens seems to have been full, and Ollama then drops the start of a prompt; restart it with a larger one, such as OLLAMA_CONTEXT_LENGTH={}",
            size.saturating_mul(4)
        ));
    }
}

/// For any server: whether it counted far fewer tokens than it was sent.
pub(super) fn note_missing_tokens(request: &Request, reply: &mut Reply) {
    let visible = |message: &Message| match message {
        Message::System(text) | Message::User(text) => {
            text.chars().filter(|c| !c.is_whitespace()).count()
        }
        _ => 0,
    };
    let sent: usize = request.messages.iter().map(visible).sum();
    let tokens = reply.usage.input_tokens;
    if !reply.prompt_cut && tokens >= 256 && (sent / MOST_PER_TOKEN) as u64 > tokens {
        reply.warning = Some(format!(
            "the model's server counted {tokens} tokens in a prompt of {sent} characters, so it probably cut the prompt; give it a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)"
        ));
    }
}

fn message_tokens(message: &Message) -> u64 {
    let tokens = match message {
        Message::System(text) | Message::User(text) | Message::Tool { text, .. } => {
            most_tokens(text)
        }
        Message::Assistant(reply) => {
            let made_up = || json!([reply.text, reply.calls]).to_string();
            most_tokens(&reply.original.as_ref().map_or_else(made_up, Value::to_string))
        }
    };
    tokens + FRAME
}

/// An estimate that errs high: three letters to a token, and a token for each digit and mark.
fn most_tokens(text: &str) -> u64 {
    let thirds = |c: char| match c {
        'a'..='z' | 'A'..='Z' | ' ' => 1,
        _ if c.is_ascii() => 3,
        _ => 2 * c.len_utf8() as u64 - 2,
    };
    text.chars().map(thirds).sum::<u64>() / 3
}
