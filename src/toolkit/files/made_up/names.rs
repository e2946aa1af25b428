//! The names of made-up files: a mix of kinds, with those that the script looks for.

use indexmap::IndexSet;
use standin_core::mock::MockContext;
use standin_core::script::result_field;
use standin_core::text::is_among;

use super::content::{is_binary, sought_texts};
use crate::toolkit::folder::{extension, file_name, plain_path};

const STEMS: [&str; 8] =
    ["agenda", "draft", "letter", "minutes", "offer", "outline", "receipt", "timetable"];
/// Stems are numbered from here, where no script's own counter would be.
const FIRST_NUMBER: usize = 701;
const INNER_FOLDER: &str = "earlier";
const MAX_SOUGHT: usize = 40;
const MAX_EXTENSION: usize = 5;

/// No two have the same, so a script can move files from several folders into one.
#[derive(Default)]
pub(super) struct Names {
    stems: Vec<String>,
}

fn may_be_an_extension(text: &str) -> bool {
    (1..=MAX_EXTENSION).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric())
}

/// The extension that a script's text is, with or without its dot.
fn as_extension(text: &str) -> Option<&str> {
    Some(text.strip_prefix('.').unwrap_or(text)).filter(|it| may_be_an_extension(it))
}

/// The folders that the script lists, or looks for in paths.
pub(super) fn sought_folders(context: &MockContext) -> Vec<String> {
    let in_paths = context.sought_parts("path").into_iter().filter(|it| extension(it).is_empty());
    let in_paths =
        in_paths.filter_map(|it| Some(it.trim_start_matches('/').rsplit_once('/')?.0.to_owned()));
    let all = context.sought_wholes("folder").into_iter().chain(in_paths);
    all.filter_map(|it| plain_path(&it).ok()).take(MAX_SOUGHT).collect()
}

/// The files that the script reads by name, or compares paths with.
pub(super) fn sought_files(context: &MockContext) -> Vec<String> {
    let paths = context.sought_wholes("path").into_iter().filter_map(|it| plain_path(&it).ok());
    paths.filter(|it| !extension(it).is_empty()).take(MAX_SOUGHT).collect()
}

impl Names {
    fn stem(&mut self, context: &MockContext) -> String {
        let count = self.stems.len();
        let word = STEMS[count.wrapping_add(context.seed() as usize) % STEMS.len()];
        let stem = format!("{word}-{}", FIRST_NUMBER + count);
        self.stems.push(stem.clone());
        stem
    }

    /// Whether a name was made from one of these.
    pub fn has_given(&self, name: &str) -> bool {
        self.stems.iter().any(|stem| name.contains(stem))
    }

    /// A script that reads whatever it lists is taken to know its folder, and gets only what it can read.
    fn usual_kinds(context: &MockContext, has_sought_kinds: bool) -> &'static [&'static str] {
        if context.is_parsed_as_json(&result_field("read")) && !has_sought_kinds {
            &["json"]
        } else if context.is_read("read") || context.is_read("search") {
            &["txt", "md", "txt", "csv"]
        } else {
            &["txt", "pdf", "jpg", "csv", "docx", "md", "png", "json", "zip", "xlsx", "PDF", ""]
        }
    }

    pub fn for_a_folder(&mut self, context: &MockContext) -> Vec<String> {
        let is_first_folder = self.stems.is_empty();
        let parts = context.sought_parts("path");
        let wholes = context.sought_wholes("path");
        let sought = || parts.iter().chain(&wholes).take(MAX_SOUGHT);
        let kinds: IndexSet<&str> = sought().filter_map(|it| as_extension(it)).collect();
        // Most words that are short enough are not extensions.
        let is_known = |kind: &&str| {
            is_binary(kind)
                || is_among(kind, "txt md csv tsv json jsonl log html xml yaml yml toml")
        };
        let known: Vec<&str> = kinds.iter().copied().filter(is_known).collect();
        let usual = Self::usual_kinds(context, !known.is_empty());
        // There are enough of a kind for each sought text to be in one, and for one to have none.
        let readable = known.iter().find(|it| !is_binary(it)).unwrap_or(&usual[0]);
        let more =
            std::iter::repeat_n(*readable, (sought_texts(context).len() + 2).min(MAX_SOUGHT));
        let mut names = Vec::new();
        for kind in more.chain(usual.iter().copied()).chain(kinds.iter().copied()) {
            let stem = self.stem(context);
            names.push(if kind.is_empty() { stem } else { format!("{stem}.{kind}") });
        }
        for part in
            parts.iter().take(MAX_SOUGHT).map(|it| file_name(it)).filter(|it| !it.is_empty())
        {
            let stem = self.stem(context);
            if as_extension(part).is_some_and(|it| part.starts_with('.') || is_known(&it)) {
                continue;
            } else if !may_be_an_extension(&extension(part)) {
                names.push(format!("{part}-{stem}.{}", known.first().unwrap_or(readable)));
            } else if part.starts_with(char::is_alphanumeric) && is_first_folder {
                // An anchored pattern fits only this, and no name may come twice.
                names.push(part.into());
            } else {
                names.push(format!("{stem}{part}"));
            }
        }
        names.push(format!("{INNER_FOLDER}/{}.{readable}", self.stem(context)));
        names.retain(|name| plain_path(name).is_ok_and(|it| it == *name));
        names
    }
}
