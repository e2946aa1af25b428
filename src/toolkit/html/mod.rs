//! HTML as Markdown.
//!
//! The parser takes quadratic time on deep nesting and the converter recurses, so a first pass keeps
//! only the tags that Markdown has, balanced and shallow. The converter drops what does not fit its
//! tables, so that pass also sets those out.

mod plain;
mod table;

use std::time::{Duration, Instant};

use encoding_rs::Encoding;
use htmd::HtmlToMarkdown;
use htmd::element_handler::{Element, Handlers};
use html5ever::tokenizer::{BufferQueue, Tokenizer};
use url::Url;

use plain::{Plain, Sink, WRITTEN_TABLE};

const CHUNK: usize = 2048;
const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_GROWN: usize = 32 << 20;

/// With a `base`, links become whole addresses.
pub(super) fn to_markdown(html: &str, base: Option<&Url>) -> std::io::Result<String> {
    let input = BufferQueue::default();
    let tokenizer = Tokenizer::new(Sink(Plain::new(base).into()), Default::default());
    let start = Instant::now();
    let mut rest = html;
    // The tokenizer is quadratic in one tag's attributes, and whole addresses can be long.
    while let chunk @ 1.. = rest.floor_char_boundary(CHUNK) {
        if start.elapsed() > MAX_TIME || tokenizer.sink.0.borrow().bytes() > MAX_GROWN {
            return Err(std::io::Error::other(
                "the page takes more than 20 seconds or 32 MB to convert",
            ));
        }
        input.push_back(rest[..chunk].into());
        _ = tokenizer.feed(&input);
        rest = &rest[chunk..];
    }
    tokenizer.end();
    converter().convert(tokenizer.sink.0.into_inner().into_html())
}

fn converter() -> HtmlToMarkdown {
    let written = |_: &dyn Handlers, element: &Element| {
        Some(format!("\n\n{}\n\n", element.node.attr("title")?).into())
    };
    let struck_out = |handlers: &dyn Handlers, element: &Element| {
        let inner = handlers.walk_children(element.node, element.context).content;
        Some(if inner.trim().is_empty() { inner } else { format!("~~{inner}~~") }.into())
    };
    let builder = HtmlToMarkdown::builder().add_handler(vec![WRITTEN_TABLE], written);
    builder.add_handler(vec!["del", "s"], struck_out).build()
}

/// The encoding that a page's `<meta>` names.
pub(super) fn stated_encoding(page: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&page[..page.len().min(1024)]);
    let label = standin_core::text::charset_of(&start)?;
    // A page in UTF-16 could not have been read this far.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

#[test]
fn toolkits_keep_every_word_of_any_tag_soup() {
    use plain::{BLOCKS, EMPTY, KEPT, TABLE_PARTS};

    let tags: Vec<&str> = [KEPT, EMPTY, BLOCKS, TABLE_PARTS, TABLE_PARTS, "span svg x-y"]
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
