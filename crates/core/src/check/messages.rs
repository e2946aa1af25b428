//! The words of findings. Each says what to write instead, in few tokens.

use swc_core::ecma::ast::{Expr, Lit, MemberProp};
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::fits::{Cause, Misfit};
use super::types::{Firmness, Literal, Origin, Signature, Type};
use super::writes::{as_call, as_member, bare};
use crate::emit::property_key;
use crate::spec::names::nearest;
use crate::text::is_among;

/// Names that a message lists.
const MAX_LISTED: usize = 40;

/// What other languages and libraries call things: an interface, their names, and what to write here.
const HABITS: &[(&str, &str, &str)] = &[
    ("Array", "sum sumBy total mean average avg", "use `.reduce((sum, x) => sum + x, 0)`"),
    ("Array", "max min maxBy minBy", "use `Math.max(...list)`, or sort and take `[0]`"),
    ("Array", "count size len isEmpty", "use `.length`"),
    ("Array", "contains has", "use `.includes(x)`"),
    ("Array", "append add", "use `.push(x)`"),
    ("Array", "first head last", "use `[0]` or `.at(-1)`"),
    ("Array", "sortBy orderBy sorted", "use `.sort((a, b) => a.x - b.x)`"),
    ("Array", "groupBy group", "use `Object.groupBy(list, (x) => x.key)`"),
    ("Array", "unique uniq distinct", "use `[...new Set(list)]`"),
    ("Array", "limit take", "use `.slice(0, n)`"),
    ("Array", "where select", "use `.filter(…)` or `.map(…)`"),
    ("Map Set", "length count", "use `.size`"),
    ("Map Set", "includes contains containsKey", "use `.has(x)`"),
    ("Map Set", "remove", "use `.delete(x)`"),
    (
        "Map Set Iterator",
        "map filter reduce sort find slice join length items",
        "spread it into an array first: `[...it]`",
    ),
    ("Map", "put", "use `.set(key, value)`"),
    ("Set", "push", "use `.add(x)`"),
    ("String", "strip", "use `.trim()`"),
    ("String", "contains", "use `.includes(x)`"),
    ("String", "toFixed", "convert it with `Number(x)` first"),
    (
        "String",
        "getFullYear getMonth getDate getDay getTime toISOString",
        "it is text: use `new Date(x)` first",
    ),
];

/// Globals that other hosts have.
const ELSEWHERE: &[(&str, &str)] = &[
    (
        "fetch XMLHttpRequest axios WebSocket",
        "a script has no network, and reaches data only through `api`",
    ),
    (
        "require module exports process fs Buffer __dirname Deno",
        "this is not Node: use `api` and plain JavaScript",
    ),
    ("window document localStorage alert prompt", "this is not a browser: `return` the answer"),
    ("_ lodash moment dayjs d3 R", "no libraries are loaded: use plain JavaScript"),
    ("print", "use `console.log`"),
    ("eval", "write the code itself"),
    ("input", "this script has no input: get the data from `api`"),
];

fn list<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(MAX_LISTED).map(|name| property_key(clip(name))).collect();
    shown.join(", ") + if names.next().is_some() { ", …" } else { "" }
}

fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(120)]
}

/// The nearest of `names`, or else all of them after `lead`.
fn advise<'n>(wrong: &str, lead: &str, names: impl IntoIterator<Item = &'n str> + Clone) -> String {
    match (nearest(wrong, names.clone()), list(names)) {
        (Some(near), _) => format!("did you mean `{near}`?"),
        (None, none) if none.is_empty() => "it has none".into(),
        (None, all) => format!("{lead} {all}"),
    }
}

pub fn unknown_field(field: &str, owner: &str, known: &[impl AsRef<str>]) -> String {
    format!(
        "{owner} has no field `{}`; {}",
        clip(field),
        advise(field, "its fields are", known.iter().map(AsRef::as_ref))
    )
}

pub(super) fn unawaited(what: &str) -> String {
    format!("{what} is a promise; `await` it first")
}

/// A short name for an expression, in backticks.
pub(super) fn describe(expression: &Expr) -> String {
    fn path(expression: &Expr, depth: usize) -> Option<String> {
        let inner = |inner| {
            if depth < 3 {
                path(inner, depth + 1).unwrap_or_else(|| "…".into())
            } else {
                "…".into()
            }
        };
        Some(match (bare(expression), as_member(expression), as_call(expression)) {
            (Expr::Ident(name), ..) => clip(&name.sym).into(),
            (Expr::This(_), ..) => "this".into(),
            (_, Some(member), _) => match &member.prop {
                MemberProp::Ident(name) => format!("{}.{}", inner(&member.obj), clip(&name.sym)),
                MemberProp::Computed(key) => match &*key.expr {
                    Expr::Lit(Lit::Num(number)) => {
                        format!("{}[{}]", inner(&member.obj), number.value)
                    }
                    Expr::Lit(Lit::Str(text)) => {
                        format!("{}[{:?}]", inner(&member.obj), clip(&text.value.to_string_lossy()))
                    }
                    other => format!("{}[{}]", inner(&member.obj), inner(other)),
                },
                MemberProp::PrivateName(name) => format!("{}.#{}", inner(&member.obj), name.name),
            },
            (_, _, Some((callee, arguments))) => {
                format!("{}({})", inner(callee), if arguments.is_empty() { "" } else { "…" })
            }
            _ => return None,
        })
    }
    path(expression, 0).map_or("this".into(), |path| format!("`{path}`"))
}

impl Checker<'_> {
    pub fn unknown_name(&mut self, name: &str) -> String {
        let advice = if let Some((_, advice)) =
            ELSEWHERE.iter().find(|(names, _)| is_among(name, names))
        {
            (*advice).to_owned()
        } else if self.spec.find(name).is_some() {
            format!("did you mean `api.{name}()`?")
        } else {
            let mut own: Vec<&str> =
                self.variables.keys().map(|(name, _)| name.as_str()).take(2000).collect();
            own.sort_unstable();
            let scope = self.spec.scope();
            let mut globals: Vec<&str> =
                self.library.global_names().chain([scope.api_name()]).collect();
            globals.extend(
                scope
                    .globals
                    .keys()
                    .chain(scope.helpers.iter().flat_map(|it| &it.names))
                    .map(String::as_str),
            );
            globals.sort_unstable();
            let near = nearest(name, own)
                .or_else(|| nearest(name, globals).filter(|it| it.len().abs_diff(name.len()) < 3));
            near.map_or("declare it first".into(), |near| format!("did you mean `{near}`?"))
        };
        format!("`{}` is not defined; {advice}", clip(name))
    }

    pub fn is_collection_method(&self, name: &Atom) -> bool {
        let has = |interface: &str| {
            self.library.interface(interface).is_some_and(|it| it.body.fields.contains_key(name))
        };
        (has("Array") || has("Map")) && !has("Object")
    }

    pub fn missing_member(&mut self, owner: &Type, name: &Atom) -> String {
        let owner = &owner.clone().present();
        let members = self.alternatives(owner);
        let shown = self.show(owner);
        if members.iter().any(Type::is_promise) {
            return format!(
                "`{name}` is read from a promise; `await` it first, as in `(await …).{name}`"
            );
        }
        if let Some(Type::Api(prefix)) = members.first() {
            let methods =
                self.spec.methods().filter_map(|method| method.name.strip_prefix(&**prefix));
            let advice = advise(name, "its methods are", methods.collect::<Vec<_>>());
            return format!("`api.{prefix}{}` does not exist; {advice}", clip(name));
        }
        if let Some((interface, _)) = members.iter().find_map(|member| self.interface_of(member)) {
            return format!(
                "{shown} has no `{}`; {}",
                clip(name),
                self.builtin_advice(owner, &interface, name)
            );
        }
        if self.is_collection_method(name)
            && !matches!(members.first(), Some(Type::Object(it)) if it.origin == Origin::Library)
        {
            let is_dictionary = self.is_dictionary(owner);
            if is_dictionary && matches!(&**name, "get" | "has" | "set" | "delete") {
                return format!(
                    "`{name}` is a Map's, and this is a plain object; use `it[key]` or `key in it`"
                );
            }
            if let Some(advice) = self.where_the_list_is(owner) {
                return format!("`{name}` is an array's, and this is an object; {advice}");
            }
        }
        let title = members.iter().rev().find_map(|member| match member {
            Type::Object(object) => object.name.as_deref(),
            _ => None,
        });
        unknown_field(name, title.unwrap_or("this object"), &self.field_names(owner))
    }

    /// Those of any object that it may be.
    pub fn field_names(&mut self, owner: &Type) -> Vec<Atom> {
        let mut known: Vec<Atom> = Vec::new();
        for member in &self.alternatives(&owner.clone().present()) {
            if let Type::Object(object) = member {
                let object = self.with_writes(object);
                let new = object.fields.keys().filter(|it| !known.contains(it));
                known.extend(new.take(500).cloned().collect::<Vec<_>>());
            }
        }
        known
    }

    fn builtin_advice(&mut self, owner: &Type, interface: &Atom, name: &Atom) -> String {
        let each = self.element(owner).filter(|each| !each.is_unknown() && interface == "Array");
        let on_element = each.is_some_and(|each| self.field(&each, name).is_some());
        let habit = HABITS
            .iter()
            .find(|(owners, names, _)| is_among(interface, owners) && is_among(name, names));
        let names = |interface: &str| {
            let fields = self.library.interface(interface).map(|it| it.body.fields.keys());
            fields
                .into_iter()
                .flatten()
                .map(Atom::as_str)
                .filter(|name| !name.starts_with('@'))
                .collect::<Vec<_>>()
        };
        match habit {
            _ if on_element => {
                format!("its elements do: use `[0].{name}` or `.map((x) => x.{name})`")
            }
            Some((.., advice)) => (*advice).to_owned(),
            None if interface == "Number" && names("String").contains(&name.as_str()) => {
                "it is a number already; compare it as one, or use `String(x)`".into()
            }
            None if interface == "AsyncIterable" => {
                "it is too large for an array; read it with `for await (const row of …)`, or use `summarize`".into()
            }
            None => advise(name, "it has", names(interface)),
        }
    }

    fn where_the_list_is(&mut self, owner: &Type) -> Option<String> {
        if self.is_dictionary(owner) {
            return Some("use `Object.values(it)` or `Object.entries(it)`".into());
        }
        let members = self.alternatives(owner);
        let Some(Type::Object(object)) = members.first() else { return None };
        let mut lists = object
            .fields
            .iter()
            .filter(|(_, field)| matches!(field.value.clone().present(), Type::Array(_)));
        lists.next().map(|(name, _)| format!("its list is in the field `{name}`"))
    }

    pub fn not_a_list(&mut self, subject: &Type, what: &str) -> String {
        let advice = if self.async_element(subject).is_some() {
            "read it with `for await (const row of …)`".into()
        } else if self.element(subject).is_some() {
            "spread it into one first: `[...it]`".into()
        } else {
            self.where_the_list_is(subject)
                .unwrap_or_else(|| "use it as it is, or loop over `Object.entries(it)`".into())
        };
        format!("{what} is {}, not an array; {advice}", self.show(subject))
    }

    pub fn not_callable(&mut self, subject: &Type, callee: &Expr, new: bool) -> String {
        let what = describe(callee);
        match subject {
            _ if new => format!("{what} is not a class; leave out `new`"),
            Type::Object(class) if !class.constructs.is_empty() => {
                format!("{what} is a class; write `new` before it")
            }
            _ => format!("{what} is {}, not a function; leave out the `()`", self.show(subject)),
        }
    }

    pub fn misfit(&mut self, Misfit { path, cause }: &Misfit, what: &str) -> String {
        let steps: Vec<String> = path
            .iter()
            .rev()
            .map(|step| step.as_ref().map_or("[]".into(), |name| format!(".{}", clip(name))))
            .collect();
        let place = if steps.is_empty() {
            what.to_owned()
        } else {
            match steps.concat().trim_start_matches('.') {
                "[]" => format!("an element of {what}"),
                path => format!("`{}` in {what}", path.trim_start_matches("[].")),
            }
        };
        match cause {
            Cause::Mismatch { found, .. } if found.is_promise() => unawaited(&place),
            Cause::Mismatch { found: Type::Literal(literal, _), wanted }
                if wanted.parts().iter().any(|it| matches!(it, Type::Literal(..))) =>
            {
                format!(
                    "{place} cannot be {}; {}",
                    literal.json(),
                    self.choices(literal, wanted.parts())
                )
            }
            Cause::Mismatch { found, wanted } => {
                let wanted = wanted.clone().present();
                let advice = match (found, wanted.widened()) {
                    (Type::Array(_) | Type::Tuple(_), Type::Number) => {
                        "; spread it with `...`, or take one element"
                    }
                    _ => "",
                };
                format!("{place} must be {}, not {}{advice}", self.show(&wanted), self.show(found))
            }
            Cause::Missing { field, wanted, found: Type::Object(found) }
                if matches!(found.origin, Origin::Spec { .. }) =>
            {
                let known: Vec<&Atom> = found.fields.keys().collect();
                let owner = found.name.as_deref().unwrap_or("the API's value");
                format!(
                    "{place} is declared with `{field}: {}`, but {}",
                    self.show(wanted),
                    unknown_field(field, owner, &known)
                )
            }
            Cause::Missing { field, wanted, .. } => format!(
                "{place} lacks a field; add `{}: {}`",
                property_key(field),
                self.show(wanted)
            ),
            Cause::Unknown { field, known } => unknown_field(field, &place, known),
        }
    }

    /// What an enum has in place of `wrong`.
    pub fn choices(&mut self, wrong: &Literal, members: &[Type]) -> String {
        let keys = members.iter().filter_map(|it| {
            if let Type::Literal(Literal::Text(text), _) = it { Some(text.as_str()) } else { None }
        });
        match nearest(&wrong.key(), keys) {
            Some(near) => format!("did you mean {near:?}?"),
            None => format!("it is {}", self.show(&Type::of_members(members.to_vec()).present())),
        }
    }

    pub fn show_params(&mut self, signature: &Signature) -> String {
        let params = signature.params.iter().map(|(name, param)| {
            format!("{name}{}: {}", if param.optional { "?" } else { "" }, render(&param.value, 0))
        });
        format!("({})", params.collect::<Vec<_>>().join(", "))
    }

    pub fn show(&self, subject: &Type) -> String {
        render(subject, 0)
    }
}

fn render(subject: &Type, depth: usize) -> String {
    let most = if depth == 0 { MAX_LISTED / 2 } else { 6 };
    let join = |mut texts: Vec<String>, all: usize, between: &str| {
        texts.dedup();
        texts.join(between) + if all > most { " …" } else { "" }
    };
    let each = |types: &[Type], between| {
        join(
            types.iter().take(most).map(|it| render(it, depth + 1)).collect(),
            types.len(),
            between,
        )
    };
    match subject {
        Type::Any | Type::Never | Type::Applied(..) => "any".into(),
        Type::Null
        | Type::Undefined
        | Type::Boolean
        | Type::Number
        | Type::BigInt
        | Type::String
        | Type::Symbol => format!("{subject:?}").to_lowercase(),
        Type::Literal(literal, Firmness::Declared) => clip(&literal.json().to_string()).into(),
        Type::Literal(literal, Firmness::Seen) => render(&literal.widened(), depth),
        Type::Api(_) => "the API".into(),
        Type::Parameter(parameter) => parameter.name.to_string(),
        Type::Named(name, _, arguments) if arguments.is_empty() || depth > 2 => name.to_string(),
        Type::Named(name, _, arguments) => format!("{name}<{}>", each(arguments, ", ")),
        Type::Object(object) if object.name.is_some() => {
            object.name.as_deref().unwrap_or_default().into()
        }
        Type::Object(object) if !object.calls.is_empty() => "a function".into(),
        _ if depth > 2 => "…".into(),
        Type::Array(element) if matches!(**element, Type::Union(_)) => {
            format!("({})[]", render(element, depth + 1))
        }
        Type::Array(element) => format!("{}[]", render(element, depth + 1)),
        Type::Tuple(parts) => format!("[{}]", each(parts, ", ")),
        Type::Union(members) => each(members, " | "),
        Type::Object(object) if object.fields.is_empty() => {
            format!(
                "Record<string, {}>",
                render(object.rest.as_ref().unwrap_or(&Type::Any), depth + 1)
            )
        }
        Type::Object(object) => {
            let fields = object.fields.iter().take(most).map(|(name, field)| match depth {
                0 => format!(
                    "{}{}: {}",
                    property_key(clip(name)),
                    if field.optional { "?" } else { "" },
                    render(&field.value, 2)
                ),
                _ => property_key(clip(name)),
            });
            format!("{{ {} }}", join(fields.collect(), object.fields.len(), ", "))
        }
    }
}
