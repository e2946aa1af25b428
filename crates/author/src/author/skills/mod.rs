//! Guides that a model looks up when it needs them.

mod linked;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Toolbox;
use super::toolbox::SECTIONS_FOUND;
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
    sections: Vec<Section>,
    index: Arc<Index>,
    warnings: Vec<String>,
}

#[derive(Clone)]
struct Section {
    skill: String,
    /// Empty unless it is in a file that the skill links.
    file: String,
    /// That file, and its headings.
    title: String,
    text: String,
}

fn read(file: &Path) -> Result<String> {
    Ok(text::read(file)?.replace("\r\n", "\n").replace('\r', "\n"))
}

fn folders_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let inside = std::fs::read_dir(folder)?.flatten().map(|it| it.path());
    Ok(inside.filter(|it| it.is_dir()).collect())
}

fn skill_in(folder: &Path) -> Option<PathBuf> {
    ["SKILL.md", "skill.md", "Skill.md"].iter().map(|it| folder.join(it)).find(|it| it.is_file())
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
    fn add_sections(&mut self, skill: &str, file: &str, passages: Vec<sections::Passage>) {
        for passage in passages {
            let title =
                Vec::from_iter([file, &passage.section].into_iter().filter(|it| !it.is_empty()))
                    .join(" > ");
            self.sections.push(Section {
                skill: skill.into(),
                file: file.into(),
                title,
                text: passage.text.into(),
            });
        }
    }

    fn add(&mut self, file: &Path, root: &Path) -> Result<()> {
        let whole = read(file)?;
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
        self.add_sections(&name, "", passages);
        for linked in linked::files_of(file, body, root, &mut self.warnings) {
            let passages = match linked.is_markdown {
                true => sections::of_markdown(sections::front_matter(&linked.text).1),
                false => sections::of_text("", &linked.text),
            };
            self.add_sections(&name, &linked.name, passages);
        }
        self.list.push((name, text::clip(&summary, MAX_SUMMARY)));
        Ok(())
    }

    pub fn summaries(&self) -> Value {
        self.list
            .iter()
            .map(|(name, summary)| json!({ "name": name, "summary": summary }))
            .collect()
    }

    /// A skill's name or a linked file's gives it from its start, and other words the `most` sections that fit them best.
    pub fn search(&self, query: &str, most: usize) -> Value {
        let name = query.trim().trim_start_matches("./");
        let is_named = |section: &&Section| {
            let file_name = section.file.rsplit('/').next().unwrap_or_default();
            let names = [&*section.skill, &section.file, file_name];
            !name.is_empty() && names.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        let mut found: Vec<_> = self.sections.iter().filter(is_named).collect();
        if found.is_empty() {
            found.extend(self.index.rank(query).take(most).map(|at| &self.sections[at]));
        }
        let mut left = BUDGET;
        let show = |Section { skill, title, text, .. }: &Section| {
            let shown = (text.len() <= left).then_some(text);
            left -= shown.map_or(0, String::len);
            json!({ "skill": skill, "title": title, "text": shown })
        };
        found.into_iter().take(50).map(show).collect()
    }
}

impl Toolbox {
    /// Adds the `SKILL.md` of a folder, or of each folder in it, with the guides in that folder that they link. **The model may see all of them**: it is
    /// given their summaries, and finds their sections with `search`.
    pub fn skills(mut self, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Source,
                format!("cannot read skills from {}: {why}", folder.display()),
            )
        };
        let folders = folders_in(folder).map_err(|error| failed(&error))?;
        let all = folders.iter().map(PathBuf::as_path).chain([folder]);
        let mut files: Vec<_> = all.filter_map(skill_in).collect();
        if files.is_empty() {
            return Err(failed(&"neither it nor a folder in it has a SKILL.md"));
        }
        files.sort();
        let skills = Arc::make_mut(&mut self.skills);
        let deeper = folders.iter().flat_map(|it| folders_in(it).unwrap_or_default());
        for file in deeper.filter_map(|it| skill_in(&it)) {
            let why = "a skill's folder must be directly in the folder of skills";
            skills.warnings.push(format!("{} is left out: {why}", file.display()));
        }
        let root = folder.canonicalize().map_err(|error| failed(&error))?;
        files.iter().try_for_each(|file| skills.add(file, &root))?;
        // A section is also found by what its skill is for.
        let about = |section: &Section| {
            let summary = skills.list.iter().find(|(name, _)| *name == section.skill);
            let summary =
                summary.filter(|_| section.file.is_empty()).map_or("", |(_, summary)| summary);
            format!("{} {summary}", section.text)
        };
        let texts: Vec<String> = skills.sections.iter().map(about).collect();
        let entries =
            skills.sections.iter().zip(&texts).map(|(it, text)| [&*it.skill, &it.title, text]);
        skills.index = Index::of(entries).into();
        Ok(self)
    }

    /// The skills and the linked files that are left out, each with the reason.
    pub fn skill_warnings(&self) -> &[String] {
        &self.skills.warnings
    }

    /// The sections of its skills that the model's `search` gives for some words, as Markdown. It is empty if none fits.
    pub fn search_skills(&self, query: &str) -> Result<String> {
        let sections = self.skills.search(query, SECTIONS_FOUND);
        if sections == json!([]) {
            return Ok(String::new());
        }
        self.prompts
            .render("found", &json!({ "found": "", "sections": sections, "turns_left": null }))
    }
}
