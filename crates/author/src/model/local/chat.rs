//! Lays a conversation out as a model was trained to read it.

use super::unsupported;
use crate::Result;
use crate::model::{Message, Request};

/// Tokens that end a reply, in any of the formats.
pub(super) const ENDS: [&str; 6] =
    ["<|im_end|>", "<|im_start|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"];

const BEGIN: &str = "<|begin_of_text|>";
const SMOLLM3_MODE: &str = "Reasoning Mode: ";

/// Markers are kept apart from text, so that no text can pass for one.
#[derive(Debug, PartialEq)]
pub(super) enum Piece {
    Marker(&'static str),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    ChatMl {
        /// A Llama 3 tuned on ChatML still expects its own first token.
        begins: bool,
        /// It would reason first, unless its reply starts with an empty thought.
        thinks: bool,
    },
    /// ChatML, with the reasoning mode named in the system message.
    SmolLm3,
    Llama3,
    Granite,
}

impl Format {
    /// Goes by the markers in the model's chat template, or without one, in its vocabulary.
    pub fn detect(template: Option<&str>, has_token: impl Fn(&str) -> bool) -> Result<Self> {
        let says = |text: &str| template.is_none_or(|template| template.contains(text));
        let uses = |markers: &[&str]| markers.iter().all(|&it| says(it) && has_token(it));
        if template.is_some() && says(SMOLLM3_MODE) && uses(&["<|im_start|>", "<think>"]) {
            Ok(Self::SmolLm3)
        } else if uses(&["<|im_start|>", "<|im_end|>"]) && !has_token("<|im_sep|>") {
            let thinks = uses(&["<think>", "</think>"])
                && (says("enable_thinking") || says(r"assistant\n<think>"));
            Ok(Self::ChatMl { begins: has_token(BEGIN), thinks })
        } else if uses(&["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]) {
            Ok(Self::Llama3)
        } else if uses(&["<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>"]) {
            Ok(Self::Granite)
        } else {
            Err(unsupported(
                "this model's chat format, which is not ChatML, Granite's or Llama 3's",
            ))
        }
    }

    pub fn render(self, request: &Request) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if let Self::Llama3 | Self::ChatMl { begins: true, .. } = self {
            pieces.push(Piece::Marker(BEGIN));
        }
        for message in &request.messages {
            let (role, text) = match message {
                Message::System(text) => ("system", text),
                Message::User(text) | Message::Tool { text, .. } => ("user", text),
                Message::Assistant(reply) => ("assistant", &reply.text),
            };
            self.open(role, &mut pieces);
            push_text(&mut pieces, text);
            match self {
                Self::SmolLm3 if role == "system" => push_text(&mut pieces, "\n\n"),
                Self::ChatMl { .. } | Self::SmolLm3 => {
                    pieces.extend([Piece::Marker("<|im_end|>"), text_of("\n")]);
                }
                Self::Granite => pieces.extend([Piece::Marker("<|end_of_text|>"), text_of("\n")]),
                Self::Llama3 => pieces.push(Piece::Marker("<|eot_id|>")),
            }
        }
        self.open("assistant", &mut pieces);
        if let Self::ChatMl { thinks: true, .. } = self {
            pieces.extend([Piece::Marker("<think>"), text_of("\n\n")]);
            pieces.extend([Piece::Marker("</think>"), text_of("\n\n")]);
        }
        push_text(&mut pieces, request.prefill.as_deref().unwrap_or_default());
        pieces
    }

    fn open(self, role: &str, pieces: &mut Vec<Piece>) {
        match self {
            Self::ChatMl { .. } | Self::SmolLm3 => {
                pieces.extend([Piece::Marker("<|im_start|>"), Piece::Text(format!("{role}\n"))]);
            }
            Self::Granite => {
                pieces.extend([Piece::Marker("<|start_of_role|>"), text_of(role)]);
                pieces.push(Piece::Marker("<|end_of_role|>"));
            }
            Self::Llama3 => {
                pieces.extend([Piece::Marker("<|start_header_id|>"), text_of(role)]);
                pieces.extend([Piece::Marker("<|end_header_id|>"), text_of("\n\n")]);
            }
        }
        match (self, role) {
            (Self::SmolLm3, "system") => {
                let mode = format!("## Metadata\n\n{SMOLLM3_MODE}/no_think\n\n");
                push_text(pieces, &(mode + "## Custom Instructions\n\n"));
            }
            (Self::SmolLm3, "assistant") => {
                pieces.extend([Piece::Marker("<think>"), text_of("\n\n")]);
                pieces.extend([Piece::Marker("</think>"), text_of("\n")]);
            }
            _ => {}
        }
    }
}

/// Text between two markers is tokenised as one, as it was in training.
fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.push_str(text),
        _ => pieces.push(text_of(text)),
    }
}

fn text_of(text: &str) -> Piece {
    Piece::Text(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Reply;

    fn rendered(template: &str) -> String {
        let mut request = Request::new(vec![
            Message::System("S".into()),
            Message::User("U".into()),
            Message::Assistant(Reply::text("A")),
        ]);
        request.prefill = Some("```ts\n".into());
        let format = Format::detect(Some(template), |token| template.contains(token)).unwrap();
        let pieces = format.render(&request).into_iter().map(|piece| match piece {
            Piece::Marker(marker) => marker.into(),
            Piece::Text(text) => text,
        });
        pieces.collect()
    }

    #[test]
    fn chatml_ends_in_the_prefill() {
        assert_eq!(
            rendered("<|im_start|><|im_end|>"),
            "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nU<|im_end|>\n\
             <|im_start|>assistant\nA<|im_end|>\n<|im_start|>assistant\n```ts\n"
        );
    }

    #[test]
    fn llama_3_ends_in_the_prefill() {
        assert_eq!(
            rendered("<|start_header_id|><|end_header_id|><|eot_id|>"),
            "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nS<|eot_id|>\
             <|start_header_id|>user<|end_header_id|>\n\nU<|eot_id|>\
             <|start_header_id|>assistant<|end_header_id|>\n\nA<|eot_id|>\
             <|start_header_id|>assistant<|end_header_id|>\n\n```ts\n"
        );
    }

    #[test]
    fn granite_ends_in_the_prefill() {
        assert_eq!(
            rendered("<|start_of_role|><|end_of_role|><|end_of_text|>"),
            "<|start_of_role|>system<|end_of_role|>S<|end_of_text|>\n\
             <|start_of_role|>user<|end_of_role|>U<|end_of_text|>\n\
             <|start_of_role|>assistant<|end_of_role|>A<|end_of_text|>\n\
             <|start_of_role|>assistant<|end_of_role|>```ts\n"
        );
    }

    #[test]
    fn smollm3_is_told_not_to_think_and_has_an_empty_thought_in_each_reply() {
        assert_eq!(
            rendered("<|im_start|><|im_end|><think></think>Reasoning Mode: "),
            "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n\
             ## Custom Instructions\n\nS\n\n<|im_start|>user\nU<|im_end|>\n\
             <|im_start|>assistant\n<think>\n\n</think>\nA<|im_end|>\n\
             <|im_start|>assistant\n<think>\n\n</think>\n```ts\n"
        );
    }

    #[test]
    fn a_model_that_would_think_is_given_an_empty_thought() {
        let text = rendered("<|im_start|><|im_end|> enable_thinking <think></think>");
        assert!(text.ends_with("assistant\n<think>\n\n</think>\n\n```ts\n"), "{text}");
    }

    #[test]
    fn another_format_is_refused_even_if_the_markers_are_in_the_vocabulary() {
        let error = Format::detect(Some("[INST] {{ text }} [/INST]"), |_| true).unwrap_err();
        assert!(error.to_string().contains("chat format"), "{error}");
    }
}
