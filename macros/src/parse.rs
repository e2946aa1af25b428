//! Reads a trait's methods, takes our attributes off it, and collects every misuse.

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{
    Attribute, Error, FnArg, GenericArgument, Ident, ItemTrait, LitStr, Meta, Pat, PatType,
    PathArguments, TraitItem, TraitItemFn, Type, TypeReference, parse_quote,
};

pub struct Method {
    pub ident: Ident,
    pub name: String,
    pub docs: Vec<Attribute>,
    /// Its `#[cfg]` attributes, which all that is written for it gets too.
    pub conditions: Vec<Attribute>,
    pub is_async: bool,
    pub mark: Mark,
    pub params: Vec<Param>,
    /// Where among its arguments it takes the `CallContext`.
    pub context: Option<usize>,
    /// What it gives once it is awaited.
    pub returned: Type,
    /// Whether it cannot be called on a `dyn`.
    pub needs_sized: bool,
    /// The call that reverses it, in TypeScript.
    pub undo: Option<String>,
}

pub struct Mark {
    /// A variant of `standin::Effect`.
    pub effect: Ident,
    pub timeout_ms: Option<u64>,
    pub undo: Option<Ident>,
}

pub struct Param {
    pub ident: Ident,
    pub attributes: Vec<Attribute>,
    pub owned: Type,
    /// What the method is passed, given the owned value.
    pub passing: Passing,
    pub optional: bool,
}

#[derive(Clone, Copy)]
pub enum Passing {
    Owned,
    Borrowed,
    /// As an `Option<&T>`.
    BorrowedInOption,
}

#[derive(Default)]
struct Errors(Vec<Error>);

impl Errors {
    fn add(&mut self, place: impl ToTokens, message: &str) {
        self.0.push(Error::new_spanned(place, message));
    }
}

pub fn methods(options: TokenStream, item: &mut ItemTrait) -> (Vec<Method>, Vec<Error>) {
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors.add(options, "#[standin::api] takes no options; remove them");
    }
    if !item.generics.params.is_empty() {
        errors.add(&item.generics, "an API cannot be generic; use concrete types");
    }
    let mut methods: Vec<Method> = Vec::new();
    for member in &mut item.items {
        if is_skipped(member) {
            continue;
        }
        let TraitItem::Fn(function) = member else {
            errors.add(member, "scripts can only call methods; mark this #[skip]");
            continue;
        };
        let Some(method) = method(function, &mut errors) else { continue };
        if method.name == "then" {
            errors.add(
                &method.ident,
                "a method named `then` makes `api` look like a promise; rename it",
            );
        } else if methods.iter().any(|other| {
            other.name == method.name
                && (other.conditions.is_empty() || method.conditions.is_empty())
        }) {
            errors.add(
                &method.ident,
                &format!("scripts would see `{}` twice; rename one", method.name),
            );
        }
        methods.push(method);
    }
    for index in 0..methods.len() {
        methods[index].undo = undo(&methods[index], &methods, &mut errors);
    }
    (methods, errors.0)
}

fn is_skipped(member: &mut TraitItem) -> bool {
    let attributes = match member {
        TraitItem::Fn(it) => &mut it.attrs,
        TraitItem::Const(it) => &mut it.attrs,
        TraitItem::Type(it) => &mut it.attrs,
        _ => return false,
    };
    !take(attributes, &["skip"]).is_empty()
}

/// The other method's arguments are found by name: among this one's, or as its `result`.
fn undo(method: &Method, all: &[Method], errors: &mut Errors) -> Option<String> {
    let name = method.mark.undo.as_ref()?;
    let Some(other) = all.iter().find(|it| it.ident == *name) else {
        errors.add(name, "this trait has no such method");
        return None;
    };
    let argument =
        |param: &Param| match method.params.iter().position(|own| own.ident == param.ident) {
            Some(index) => format!("args[{index}] ?? undefined"),
            None if param.ident == "result" => "result".into(),
            None if param.optional => "undefined".into(),
            None => {
                let message = format!(
                    "`{name}` takes `{}`; name that after an argument of `{}`, or `result`",
                    param.ident, method.ident
                );
                errors.add(name, &message);
                String::new()
            }
        };
    Some(format!(
        "api.{}({})",
        other.name,
        other.params.iter().map(argument).collect::<Vec<_>>().join(", ")
    ))
}

fn method(function: &mut TraitItemFn, errors: &mut Errors) -> Option<Method> {
    let (written, is_async) = crate::returns::awaited(&function.sig);
    let mark = mark(function, is_async, errors);
    let signature = &mut function.sig;
    if signature.generics.lifetimes().count() < signature.generics.params.len() {
        errors.add(&signature.generics, "an API's method cannot be generic; use concrete types");
    }
    match signature.receiver() {
        Some(receiver) if receiver.reference.is_some() && receiver.mutability.is_none() => {}
        Some(receiver) => errors.add(
            receiver,
            "calls can run side by side, so take `&self` and keep changing state in a `Mutex`",
        ),
        None => errors.add(&signature.ident, "add `&self` as the first argument"),
    }
    let mut params = Vec::new();
    let mut context = None;
    for input in &mut signature.inputs {
        let FnArg::Typed(typed) = input else { continue };
        if take(&mut typed.attrs, &["context"]).is_empty() {
            params.extend(param(typed, errors));
        } else if context.replace(params.len()).is_some() {
            errors.add(&typed.pat, "a method takes its context once; remove this argument");
        } else if !matches!(&*typed.ty, Type::Reference(it) if it.mutability.is_none()) {
            errors.add(&typed.ty, "#[context] marks an argument of the type `&CallContext`");
        }
    }
    let returned =
        crate::returns::nameable(written.clone()).filter(|it| !matches!(it, Type::Reference(_)));
    let returned = returned.unwrap_or_else(|| {
        errors.add(
            &written,
            "return an owned, concrete type, such as `String` or `Vec<T>`, or an `impl Stream`",
        );
        parse_quote!(())
    });
    if returned.to_token_stream().to_string().contains("Self ::") {
        errors.add(&written, "the spec is made without an implementation, so write a concrete type in place of `Self::…`");
    }
    let bounds = signature.generics.where_clause.to_token_stream();
    Some(Method {
        ident: signature.ident.clone(),
        name: signature.ident.unraw().to_string().to_lower_camel_case(),
        docs: function.attrs.iter().filter(|attr| attr.path().is_ident("doc")).cloned().collect(),
        conditions: function
            .attrs
            .iter()
            .filter(|attr| attr.path().is_ident("cfg"))
            .cloned()
            .collect(),
        is_async,
        mark: mark?,
        params,
        context,
        returned,
        needs_sized: bounds.to_string().contains("Sized"),
        undo: None,
    })
}

fn mark(function: &mut TraitItemFn, is_async: bool, errors: &mut Errors) -> Option<Mark> {
    let marks = take(&mut function.attrs, &["read", "write"]);
    let attribute = match marks.as_slice() {
        [one] => one,
        [] => {
            let message = "mark this method #[read] if it changes nothing, or else #[write]; #[skip] keeps it from scripts";
            errors.add(&function.sig.ident, message);
            return None;
        }
        [_, second, ..] => {
            errors.add(second, "a method has one mark; keep #[write] if it changes anything");
            return None;
        }
    };
    let writes = attribute.path().is_ident("write");
    let effect = if writes { parse_quote!(Write) } else { parse_quote!(Read) };
    let mut mark = Mark { effect, timeout_ms: None, undo: None };
    if matches!(attribute.meta, Meta::Path(_)) {
        return Some(mark);
    }
    let parsed = attribute.parse_nested_meta(|option| {
        if writes && option.path.is_ident("approval") {
            mark.effect = parse_quote!(WriteWithApproval);
        } else if writes && option.path.is_ident("undo") {
            mark.undo = Some(option.value()?.parse()?);
        } else if !option.path.is_ident("timeout") {
            let known = if writes {
                "`approval`, `undo = method` or `timeout = \"5s\"`"
            } else {
                "`timeout = \"5s\"`"
            };
            return Err(option.error(format!("unknown option; this mark takes {known}")));
        } else if !is_async {
            return Err(option.error("only an async method can be timed out; make it `async fn`"));
        } else {
            mark.timeout_ms = Some(milliseconds(&option.value()?.parse()?)?);
        }
        Ok(())
    });
    errors.0.extend(parsed.err());
    Some(mark)
}

fn milliseconds(text: &LitStr) -> syn::Result<u64> {
    let value = text.value();
    let with_unit = |(unit, scale): (&str, u64)| {
        value.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(scale)
    };
    [("ms", 1), ("s", 1000)].into_iter().find_map(with_unit).ok_or_else(|| {
        Error::new_spanned(text, "write a whole number and a unit, such as \"5s\" or \"250ms\"")
    })
}

fn param(typed: &mut PatType, errors: &mut Errors) -> Option<Param> {
    let attributes = take(&mut typed.attrs, &["validate", "serde", "schemars", "doc"]);
    let Pat::Ident(name) = &*typed.pat else {
        errors.add(&typed.pat, "give this argument a name: scripts' authors read it");
        return None;
    };
    let inner = in_option(&typed.ty);
    let (owned, passing) = match (&*typed.ty, inner.and_then(owned_form)) {
        (_, Some(owned)) => (parse_quote!(Option<#owned>), Passing::BorrowedInOption),
        (written, None) if let Some(owned) = owned_form(written) => (owned, Passing::Borrowed),
        (Type::Reference(_) | Type::ImplTrait(_), None) => {
            errors
                .add(&typed.ty, "an argument is a copy of the script's value; take an owned type");
            return None;
        }
        (other, None) => (other.clone(), Passing::Owned),
    };
    let optional = in_option(&owned).is_some();
    if holds_reference(&owned) {
        errors.add(&typed.ty, "a reference inside an argument has nothing to borrow from; use `String` or another owned type");
    }
    Some(Param { ident: name.ident.clone(), attributes, owned, passing, optional })
}

/// What a shared reference can borrow from.
fn owned_form(written: &Type) -> Option<Type> {
    let Type::Reference(TypeReference { mutability: None, elem, .. }) = written else {
        return None;
    };
    Some(match &**elem {
        Type::Path(path) if path.path.is_ident("str") => parse_quote!(String),
        Type::Slice(syn::TypeSlice { elem, .. }) => parse_quote!(Vec<#elem>),
        other => other.clone(),
    })
}

fn in_option(written: &Type) -> Option<&Type> {
    let Type::Path(path) = written else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    match list.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

fn take(attributes: &mut Vec<Attribute>, names: &[&str]) -> Vec<Attribute> {
    attributes.extract_if(.., |attr| names.iter().any(|name| attr.path().is_ident(name))).collect()
}

fn holds_reference(kind: &Type) -> bool {
    struct Search(bool);
    impl syn::visit::Visit<'_> for Search {
        fn visit_type_reference(&mut self, _: &syn::TypeReference) {
            self.0 = true;
        }
    }
    let mut search = Search(false);
    syn::visit::Visit::visit_type(&mut search, kind);
    search.0
}
