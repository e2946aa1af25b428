//! The mock's folder. Its author knows no real name, so a file or a folder is made up when the
//! script first asks for it, unless an earlier answer has shown that it is not there.

mod content;
mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use standin_core::lock;
use standin_core::mock::{MockContext, World};

use crate::ApiError;
use crate::toolkit::folder::{
    Assumed, Entry, FileFacts, Listed, Tree, below, file_name, folders_above, joined, not_found,
    plain_path,
};
use crate::toolkit::left_out::LeftOut;
use content::Sought;
use names::Names;

/// Files and folders that are made up because the script asks for them. So a search for a free name ends.
const MAX_ASSUMED: usize = 100;

pub(super) struct MadeUpFolder {
    context: MockContext,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    files: BTreeMap<String, (Arc<[u8]>, FileFacts)>,
    folders: BTreeSet<String>,
    /// The folders whose files the script has been told.
    listed: Vec<String>,
    /// The paths at which it has found nothing, as before a write.
    free: BTreeSet<String>,
    names: Names,
    assumed: usize,
    texts: usize,
}

impl State {
    fn has_room_for(&self, path: &str) -> bool {
        !path.is_empty()
            && !self.files.contains_key(path)
            && !self.folders.contains(path)
            && !self.free.contains(path)
            && folders_above(path).all(|it| !self.files.contains_key(it))
    }

    fn is_listed(&self, path: &str) -> bool {
        self.listed.iter().any(|folder| folder == path || below(folder, path).is_some())
    }
}

impl MadeUpFolder {
    pub fn new(context: MockContext) -> Self {
        Self { context, state: Mutex::default() }
    }

    pub fn now(&self) -> Timestamp {
        let noon = self.context.today().at(12, 0, 0, 0).to_zoned_datetime(TimeZone::UTC);
        noon.map(|it| it.timestamp()).unwrap_or_default()
    }

    /// Whether the script spells this path out, and so has it from its user.
    fn is_named(&self, path: &str) -> bool {
        let read = ["path", "folder"].into_iter().flat_map(|it| self.context.sought_wholes(it));
        let mut texts = read.chain(self.context.written().iter().cloned());
        texts.any(|text| plain_path(&text).is_ok_and(|it| it == path))
    }

    fn add_file(&self, state: &mut State, path: &str, sought: Sought) {
        if !state.has_room_for(path) {
            return;
        }
        let row = state.files.len();
        let value = |field, schema| self.context.value(field, &schema, row);
        let modified = value("modified", json!({ "type": "string", "format": "date-time" }));
        let modified = modified.as_str().and_then(|it| it.parse().ok()).unwrap_or(self.now());
        let (content, bytes) = match content::text(&self.context, path, row, sought) {
            Some(text) => {
                state.texts += 1;
                (text.as_bytes().into(), text.len() as u64)
            }
            None => {
                let size = value("bytes", json!({ "type": "integer", "minimum": 1 }));
                (content::BINARY.into(), size.as_u64().unwrap_or(1))
            }
        };
        state.folders.extend(folders_above(path).map(str::to_owned));
        state
            .files
            .insert(path.into(), (content, FileFacts { bytes, modified, mode: Some(0o644) }));
    }

    fn add_folder(&self, state: &mut State, folder: &str) {
        state.folders.extend(folders_above(folder).chain([folder]).map(str::to_owned));
        if self.context.world() == World::Empty {
            return;
        }
        let names = state.names.for_a_folder(&self.context);
        for name in &names {
            self.add_file(state, &joined(folder, name), Sought::Nth(state.texts));
        }
        // Folders have copies, as a browser names them.
        if let Some(first) = names.first().map(|name| joined(folder, name))
            && let Some((stem, kind)) = first.rsplit_once('.')
            && let Some(file) = state.files.get(&first).cloned()
        {
            state.files.insert(format!("{stem} (1).{kind}"), file);
        }
    }

    /// Makes up all that a listing is to show.
    fn fill(&self, state: &mut State, folder: &str) {
        self.add_folder(state, folder);
        let is_inside = |path: &String| below(folder, path).is_some_and(|rest| !rest.is_empty());
        for inner in names::sought_folders(&self.context).into_iter().filter(is_inside) {
            if state.has_room_for(&inner) {
                self.add_folder(state, &inner);
            }
        }
        if self.context.world() != World::Empty {
            for file in names::sought_files(&self.context).into_iter().filter(is_inside) {
                self.add_file(state, &file, Sought::All);
            }
        }
    }
}

impl Tree for MadeUpFolder {
    fn assume(&self, path: &str, kind: Assumed) {
        let state = &mut *lock(&self.state);
        if state.files.contains_key(path) || state.assumed >= MAX_ASSUMED && !self.is_named(path) {
            return;
        }
        // A made-up name in another folder is a script's mistake, or the place that it moves a file to.
        let is_ruled_out = state.is_listed(path) || state.names.has_given(file_name(path));
        match kind {
            Assumed::Folder if !state.is_listed(path) => self.fill(state, path),
            Assumed::File if state.has_room_for(path) && (!is_ruled_out || self.is_named(path)) => {
                self.add_file(state, path, Sought::All);
            }
            _ => return,
        }
        state.assumed += 1;
    }

    fn entry(&self, path: &str) -> Result<Entry, ApiError> {
        let mut state = lock(&self.state);
        if let Some((_, facts)) = state.files.get(path) {
            return Ok(Entry::File(*facts));
        } else if path.is_empty() || state.folders.contains(path) {
            return Ok(Entry::Folder);
        }
        state.free.insert(path.into());
        Ok(Entry::Missing)
    }

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ApiError> {
        let state = lock(&self.state);
        let (content, _) = state.files.get(path).ok_or_else(|| not_found(path))?;
        Ok(Box::new(Cursor::new(content.clone())))
    }

    fn walk(&self, folder: &str, _: &mut LeftOut) -> Result<Vec<Listed>, ApiError> {
        let mut state = lock(&self.state);
        if !state.is_listed(folder) {
            state.listed.push(folder.into());
        }
        let inside = state.files.iter().filter(|(path, _)| below(folder, path).is_some());
        Ok(inside
            .map(|(path, (_, facts))| Listed { path: path.clone(), target: None, facts: *facts })
            .collect())
    }
}
