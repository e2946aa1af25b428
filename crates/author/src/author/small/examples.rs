//! Reads a template of worked examples.

pub(super) struct Example<'t> {
    pub question: &'t str,
    pub lines: Vec<&'t str>,
    /// The kind of API that it suits.
    pub mark: &'t str,
}

pub(super) struct Library<'t> {
    types: Vec<(&'t str, &'t str)>,
    pub examples: Vec<Example<'t>>,
}

impl<'t> Library<'t> {
    /// Any other line before the first example is passed over.
    pub fn read(text: &'t str) -> Self {
        let mut library = Self { types: Vec::new(), examples: Vec::new() };
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match (line.split_at_checked(2), library.examples.last_mut()) {
                (Some((": ", rest)), _) => library.types.extend(rest.split_once(' ')),
                (Some(("? ", rest)), _) => {
                    let marked = rest.strip_prefix('[').and_then(|rest| rest.split_once("] "));
                    let (mark, question) = marked.unwrap_or(("", rest));
                    library.examples.push(Example { question, lines: Vec::new(), mark });
                }
                (_, Some(example)) => example.lines.push(line),
                (_, None) => {}
            }
        }
        library
    }

    /// The declarations with these names.
    pub fn types(&self, is_needed: impl Fn(&str) -> bool) -> String {
        let lines = self.types.iter().filter(|(name, _)| is_needed(name)).map(|(_, text)| *text);
        lines.collect::<Vec<_>>().join("\n")
    }
}
