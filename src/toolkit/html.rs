//! HTML as Markdown.
//!
//! The parser takes quadratic time on deep nesting and the converter recurses, so a first pass keeps
//! only the tags that Markdown has, balanced and shallow.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use url::Url;

/// Deeper tags lose their meaning, and keep their text.
const MAX_DEPTH: usize = 32;
const CHUNK: usize = 2048;
const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_GROWN: usize = 32 << 20;
const KEPT: &str = "a b blockquote code em h1 h2 h3 h4 h5 h6 i li ol p pre strong ul";
const EMPTY: &str = "br hr img";
/// These only end a paragraph.
const BLOCKS: &str = "address article aside body caption dd details div dl dt fieldset figcaption figure footer form header main nav option section summary table title tr";
/// The converter drops what does not fit its tables, so a row is a paragraph with bars between its cells.
const CELLS: &str = "td th";
/// The next of its kind ends one of these, inside its list.
const UNCLOSED: &str = "a li p";
const UNSEEN: &str = "iframe noembed noframes noscript script style textarea";

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

#[derive(Default)]
struct Plain<'u> {
    html: String,
    open: Vec<String>,
    unseen: bool,
    base: Option<&'u Url>,
}

impl Plain<'_> {
    fn text(&mut self, text: &str) {
        self.html += &text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    }

    fn close(&mut self, from: Option<usize>) {
        for name in self.open.drain(from.unwrap_or(self.open.len())..).rev() {
            self.html += &format!("</{name}>");
        }
    }

    fn start(&mut self, tag: &Tag) {
        self.html += &format!("<{}", tag.name);
        for attribute in tag.attrs.iter().filter(|it| {
            has("alt class href src start", &it.name.local) && !it.value.starts_with("data:")
        }) {
            let whole = self
                .base
                .filter(|_| has("href src", &attribute.name.local))
                .and_then(|base| base.join(&attribute.value).ok());
            self.html += &format!(" {}=\"", attribute.name.local);
            self.text(whole.as_ref().map_or(&attribute.value, Url::as_str));
            self.html.push('"');
        }
        self.html.push('>');
    }

    fn tag(&mut self, tag: &Tag) {
        let name = &*tag.name;
        if has(BLOCKS, name) {
            self.html += if self.open.iter().any(|it| !has("blockquote li ol p ul", it)) {
                " "
            } else {
                "<div></div>"
            };
        } else if tag.kind == TagKind::EndTag {
            self.close(self.open.iter().rposition(|it| it == name));
        } else if has(CELLS, name) {
            self.html += " | ";
        } else if has(EMPTY, name) {
            self.start(tag);
        } else if has(KEPT, name) {
            let nearest = self.open.iter().rposition(|it| it == name || has("ol ul", it));
            self.close(nearest.filter(|&at| has(UNCLOSED, name) && self.open[at] == name));
            if self.open.len() < MAX_DEPTH {
                self.start(tag);
                self.open.push(name.into());
            } else {
                self.html.push(' ');
            }
        }
    }
}

struct Sink<'u>(RefCell<Plain<'u>>);

impl TokenSink for Sink<'_> {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let plain = &mut *self.0.borrow_mut();
        match token {
            Token::TagToken(tag) if has(UNSEEN, &tag.name) => {
                plain.unseen = tag.kind == TagKind::StartTag && !tag.self_closing;
                if plain.unseen {
                    return TokenSinkResult::RawData(RawKind::Rawtext);
                }
            }
            Token::TagToken(tag) => plain.tag(&tag),
            Token::CharacterTokens(text) if !plain.unseen => plain.text(&text),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

/// With a `base`, links become whole addresses.
pub(super) fn to_markdown(html: &str, base: Option<&Url>) -> std::io::Result<String> {
    let input = BufferQueue::default();
    let tokenizer =
        Tokenizer::new(Sink(Plain { base, ..Plain::default() }.into()), Default::default());
    let start = Instant::now();
    let mut rest = html;
    // The tokenizer is quadratic in one tag's attributes, and whole addresses can be long.
    while let chunk @ 1.. = rest.floor_char_boundary(CHUNK) {
        if start.elapsed() > MAX_TIME || tokenizer.sink.0.borrow().html.len() > MAX_GROWN {
            return Err(std::io::Error::other(
                "the page takes more than 20 seconds or 32 MB to convert",
            ));
        }
        input.push_back(rest[..chunk].into());
        _ = tokenizer.feed(&input);
        rest = &rest[chunk..];
    }
    tokenizer.end();
    htmd::convert(tokenizer.sink.0.into_inner().html.as_str())
}

#[test]
fn toolkits_keep_every_word_of_any_tag_soup() {
    let tags: Vec<&str> = [KEPT, EMPTY, BLOCKS, CELLS, "span svg x-y"]
        .into_iter()
        .flat_map(|it| it.split(' '))
        .collect();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let part = |_| match (random.u8(..4), tags[random.usize(..tags.len())]) {
            (0, _) => " word ".into(),
            (1, name) => format!("</{name}>"),
            (_, name) => format!("<{name}>"),
        };
        let html: String = (0..60).map(part).collect();
        assert_eq!(
            to_markdown(&html, None).unwrap().matches("word").count(),
            html.matches("word").count(),
            "{html}"
        );
    }
    let long = Url::parse(&format!("http://a.test/{}", "x".repeat(30_000))).unwrap();
    assert!(to_markdown(&"<a href=''>a</a>".repeat(5000), Some(&long)).is_err());
    for deep in
        ["<div>", "<ul><li>", "<b></i>", "<table><tr><td>", "<blockquote><!-- </blockquote> -->"]
    {
        assert!(
            to_markdown(&(deep.repeat(20_000) + "word"), None).unwrap().contains("word"),
            "{deep}"
        );
    }
}
