//! Reads a place afresh once any of its files has changed, come or gone.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::Mutex;

use super::assemble::{self, Named};
use super::input::Version;
use super::place::Place;
use super::{Data, Found, find};
use crate::{Live, Result};

type Versions = Vec<(PathBuf, Version)>;

/// A place as it was last read.
#[derive(Clone)]
struct Read {
    /// Taken first, so that a change during the reading is found by the next run. None if it failed.
    versions: Option<Versions>,
    found: Found,
}

struct Opened {
    places: Vec<Read>,
    live: Live,
    named: Named,
}

pub(super) async fn open(data: &Data) -> Result<Live> {
    let mut places = Vec::new();
    for place in &data.places {
        let versions = Some(versions(place).await);
        places.push(Read { versions, found: find::tables(data, place).await? });
    }
    let found = together(&places);
    find::expect_known_readings(data, &found)?;
    let mut named = Named::new();
    let live = assemble::live(data, found, &mut named).await?;
    if !data.places.iter().any(is_on_disk) {
        return Ok(live);
    }
    let first = Opened { places, live: live.clone(), named };
    let shared = Arc::new((Data { progress: None, ..data.clone() }, Mutex::new(first)));
    Ok(live.renewed_by(move || {
        let shared = shared.clone();
        async move { current(&shared.0, &shared.1).await }.boxed()
    }))
}

/// The tables of a place that can no longer be read stay, and each call to them fails with the cause.
async fn current(data: &Data, latest: &Mutex<Opened>) -> Result<Live> {
    let mut latest = latest.lock().await;
    let mut changed = None;
    for (index, place) in data.places.iter().enumerate() {
        let versions = Some(versions(place).await);
        if versions == latest.places[index].versions {
            continue;
        }
        let read = &mut changed.get_or_insert_with(|| latest.places.clone())[index];
        match find::tables(data, place).await {
            Ok(found) => *read = Read { versions, found },
            Err(error) => {
                read.versions = None;
                read.found.tables.iter_mut().for_each(|it| it.failure = Some(error.clone()));
            }
        }
    }
    if let Some(places) = changed {
        let mut named = latest.named.clone();
        let live = assemble::live(data, together(&places), &mut named).await?;
        *latest = Opened { places, live, named };
    }
    Ok(latest.live.clone())
}

fn together(places: &[Read]) -> Found {
    let mut all = Found::default();
    places.iter().for_each(|it| all.add(it.found.clone()));
    all
}

fn is_on_disk(place: &Place) -> bool {
    place.content.is_none() && place.url().is_none()
}

async fn versions(place: &Place) -> Versions {
    if !is_on_disk(place) {
        return Versions::new();
    }
    let place = place.clone();
    let take = move || {
        let listing = place.list().unwrap_or_default();
        let files = listing.files.into_iter().chain(listing.left_out);
        files.map(|file| (file.clone(), Version::of(&file))).collect()
    };
    tokio::task::spawn_blocking(take).await.unwrap_or_default()
}
