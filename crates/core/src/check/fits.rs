//! Whether a value can stand where a type is expected.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::Expr;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::literal::entry;
use super::types::{Firmness, Home, Literal, Object, Origin, Type};
use crate::source::long_id;

/// Below this depth, everything fits.
const MAX_DEPTH: usize = 8;

/// Who will get the value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    /// The host, which validates it.
    Host,
    /// The script's own code, whose annotations nothing enforces.
    Script,
    /// A built-in, which converts between primitives.
    Builtin,
}

pub(super) struct Misfit {
    /// From the inside out. An element of a list has no name.
    pub path: Vec<Option<Atom>>,
    pub cause: Cause,
}

pub(super) enum Cause {
    Mismatch { found: Type, wanted: Type },
    Missing { field: Atom, wanted: Type, found: Type },
    Unknown { field: Atom, known: Vec<Atom> },
}

impl From<Cause> for Misfit {
    fn from(cause: Cause) -> Self {
        Self { path: Vec::new(), cause }
    }
}

type Fit = Result<(), Misfit>;

fn inside(step: Option<&Atom>) -> impl FnOnce(Misfit) -> Misfit {
    move |mut misfit| {
        misfit.path.push(step.cloned());
        misfit
    }
}

impl Checker<'_> {
    /// Reports a value that does not fit, at the part of `expression` that is to blame.
    pub fn expect(
        &mut self,
        value: &Type,
        wanted: &Type,
        strictness: Strictness,
        mut span: Span,
        mut expression: Option<&Expr>,
        what: &str,
    ) {
        let Err(misfit) = self.fits(value, wanted, strictness) else {
            if strictness == Strictness::Host {
                self.warn_of_null(value, wanted, expression, 0);
            }
            return;
        };
        let extra = match &misfit.cause {
            Cause::Unknown { field, .. } => Some(Some(field.clone())),
            _ => None,
        };
        for step in misfit.path.iter().rev().chain(&extra) {
            let Some((key, inner)) =
                expression.zip(step.as_ref()).and_then(|(object, name)| entry(object, name))
            else {
                break;
            };
            span = key;
            expression = inner;
        }
        // A wrong primitive in the script's own annotation often does no harm.
        let harmless = matches!(&misfit.cause, Cause::Mismatch { found, wanted }
            if found.is_primitive() && wanted.parts().iter().all(|it| it.is_nullish() || it.is_primitive() && !matches!(it, Type::Literal(..))));
        if strictness == Strictness::Script && harmless {
            let message = self.misfit(&misfit, what);
            self.warn(span, message);
        } else {
            self.error(span, |this| this.misfit(&misfit, what));
        }
    }

    fn warn_of_null(
        &mut self,
        value: &Type,
        wanted: &Type,
        expression: Option<&Expr>,
        depth: usize,
    ) {
        let Some(expression) = expression.filter(|_| depth < MAX_DEPTH) else { return };
        if let Type::Object(object) = value {
            for (name, field) in &object.fields {
                if let (Some((_, inner)), Some(wanted)) =
                    (entry(expression, name), self.field(wanted, name))
                {
                    self.warn_of_null(&field.value, &wanted, inner, depth + 1);
                }
            }
        } else if value
            .parts()
            .iter()
            .any(|part| part.is_nullish() && self.fits(part, wanted, Strictness::Host).is_err())
            && expression.span() != Span::default()
        {
            self.maybe_null(value, expression);
        }
    }

    pub fn fits(&mut self, value: &Type, wanted: &Type, strictness: Strictness) -> Fit {
        self.fit(value, wanted, strictness, 0)
    }

    /// A union fits if one of its members does, since a test may have ruled the others out.
    fn fit(&mut self, value: &Type, wanted: &Type, strictness: Strictness, depth: usize) -> Fit {
        let same = matches!((value, wanted), (Type::Named(a, x, none), Type::Named(b, y, _)) if a == b && x == y && none.is_empty());
        let open =
            |it: &Type| it.is_unknown() || matches!(it, Type::Parameter(_) | Type::Applied(..));
        if same
            || depth > MAX_DEPTH
            || wanted.parts().iter().any(open)
            || open(value)
            || !self.step()
        {
            return Ok(());
        }
        let mut values = self.alternatives(value);
        let targets = self.alternatives(wanted);
        if values.iter().any(|it| !it.is_nullish()) {
            values.retain(|it| !it.is_nullish());
        } else if strictness != Strictness::Host {
            return Ok(());
        }
        // A field that starts as null is a placeholder for anything.
        if strictness != Strictness::Host && targets.iter().all(Type::is_nullish) {
            return Ok(());
        }
        let mut best: Option<Misfit> = None;
        for found in &values {
            for target in &targets {
                let Err(misfit) = self.fit_one(found, target, strictness, depth + 1) else {
                    return Ok(());
                };
                let reach = |it: &Misfit| {
                    it.path.len() * 2 + usize::from(!matches!(it.cause, Cause::Mismatch { .. }))
                };
                if reach(&misfit) > best.as_ref().map_or(0, reach) {
                    best = Some(misfit);
                }
            }
        }
        let wanted = if targets.iter().all(|it| it.is_primitive() || it.is_nullish()) {
            Type::of_members(targets)
        } else {
            wanted.clone()
        };
        Err(best
            .unwrap_or_else(|| Cause::Mismatch { found: value.clone().present(), wanted }.into()))
    }

    fn fit_one(
        &mut self,
        found: &Type,
        wanted: &Type,
        strictness: Strictness,
        depth: usize,
    ) -> Fit {
        let host = strictness == Strictness::Host;
        let fits = match (found, wanted) {
            _ if !self.step() => true,
            (Type::Any, _) | (_, Type::Any) => true,
            (Type::Undefined, Type::Null) => depth == 1,
            (Type::Null | Type::Undefined, _) | (_, Type::Null | Type::Undefined) => {
                found.same_kind(wanted)
            }
            (Type::Literal(found, _), Type::Literal(wanted, Firmness::Declared)) => found == wanted,
            // No number could hold it.
            (Type::Literal(Literal::Text(text), _), Type::Number)
                if host && long_id(text).is_some() =>
            {
                true
            }
            _ if found.is_primitive() && wanted.is_primitive() => {
                let found = found.widened();
                let wanted = wanted.widened();
                strictness == Strictness::Builtin
                    || found.same_kind(&wanted)
                    || host && matches!((found, wanted), (Type::BigInt, Type::Number))
            }
            // These leave the sandbox as text, and a built-in converts them.
            (Type::Named(name, ..), _) if wanted.is_primitive() => {
                let converts =
                    strictness == Strictness::Builtin || host && matches!(wanted, Type::String);
                converts
                    && matches!(
                        &**name,
                        "Date"
                            | "Decimal"
                            | "URL"
                            | "RegExp"
                            | "URLSearchParams"
                            | "Error"
                            | "RegExpMatchArray"
                    )
            }
            (Type::Array(_) | Type::Tuple(_), Type::String) => strictness == Strictness::Builtin,
            (Type::Object(object), _) if wanted.is_primitive() => {
                let converts = |name: &Atom| {
                    matches!(&**name, "toJSON" | "valueOf" | "toString" | "@@toPrimitive")
                };
                object.fields.keys().any(converts)
            }
            (Type::Tuple(parts), Type::Tuple(slots)) => {
                for (part, slot) in parts.iter().zip(slots.iter()) {
                    self.fit(part, slot, strictness, depth).map_err(inside(None))?;
                }
                !host || parts.len() == slots.len()
            }
            (Type::Array(_), Type::Tuple(_)) => true,
            (Type::Tuple(parts), Type::Array(slot)) => {
                return parts
                    .iter()
                    .try_for_each(|part| self.fit(part, slot, strictness, depth))
                    .map_err(inside(None));
            }
            (Type::Array(each), Type::Array(slot)) => {
                return self.fit(each, slot, strictness, depth).map_err(inside(None));
            }
            (Type::Named(name, ..), Type::Array(_) | Type::Tuple(_)) => {
                name == "RegExpMatchArray" || host && (name == "Set" || name == "TypedArray")
            }
            (_, Type::Named(name, Home::Library, slots)) => match (found, &**name) {
                (_, "Iterable") => self.element(found).is_some(),
                (_, "AsyncIterable") => self.async_element(found).is_some(),
                (_, "ArrayLike") => {
                    !found.is_promise() && self.field(found, &"length".into()).is_some()
                }
                (_, "Promise") if found.is_promise() || self.may_be_rows(found) => {
                    let value = self.awaited(found);
                    return slots
                        .iter()
                        .try_for_each(|slot| self.fit(&value, slot, strictness, depth));
                }
                (Type::Named(other, ..), _) => {
                    other == name
                        || !found.is_promise()
                            && !matches!(&**name, "Map" | "Set" | "Date" | "Promise")
                }
                (Type::Array(_) | Type::Tuple(_), _) => {
                    !matches!(&**name, "Map" | "Set" | "Date" | "Promise")
                }
                (Type::Object(object), _) => {
                    object.origin == Origin::Declared
                        || !matches!(&**name, "Map" | "Set" | "Date" | "Promise")
                }
                _ => false,
            },
            (_, Type::Object(target)) => {
                return self.fit_object(found, target, wanted, strictness, depth);
            }
            (Type::Object(object), Type::Array(_) | Type::Tuple(_)) => {
                // An instance of a class that extends Array.
                object.origin == Origin::Declared && object.name.is_some() && object.rest.is_some()
            }
            _ => false,
        };
        if fits {
            Ok(())
        } else {
            Err(Cause::Mismatch { found: found.clone(), wanted: wanted.clone() }.into())
        }
    }

    fn fit_object(
        &mut self,
        found: &Type,
        target: &Object,
        wanted: &Type,
        strictness: Strictness,
        depth: usize,
    ) -> Fit {
        let mismatch =
            || Err(Cause::Mismatch { found: found.clone(), wanted: wanted.clone() }.into());
        let host = strictness == Strictness::Host;
        if let Some(expected) = target.calls.first() {
            let Type::Object(function) = found else { return mismatch() };
            let Some(given) =
                function.calls.first().filter(|given| given.author == super::types::Author::Script)
            else {
                return if function.calls.is_empty() { mismatch() } else { Ok(()) };
            };
            // What the callback will be given must be what its annotations say.
            let mut pairs = expected.params.iter().zip(&given.params);
            return pairs.try_for_each(|((_, passed), (_, taken))| {
                self.fit(&passed.value, &taken.value, Strictness::Builtin, depth)
            });
        }
        let is_list = matches!(found, Type::Array(_) | Type::Tuple(_));
        let needs_fields = target.fields.values().any(|field| !field.optional);
        if found.is_promise() && !target.fields.contains_key(&Atom::from("then"))
            || found.is_primitive() && (host || !needs_fields)
            || is_list && host
        {
            return mismatch();
        }
        if host && matches!(found, Type::Named(..)) {
            return if found.is_builtin("Map") || found.is_builtin("Error") {
                Ok(())
            } else {
                mismatch()
            };
        }
        let source = match found {
            Type::Object(source) => Some(self.with_writes(source)),
            _ => None,
        };
        if let Some(source) = source.as_ref().filter(|_| host || target.rest.is_some()) {
            let typed_in = matches!(source.origin, Origin::Literal { copied: false, .. });
            let refuses = matches!(target.origin, Origin::Spec { closed: true, .. }) || typed_in;
            for (name, field) in
                source.fields.iter().filter(|(name, _)| !target.fields.contains_key(*name))
            {
                match &target.rest {
                    Some(rest) => self
                        .fit(&field.value, rest, strictness, depth)
                        .map_err(inside(Some(name)))?,
                    None if refuses && !field.optional && !field.value.is_unknown()
                        || typed_in
                            && !field.optional
                            && self.written_to(source.origin, name).is_none() =>
                    {
                        return Err(Cause::Unknown {
                            field: name.clone(),
                            known: target.fields.keys().cloned().collect(),
                        }
                        .into());
                    }
                    None => {}
                }
            }
        }
        for (name, slot) in &target.fields {
            // `{}` can come to hold anything, but as it stands it holds nothing.
            let empty = source.as_ref().is_some_and(|it| {
                matches!(it.rest, Some(Type::Never)) && !it.fields.contains_key(name)
            });
            let known =
                source.as_ref().is_none_or(|it| it.fields.contains_key(name) || it.rest.is_none());
            match self.field(found, name).filter(|it| !(host && empty && matches!(it, Type::Never)))
            {
                Some(Type::Undefined) if slot.optional => {}
                Some(value) if known => {
                    self.fit(&value, &slot.value, strictness, depth).map_err(inside(Some(name)))?
                }
                None if !slot.optional
                    && (host
                        || !source.as_ref().is_some_and(|it| {
                            matches!(it.origin, Origin::Literal { copied: false, .. })
                        })) =>
                {
                    if source.is_none() {
                        return mismatch();
                    }
                    return Err(Cause::Missing {
                        field: name.clone(),
                        wanted: slot.value.clone(),
                        found: found.clone(),
                    }
                    .into());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
