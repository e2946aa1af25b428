//! Keeps opened sources from one opening of the API to the next, so that adding a file restarts no server and loses no notes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use standin::{Limits, Live, Mock, Result, Spec};

use crate::settings::Source;

/// What the page has added to the flags and the settings.
#[derive(Clone, Default)]
pub struct Additions {
    pub files: Vec<PathBuf>,
    /// Each is `METHOD.COLUMN`.
    pub revealed: Vec<String>,
}

/// A source's toolkits and servers.
#[derive(Clone)]
pub(super) struct Others {
    pub mocks: Vec<Mock>,
    pub lives: Vec<Live>,
    /// The servers of a file that cannot be used.
    pub left_out: Vec<String>,
}

/// A source's name, its files, and the columns that it reveals.
type DataKey = (Option<String>, Vec<PathBuf>, Vec<String>);

#[derive(Clone, Default)]
pub struct Opened {
    data: HashMap<DataKey, Live>,
    /// In the order of the sources, each with what tells it from another in its place.
    others: Vec<(String, Others)>,
}

impl Opened {
    /// For a file that has been replaced, and may have other sheets.
    pub fn without(&self, file: &Path) -> Self {
        let mut rest = self.clone();
        rest.data.retain(|(_, files, _), _| files.iter().all(|it| it != file));
        rest
    }

    pub fn methods_of(&self, file: &Path) -> Vec<String> {
        let its = self.data.iter().filter(|((_, files, _), _)| files.iter().any(|it| it == file));
        its.flat_map(|(_, live)| live.spec().methods()).map(|it| it.name().into()).collect()
    }

    /// It takes the columns of its own tables out of `revealed`.
    pub(super) async fn data_of(
        &mut self,
        source: &Source,
        pins: &[Spec],
        limits: &Limits,
        revealed: &mut Vec<String>,
        earlier: &Self,
    ) -> Result<Option<Live>> {
        let Some(plain) = self.data_with(source, pins, limits, &[], earlier).await? else {
            return Ok(None);
        };
        let is_its = |column: &mut String| {
            plain.spec().methods().any(|it| column.starts_with(&format!("{}.", it.name())))
        };
        let own: Vec<String> = revealed.extract_if(.., is_its).collect();
        if own.is_empty() {
            Ok(Some(plain))
        } else {
            self.data_with(source, pins, limits, &own, earlier).await
        }
    }

    async fn data_with(
        &mut self,
        source: &Source,
        pins: &[Spec],
        limits: &Limits,
        revealed: &[String],
        earlier: &Self,
    ) -> Result<Option<Live>> {
        let key = (source.name.clone(), source.data.clone(), [&source.reveal, revealed].concat());
        let live = match earlier.data.get(&key) {
            Some(live) => Some(live.renewed().await.unwrap_or_else(|| live.clone())),
            None => Box::pin(source.open_data(pins, limits, revealed)).await?,
        };
        self.data.extend(live.clone().map(|live| (key, live)));
        Ok(live)
    }

    pub(super) async fn others_of(&mut self, source: &Source, earlier: &Self) -> Result<Others> {
        let Source { name, openapi, base_url, mcp, files, docs, http, shell, .. } = source;
        let key = format!(
            "{name:?} {openapi:?} {base_url:?} {mcp:?} {files:?} {docs:?} {http:?} {shell:?}"
        );
        let others = match earlier.others.get(self.others.len()) {
            Some((own, others)) if *own == key => others.clone(),
            _ => Box::pin(source.open_others()).await?,
        };
        self.others.push((key, others.clone()));
        Ok(others)
    }
}
