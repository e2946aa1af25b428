//! Joining, naming and cutting APIs.

use super::derived::Step;
use super::{Method, Spec, names};
use crate::{Error, ErrorKind, Result};

impl Spec {
    /// The methods of both on one `api`. A name that both have is an error.
    pub fn merge(&self, other: &Spec) -> Result<Spec> {
        let step = Step::merged_with(other);
        match self.0.derived.get(&step) {
            Some(known) => Ok(known),
            None => Ok(self.0.derived.keep(step, self.merged_anew(other)?)),
        }
    }

    fn merged_anew(&self, other: &Spec) -> Result<Spec> {
        let groups = |spec: &Spec| -> Vec<String> {
            spec.methods().filter_map(|it| Some(it.name.split_once('.')?.0.into())).collect()
        };
        let mut clashes = groups(self).into_iter().filter(|it| other.find(it).is_some());
        if let Some(name) =
            clashes.next().or_else(|| groups(other).into_iter().find(|it| self.find(it).is_some()))
        {
            return Err(Error::new(
                ErrorKind::Config,
                format!("`{name}` names both a source and a method; rename the source"),
            ));
        }
        if let Some(method) = other.methods().find(|method| self.find(&method.name).is_some()) {
            let message =
                format!("two sources both have a method `{}`; rename one of them", method.name);
            return Err(Error::new(ErrorKind::Config, message));
        }
        let docs: Vec<&str> = [self.doc(), other.doc()].into_iter().flatten().collect();
        Ok(self.changed(|parts| {
            parts.doc = (!docs.is_empty()).then(|| docs.join("\n\n"));
            for (group, doc) in &other.0.group_docs {
                parts.describe_group(group, doc);
            }
            let renamed = parts.types.absorb(other.0.types.clone(), "");
            parts.add(other.methods().cloned().map(|mut method| {
                method.rename_param_types(&renamed);
                method.result.rename(&renamed);
                method
            }));
            parts.scope.absorb(&other.0.scope, &renamed);
        }))
    }

    /// The same methods under `api.<name>`, unless they are there already. Its [`doc`](Self::doc) moves with them.
    pub fn named(&self, name: &str) -> Spec {
        let step = Step::Named(name.into());
        self.0
            .derived
            .get(&step)
            .unwrap_or_else(|| self.0.derived.keep(step, self.named_anew(name)))
    }

    fn named_anew(&self, name: &str) -> Spec {
        let group = format!("{}.", names::method_name(name));
        let moved = |method: &Method| match method.name.starts_with(&group) {
            true => method.clone(),
            false => Method {
                name: format!("{group}{}", method.name),
                undo: method.undo.as_ref().map(|it| it.replace("api.", &format!("api.{group}"))),
                ..method.clone()
            },
        };
        let renamed = |name: &str| Some(moved(self.get(name)?).name);
        self.changed(|parts| {
            parts.types.move_references(renamed);
            let own_name = group.trim_end_matches('.');
            for (inner, doc) in std::mem::take(&mut parts.group_docs) {
                let is_there = format!("{inner}.").starts_with(&group);
                parts.describe_group(
                    &if is_there { inner } else { format!("{group}{inner}") },
                    &doc,
                );
            }
            if let Some(doc) = parts.doc.take() {
                parts.describe_group(own_name, &doc);
            }
            parts.methods.clear();
            parts.add(self.methods().map(moved));
        })
    }

    /// Only the methods that `keep` accepts.
    pub fn only(&self, keep: impl FnMut(&Method) -> bool) -> Spec {
        let kept: Vec<bool> = self.methods().map(keep).collect();
        let step = Step::Only(kept.clone());
        self.0.derived.get(&step).unwrap_or_else(|| {
            let methods = self.methods().zip(kept).filter(|(_, is_kept)| *is_kept);
            let spec = self.with_methods(methods.map(|(method, _)| method.clone()).collect());
            self.0.derived.keep(step, spec)
        })
    }
}
