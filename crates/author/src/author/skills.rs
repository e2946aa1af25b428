//! Guides that a model looks up when it needs them.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Toolbox;
use crate::spec::search::Index;
use crate::{Error, ErrorKind, Result, sections, text};

const MAX_SKILLS: usize = 500;
const MAX_SKILL: usize = 1 << 20;
const MAX_SUMMARY: usize = 1024;
/// Bytes of sections in one answer.
const BUDGET: usize = 6000;

#[derive(Clone, Default)]
pub(super) struct Skills {
    /// Names and summaries.
    list: Vec<(String, String)>,
    /// Each has its skill's name, its headings and its text.
    sections: Vec<[String; 3]>,
    index: Arc<Index>,
}

/// A field of the front matter. Much of that is no valid YAML, such as a summary with a colon, so it is read by its lines.
fn field(front: &str, key: &str) -> Option<String> {
    let mut lines =
        front.lines().skip_while(|line| line.split_once(':').is_none_or(|it| it.0 != key));
    let first = lines.next()?.split_once(':')?.1.trim();
    let first = Some(first).filter(|it| !it.chars().all(|c| ">|+-".contains(c)));
    let more = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let whole =
        Vec::from_iter(first.into_iter().chain(more).flat_map(str::split_whitespace)).join(" ");
    let unquoted =
        ['"', '\''].iter().find_map(|&quote| whole.strip_prefix(quote)?.strip_suffix(quote));
    Some(unquoted.unwrap_or(&whole).to_owned()).filter(|it| !it.is_empty())
}

impl Skills {
    fn add(&mut self, file: &Path) -> Result<()> {
        let whole = text::read(file)?.replace("\r\n", "\n").replace('\r', "\n");
        if whole.len() > MAX_SKILL || self.list.len() == MAX_SKILLS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("cannot add {}: there may be 500 skills of 1 MB each", file.display()),
            ));
        }
        let (front, body) = sections::front_matter(&whole);
        let folder = || Some(file.parent()?.file_name()?.to_string_lossy().into_owned());
        let name = field(front, "name").or_else(folder).unwrap_or_default();
        let passages = sections::of_markdown(body);
        let opening = || Some(passages.first()?.text.lines().next()?.to_owned());
        let summary = field(front, "description").or_else(opening).unwrap_or_default();
        self.sections
            .extend(passages.into_iter().map(|it| [name.clone(), it.section, it.text.into()]));
        self.list.push((name, text::clip(&summary, MAX_SUMMARY)));
        Ok(())
    }

    pub fn summaries(&self) -> Value {
        self.list
            .iter()
            .map(|(name, summary)| json!({ "name": name, "summary": summary }))
            .collect()
    }

    /// A skill's name gives it from its start, and other words the `most` sections that fit them best.
    pub fn search(&self, query: &str, most: usize) -> Value {
        let mut found: Vec<_> = self
            .sections
            .iter()
            .filter(|[name, ..]| name.eq_ignore_ascii_case(query.trim()))
            .collect();
        if found.is_empty() {
            found.extend(self.index.rank(query).take(most).map(|at| &self.sections[at]));
        }
        let mut left = BUDGET;
        let show = |[skill, title, text]: &[String; 3]| {
            let shown = (text.len() <= left).then_some(text);
            left -= shown.map_or(0, String::len);
            json!({ "skill": skill, "title": title, "text": shown })
        };
        found.into_iter().take(50).map(show).collect()
    }
}

impl Toolbox {
    /// Adds the `SKILL.md` of a folder, or of each folder in it. **The model may see all of them**: it is
    /// given their summaries, and finds their sections with `search`.
    pub fn skills(mut self, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Source,
                format!("cannot read skills from {}: {why}", folder.display()),
            )
        };
        let inside = std::fs::read_dir(folder)
            .map_err(|error| failed(&error))?
            .flatten()
            .map(|it| it.path());
        let mut files: Vec<_> = inside
            .chain([folder.into()])
            .map(|it| it.join("SKILL.md"))
            .filter(|it| it.is_file())
            .collect();
        if files.is_empty() {
            return Err(failed(&"neither it nor a folder in it has a SKILL.md"));
        }
        files.sort();
        let skills = Arc::make_mut(&mut self.skills);
        files.iter().try_for_each(|file| skills.add(file))?;
        skills.index =
            Index::of(skills.sections.iter().map(|it| it.each_ref().map(String::as_str))).into();
        Ok(self)
    }
}
