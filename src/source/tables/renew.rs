//! Reads the files afresh once any of them has changed, come or gone.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::Mutex;

use super::assemble::{self, Named};
use super::input::Stamp;
use super::{Data, find};
use crate::{Live, Result};

type Stamps = Vec<(PathBuf, Option<Stamp>)>;

struct Opened {
    stamps: Stamps,
    live: Live,
    named: Named,
}

pub(super) async fn open(data: &Data) -> Result<Live> {
    let first = read(data, stamps(data).await, Named::new()).await?;
    let live = first.live.clone();
    if first.stamps.is_empty() {
        return Ok(live);
    }
    let shared = Arc::new((Data { progress: None, ..data.clone() }, Mutex::new(first)));
    Ok(live.renewed_by(move || {
        let shared = shared.clone();
        async move { current(&shared.0, &shared.1).await }.boxed()
    }))
}

async fn current(data: &Data, latest: &Mutex<Opened>) -> Result<Live> {
    let stamps = stamps(data).await;
    let mut latest = latest.lock().await;
    if latest.stamps != stamps {
        *latest = read(data, stamps, latest.named.clone()).await?;
    }
    Ok(latest.live.clone())
}

/// The stamps are taken first, so that a change during the reading is found by the next run.
async fn read(data: &Data, stamps: Stamps, mut named: Named) -> Result<Opened> {
    let live = assemble::live(data, find::all(data).await?, &mut named).await?;
    Ok(Opened { stamps, live, named })
}

async fn stamps(data: &Data) -> Stamps {
    let mut places = data.places.clone();
    places.retain(|it| it.content.is_none() && it.url().is_none());
    let take = move || {
        let listings = places.iter().filter_map(|place| place.list().ok());
        let files = listings.flat_map(|it| it.files.into_iter().chain(it.left_out));
        files.map(|file| (file.clone(), Stamp::of(&file))).collect()
    };
    tokio::task::spawn_blocking(take).await.unwrap_or_default()
}
