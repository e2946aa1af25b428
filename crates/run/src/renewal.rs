//! Sources that are opened afresh when what they read has changed. A run takes one version of each
//! before its script is checked, and keeps it. Rules, hooks and names stay as they were given.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::guard::Route;
use crate::{Live, Result};

/// Gives a source as it is now: the very same `Live` for as long as nothing has changed.
pub(crate) type Renew = dyn Fn() -> BoxFuture<'static, Result<Live>> + Send + Sync;

/// One opening of a source.
pub(crate) struct Version {
    renew: Arc<Renew>,
    /// As it was opened, with nothing said about it since.
    pub opened: Live,
}

impl Live {
    /// Has each run ask `renew` for this source as it is then. It must have come from `renew` itself.
    #[doc(hidden)]
    pub fn renewed_by(
        self,
        renew: impl Fn() -> BoxFuture<'static, Result<Live>> + Send + Sync + 'static,
    ) -> Self {
        let version = Arc::new(Version { renew: Arc::new(renew), opened: self.clone() });
        self.with_routes(|route| route.version = Some(version.clone()))
    }

    /// The same with its files as they are now. None if that is how it has them.
    #[doc(hidden)]
    pub async fn renewed(&self) -> Option<Self> {
        let mut versions: Vec<&Arc<Version>> = Vec::new();
        for version in self.routes.iter().filter_map(|route| route.version.as_ref()) {
            if !versions.iter().any(|known| Arc::ptr_eq(known, version)) {
                versions.push(version);
            }
        }
        let mut renewed = None;
        for old in versions {
            let fresh = (old.renew)().await;
            let has_failed = self.routes.iter().any(|it| it.is_of(old) && it.failure.is_some());
            let is_same = |it: &Live| Arc::ptr_eq(&it.routes, &old.opened.routes);
            if !has_failed && fresh.as_ref().is_ok_and(is_same) {
                continue;
            }
            let live: &Live = renewed.as_ref().unwrap_or(self);
            // Only a run that reads from a source needs to fail with it.
            renewed = Some(fresh.and_then(|it| live.moved_on(old, it)).unwrap_or_else(|error| {
                live.clone().with_routes(|route| {
                    if route.is_of(old) {
                        route.failure = Some(error.clone());
                    }
                })
            }));
        }
        renewed
    }

    fn moved_on(&self, old: &Arc<Version>, opened: Live) -> Result<Self> {
        let new = Arc::new(Version { renew: old.renew.clone(), opened });
        let (before, after) = (old.opened.spec(), new.opened.spec());
        let route_of = |name: &str| self.spec().find(name).map(|index| &self.routes[index]);
        let is_its = |name: &str| route_of(name).is_some_and(|route| route.is_of(old));
        let mut spec = self.spec().clone();
        if before.to_json() != after.to_json() {
            spec = spec.only(|method| !is_its(method.name()));
            for group in self.groups_of(old) {
                let named = group.rsplit('.').filter(|it| !it.is_empty());
                let named = named.fold(after.clone(), |spec, name| spec.named(name));
                spec = spec.merge(&named.only(|method| is_its(method.name())))?;
            }
        }
        let routes = spec.methods().filter_map(|method| route_of(method.name()));
        let routes = routes.map(|route| match route.is_of(old) {
            true => route.moved_to(&new),
            false => route.clone(),
        });
        let mut live = self.clone();
        live.routes = routes.collect();
        live.spec = spec;
        live.general_warnings.retain(|it| !old.opened.general_warnings.contains(it));
        live.general_warnings.extend_from_slice(&new.opened.general_warnings);
        // No rule has been held against a method that was not there.
        for added in after.methods().filter(|it| before.find(it.name()).is_none()) {
            live.general_warnings.push(format!(
                "the table {} has appeared since the sources were opened, and is left out until they are opened again",
                added.name()
            ));
        }
        Ok(live.with_warnings_gathered())
    }

    /// What has been put before the names of a source's methods.
    fn groups_of(&self, version: &Arc<Version>) -> Vec<&str> {
        let methods = self.spec().methods().zip(&*self.routes).filter(|it| it.1.is_of(version));
        let mut groups: Vec<&str> = methods
            .filter_map(|(method, route)| method.name().strip_suffix(route.own_name()?))
            .collect();
        groups.dedup();
        groups
    }
}

impl Route {
    fn is_of(&self, version: &Arc<Version>) -> bool {
        self.version.as_ref().is_some_and(|own| Arc::ptr_eq(own, version))
    }
}
