//! HTML as Markdown.
//!
//! The parser takes quadratic time on deep nesting and the converter recurses, so a first pass keeps
//! only the tags that Markdown has, balanced and shallow. The converter drops what does not fit its
//! tables, so that pass also sets those out.

mod table;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use encoding_rs::Encoding;
use htmd::HtmlToMarkdown;
use htmd::element_handler::{Element, Handlers};
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use url::Url;

use table::{Table, attribute};

/// Deeper tags lose their meaning, and keep their text.
const MAX_DEPTH: usize = 32;
const MAX_TABLE_DEPTH: usize = 8;
const CHUNK: usize = 2048;
const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_GROWN: usize = 32 << 20;
const KEPT: &str = "a b blockquote code del em h1 h2 h3 h4 h5 h6 i li ol p pre s strong ul";
const EMPTY: &str = "br hr img";
/// These only end a paragraph.
const BLOCKS: &str = "address article aside body dd details div dl dt fieldset figcaption figure footer form header main nav option section summary title";
const TABLE_PARTS: &str = "caption table tbody td tfoot th thead tr";
/// A table with no header and one of these in it arranges a page.
const LAYOUT_SIGNS: &str = "h1 h2 h3 pre";
/// Markdown has no way to write these in a cell.
const ONLY_BETWEEN_LINES: &str = "h1 h2 h3 h4 h5 h6 hr pre";
/// These can have a table in them.
const CONTAINERS: &str = "blockquote li ol ul";
/// Stands for a table that is Markdown already. The first pass lets no other such tag through.
const WRITTEN_TABLE: &str = "figure";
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
    /// The spans that are open from a hidden one inwards.
    hidden_spans: usize,
    base: Option<&'u Url>,
    /// The tables that are open. Each has what was written before it, and how many tags were open then.
    tables: Vec<(Table, String, usize)>,
    /// Those that are too deep to be kept.
    deep_tables: usize,
    /// Bytes that are in the open tables, or were before them.
    set_aside: usize,
}

impl Plain<'_> {
    fn bytes(&self) -> usize {
        self.html.len() + self.set_aside
    }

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

    /// How many of the open tags lie outside the innermost table.
    fn outside(&self) -> usize {
        self.tables.last().map_or(0, |(_, _, open)| *open)
    }

    /// The innermost open tag that fits, unless a table's edge lies between.
    fn nearest(&self, fits: impl Fn(&str) -> bool) -> Option<usize> {
        self.open.iter().rposition(|it| fits(it)).filter(|at| *at >= self.outside())
    }

    fn start_table(&mut self, tag: &Tag) {
        let mut inner = self.outside()..self.open.len();
        self.close(inner.find(|at| !has(CONTAINERS, &self.open[*at])));
        let mut table = Table::default();
        table.is_layout = attribute(tag, "role") == Some("presentation");
        match self.tables.last_mut() {
            // A cell can hold only a line.
            Some((outer, ..)) if outer.has_header() => table.is_layout = true,
            Some((outer, ..)) => outer.is_layout = true,
            None => {}
        }
        self.set_aside += self.html.len();
        self.tables.push((table, std::mem::take(&mut self.html), self.open.len()));
    }

    /// Gives the innermost table what has been written since its last tag.
    fn end_cell(&mut self) -> Option<&mut Table> {
        self.close(Some(self.outside()));
        let (table, ..) = self.tables.last_mut()?;
        self.set_aside += self.html.len();
        table.add(&std::mem::take(&mut self.html));
        Some(table)
    }

    fn end_table(&mut self) {
        self.end_cell();
        let Some((table, before, _)) = self.tables.pop() else { return };
        self.set_aside -= before.len() + table.bytes;
        self.html = before;
        self.html += &format!("<div></div>{}<div></div>", table.loose);
        let converter = converter();
        match table.as_markdown(|cell| converter.convert(&cell.replace("<br>", " ")).ok()) {
            Some(markdown) => {
                self.html += &format!("<{WRITTEN_TABLE} title=\"");
                self.text(&markdown);
                self.html += &format!("\"></{WRITTEN_TABLE}>");
            }
            None => self.html += &table.as_blocks(),
        }
    }

    fn table_tag(&mut self, tag: &Tag) {
        let is_start = tag.kind == TagKind::StartTag;
        match &*tag.name {
            "table" if is_start && self.tables.len() == MAX_TABLE_DEPTH => self.deep_tables += 1,
            "table" if is_start => self.start_table(tag),
            "table" if self.deep_tables > 0 => self.deep_tables -= 1,
            _ if self.deep_tables > 0 || self.tables.is_empty() => self.html.push(' '),
            "table" => self.end_table(),
            name => {
                let Some(table) = self.end_cell() else { return };
                match name {
                    "td" | "th" if is_start => table.start_cell(tag),
                    "td" | "th" => {}
                    "tr" => table.end_row(),
                    _ => {
                        table.end_row();
                        table.is_in_head = name == "thead" && is_start;
                    }
                }
            }
        }
    }

    /// Pages hide keys for sorting in spans, right before a number.
    fn span(&mut self, tag: &Tag) {
        let style = attribute(tag, "style").unwrap_or_default().replace(' ', "");
        let is_hidden = attribute(tag, "hidden").is_some() || style.contains("display:none");
        if tag.kind == TagKind::EndTag {
            self.hidden_spans = self.hidden_spans.saturating_sub(1);
        } else if is_hidden || self.hidden_spans > 0 {
            self.hidden_spans += 1;
        }
    }

    fn tag(&mut self, tag: &Tag) {
        let name = &*tag.name;
        let is_in_data =
            self.tables.iter().any(|(table, ..)| table.is_in_cell && table.has_header());
        if let Some((table, ..)) = self.tables.last_mut() {
            table.is_layout |= table.is_in_cell && !is_in_data && has(LAYOUT_SIGNS, name);
        }
        // One that is never closed must not hide the rest of the page.
        if has(TABLE_PARTS, name) || has(BLOCKS, name) || has("li p", name) {
            self.hidden_spans = 0;
        }
        if name == "span" {
            self.span(tag);
        } else if name == "sup" && tag.kind == TagKind::StartTag {
            // Or 10 to the 6th would read as 106.
            self.html.push('^');
        } else if is_in_data && has(ONLY_BETWEEN_LINES, name) {
            self.html.push(' ');
        } else if has(TABLE_PARTS, name) {
            self.table_tag(tag);
        } else if has(BLOCKS, name) {
            self.html += if self.open.iter().any(|it| !has("blockquote li ol p ul", it)) {
                " "
            } else {
                "<div></div>"
            };
        } else if tag.kind == TagKind::EndTag {
            self.close(self.nearest(|it| it == name));
        } else if has(EMPTY, name) {
            self.start(tag);
        } else if has(KEPT, name) {
            let nearest = self.nearest(|it| it == name || has("ol ul", it));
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
            Token::CharacterTokens(text) if !plain.unseen && plain.hidden_spans == 0 => {
                plain.text(&text)
            }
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
    let mut plain = tokenizer.sink.0.into_inner();
    while !plain.tables.is_empty() {
        plain.end_table();
    }
    converter().convert(&plain.html)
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
