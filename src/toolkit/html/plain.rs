//! The first pass: a page's tokens as plain HTML, with only the tags that Markdown has, balanced and shallow.

use std::cell::RefCell;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink, TokenSinkResult};
use url::Url;

use super::converter;
use super::table::{Table, attribute};

/// Deeper tags lose their meaning, and keep their text.
const MAX_DEPTH: usize = 32;
const MAX_TABLE_DEPTH: usize = 8;
pub(super) const KEPT: &str =
    "a b blockquote code del em h1 h2 h3 h4 h5 h6 i li ol p pre s strong ul";
pub(super) const EMPTY: &str = "br hr img";
/// These only end a paragraph.
pub(super) const BLOCKS: &str = "address article aside body dd details div dl dt fieldset figcaption figure footer form header main nav option section summary title";
pub(super) const TABLE_PARTS: &str = "caption table tbody td tfoot th thead tr";
/// A table with no header and one of these in it arranges a page.
const LAYOUT_SIGNS: &str = "h1 h2 h3 pre";
/// Markdown has no way to write these in a cell.
const ONLY_BETWEEN_LINES: &str = "h1 h2 h3 h4 h5 h6 hr pre";
/// These can have a table in them.
const CONTAINERS: &str = "blockquote li ol ul";
/// Stands for a table that is Markdown already. The first pass lets no other such tag through.
pub(super) const WRITTEN_TABLE: &str = "figure";
/// The next of its kind ends one of these, inside its list.
const UNCLOSED: &str = "a li p";
const UNSEEN: &str = "iframe noembed noframes noscript script style textarea";

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

#[derive(Default)]
pub(super) struct Plain<'u> {
    html: String,
    open: Vec<String>,
    unseen: bool,
    /// The spans that are open from a hidden one inwards.
    hidden_spans: usize,
    follows_superscript: bool,
    base: Option<&'u Url>,
    /// The tables that are open. Each has what was written before it, and how many tags were open then.
    tables: Vec<(Table, String, usize)>,
    /// Those that are too deep to be kept.
    deep_tables: usize,
    /// Bytes that are in the open tables, or were before them.
    set_aside: usize,
}

impl<'u> Plain<'u> {
    pub fn new(base: Option<&'u Url>) -> Self {
        Self { base, ..Self::default() }
    }

    pub fn into_html(mut self) -> String {
        while !self.tables.is_empty() {
            self.end_table();
        }
        self.html
    }

    pub fn bytes(&self) -> usize {
        self.html.len() + self.set_aside
    }

    fn text(&mut self, text: &str) {
        self.html += &text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    }

    /// Text of the page itself.
    fn characters(&mut self, text: &str) {
        if std::mem::take(&mut self.follows_superscript) && text.starts_with(char::is_alphanumeric)
        {
            self.html.push(' ');
        }
        self.text(text);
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

    /// Whether it is in a cell of a table that surely has data.
    fn is_in_data(&self) -> bool {
        self.tables.iter().any(|(table, ..)| table.is_in_cell && table.has_headed_columns())
    }

    fn start_table(&mut self, tag: &Tag) {
        let mut inner = self.outside()..self.open.len();
        self.close(inner.find(|at| !has(CONTAINERS, &self.open[*at])));
        let mut table = Table::default();
        table.is_layout = attribute(tag, "role") == Some("presentation");
        // A cell can hold only a line.
        if self.is_in_data() {
            table.is_layout = true;
        } else if let Some((outer, ..)) = self.tables.last_mut() {
            outer.is_layout = true;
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
        match table.as_markdown(|cell| converter.convert(cell.replace("<br>", " ")).ok()) {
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
                    "tr" if is_start => table.start_row(),
                    "tr" => table.end_row(),
                    _ => table.start_group(name == "thead" && is_start),
                }
            }
        }
    }

    /// Pages hide keys for sorting in spans, right before a number.
    fn span(&mut self, tag: &Tag) {
        let style = attribute(tag, "style").unwrap_or_default().replace(' ', "");
        let is_hidden = attribute(tag, "hidden").is_some_and(|it| it != "until-found")
            || style.contains("display:none");
        if tag.kind == TagKind::EndTag {
            self.hidden_spans = self.hidden_spans.saturating_sub(1);
        } else if is_hidden || self.hidden_spans > 0 {
            self.hidden_spans += 1;
        }
    }

    fn tag(&mut self, tag: &Tag) {
        let name = &*tag.name;
        self.follows_superscript &= !has(TABLE_PARTS, name);
        let is_in_data = self.is_in_data();
        if let Some((table, ..)) = self.tables.last_mut() {
            table.is_layout |= table.is_in_cell && !is_in_data && has(LAYOUT_SIGNS, name);
        }
        // One that is never closed must not hide the rest of the page.
        if name != "span" {
            self.hidden_spans = 0;
        }
        if name == "span" {
            self.span(tag);
        } else if name == "sup" && tag.kind == TagKind::EndTag {
            self.follows_superscript = true;
        } else if name == "sup" {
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

pub(super) struct Sink<'u>(pub RefCell<Plain<'u>>);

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
                plain.characters(&text)
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}
