//! The files that a skill links, and those that they link.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::{MAX_SKILL, read};
use crate::sections;
use crate::text::is_among;

const MAX_FILES: usize = 100;
const MARKDOWN: &str = "md markdown mdx";
/// A table or a JSON file may be real data, which a link must not be enough to send to a model.
const OTHER_GUIDES: &str = "txt ts js";

pub(super) struct Linked {
    /// From the skill's folder.
    pub name: String,
    pub text: String,
    pub is_markdown: bool,
}

fn has_extension(file: &Path, any_of: &str) -> bool {
    file.extension().is_some_and(|it| is_among(&it.to_string_lossy().to_lowercase(), any_of))
}

/// The file that a link names, unless it leads to another site or within its page.
fn path_of(link: &str) -> Option<String> {
    let path = link.split(['#', '?']).next().filter(|it| !it.is_empty() && !it.contains(':'))?;
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned())
}

/// Or why it is left out.
fn guide_at(path: &Path, root: &Path) -> Result<PathBuf, &'static str> {
    let file = path.canonicalize().map_err(|_| "there is no such file")?;
    let inside = file.strip_prefix(root).map_err(|_| "it is outside the folder of skills")?;
    if inside.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
        Err("it is hidden")
    } else if !file.is_file() {
        Err("it is a folder; link its files")
    } else if !has_extension(&file, MARKDOWN) && !has_extension(&file, OTHER_GUIDES) {
        Err("a model is shown only Markdown, .txt, .ts and .js files")
    } else if file.metadata().is_ok_and(|it| it.len() > MAX_SKILL as u64) {
        Err("it is larger than 1 MB")
    } else {
        Ok(file)
    }
}

/// `root` is the whole path of the folder that the user has named. What is left out goes to `warnings`.
pub(super) fn files_of(
    skill: &Path,
    body: &str,
    root: &Path,
    warnings: &mut Vec<String>,
) -> Vec<Linked> {
    let own = skill.canonicalize().unwrap_or_else(|_| skill.into());
    let folder = own.parent().unwrap_or(root).to_owned();
    // A skill's folder may itself be a link to somewhere else.
    let root = if folder.starts_with(root) { root } else { &folder };
    let mut known = HashSet::from([own.clone()]);
    let mut pages = VecDeque::from([(own, body.to_owned())]);
    let mut files = Vec::new();
    while let Some((page, markdown)) = pages.pop_front() {
        let beside = page.parent().unwrap_or(root);
        let (links, spans) = sections::links(&markdown);
        // Many skills name their pages in code spans. Others there are examples, so none gets a warning.
        let is_page = |span: &String| {
            has_extension(span.as_ref(), MARKDOWN) && guide_at(&beside.join(span), root).is_ok()
        };
        for link in
            links.iter().filter_map(|it| path_of(it)).chain(spans.into_iter().filter(is_page))
        {
            let mut leave_out = |why: &str| {
                warnings.push(format!("{} links {link}, which is left out: {why}", page.display()));
            };
            let file = match guide_at(&beside.join(&link), root) {
                // Another skill has its own sections.
                Ok(file) if file.ends_with("SKILL.md") || !known.insert(file.clone()) => continue,
                Ok(_) if files.len() == MAX_FILES => Err("a skill may link 100 files"),
                found => found,
            };
            match file.and_then(|file| Ok((read(&file).map_err(|_| "it cannot be read")?, file))) {
                Err(why) => leave_out(why),
                Ok((text, file)) => {
                    let name =
                        file.strip_prefix(&folder).or(file.strip_prefix(root)).unwrap_or(&file);
                    let name = name.to_string_lossy().replace('\\', "/");
                    let is_markdown = has_extension(&file, MARKDOWN);
                    pages.extend(is_markdown.then(|| (file, text.clone())));
                    files.push(Linked { name, text, is_markdown });
                }
            }
        }
    }
    files
}
