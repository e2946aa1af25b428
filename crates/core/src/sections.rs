//! Markdown, cut at its headings.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

/// Bytes of a passage. A longer section is cut between paragraphs, lines or words.
const MAX_PASSAGE: usize = 4000;
const MAX_HEADING: usize = 200;

pub struct Passage<'t> {
    /// The headings above it, such as `Returns > Deadlines`.
    pub section: String,
    pub text: &'t str,
}

/// The YAML between two `---` lines at the start, and the rest.
pub fn front_matter(text: &str) -> (&str, &str) {
    let split = || {
        let (opening, rest) = text.trim_start().split_once('\n')?;
        let (inside, after) = rest.split_once("\n---").filter(|_| opening.trim_end() == "---")?;
        Some((inside, after.split_once('\n').map_or("", |it| it.1)))
    };
    split().unwrap_or(("", text))
}

pub fn of_markdown(markdown: &str) -> Vec<Passage<'_>> {
    let mut passages = Vec::new();
    let mut above = Vec::<(HeadingLevel, String)>::new();
    let mut start = 0;
    let path = |above: &[(_, String)]| {
        Vec::from_iter(above.iter().map(|it| crate::text::clip(it.1.trim(), MAX_HEADING)))
            .join(" > ")
    };
    let mut in_heading = false;
    for (event, range) in
        Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        match (event, above.last_mut()) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                passages.extend(of_text(
                    &path(&above),
                    markdown.get(start..range.start).unwrap_or_default(),
                ));
                above.retain(|(outer, _)| *outer < level);
                above.push((level, String::new()));
                start = range.end;
                in_heading = true;
            }
            (Event::End(TagEnd::Heading(_)), _) => in_heading = false,
            (Event::Text(words) | Event::Code(words), Some((_, title))) if in_heading => {
                title.push_str(&words)
            }
            (Event::SoftBreak, Some((_, title))) if in_heading => title.push(' '),
            _ => {}
        }
    }
    passages.extend(of_text(&path(&above), &markdown[start..]));
    passages
}

/// Where a document's links lead, and then the code spans that may name a file.
pub fn links(markdown: &str) -> (Vec<String>, Vec<String>) {
    let mut links = Vec::new();
    let mut spans = Vec::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::Link { link_type, dest_url, .. }) if link_type != LinkType::Email => {
                links.push(dest_url.into_string());
            }
            Event::Code(span) if span.contains('.') => spans.push(span.into_string()),
            _ => {}
        }
    }
    (links, spans)
}

pub fn of_text<'t>(section: &str, text: &'t str) -> Vec<Passage<'t>> {
    let mut passages = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let most = &rest[..rest.floor_char_boundary(MAX_PASSAGE)];
        let gap = || {
            ["\n\n", "\r\n\r\n", "\n", " "]
                .iter()
                .find_map(|gap| most.rfind(gap).filter(|at| *at > MAX_PASSAGE / 4))
        };
        let end = if most.len() == rest.len() { most.len() } else { gap().unwrap_or(most.len()) };
        passages.push(Passage { section: section.into(), text: rest[..end].trim_end() });
        rest = rest[end..].trim_start();
    }
    passages
}

#[test]
fn toolkits_lose_no_word_when_they_cut_a_document() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let parts = [
            "wörd ",
            "wörd\n",
            "\n\n",
            "\n# Title\n",
            "\n### Low\n",
            "\n```\n",
            "\r\n",
            &"wörd ".repeat(300),
        ];
        let text: String =
            (0..random.usize(..60)).map(|_| parts[random.usize(..parts.len())]).collect();
        let passages = of_markdown(&text);
        assert!(passages.iter().all(|it| it.text.len() <= MAX_PASSAGE && !it.text.is_empty()));
        assert_eq!(
            passages.iter().map(|it| it.text.matches("wörd").count()).sum::<usize>(),
            text.matches("wörd").count(),
            "{seed}"
        );
    }
}
