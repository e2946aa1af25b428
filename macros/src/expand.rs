//! Writes the trait back, with the struct that knows its spec and calls its methods.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Error, ItemTrait, Meta, ReturnType, TraitItem, parse_quote};

use crate::parse::{Method, Passing};

pub fn api(mut item: ItemTrait, methods: &[Method], errors: Vec<Error>) -> TokenStream {
    let is_boxed =
        |it: &Attribute| it.path().segments.last().is_some_and(|it| it.ident == "async_trait");
    if !item.attrs.iter().any(is_boxed) {
        make_futures_send(&mut item, methods);
    }
    let maybe_unsized = methods.iter().all(|it| !it.needs_sized).then(|| quote!(+ ?Sized));
    let visibility = &item.vis;
    let name = &item.ident;
    let api = format_ident!("{name}Api");
    let about = format!("[`{name}`] as an API for scripts.");
    let doc = doc_lines(&item.attrs);
    // After an error the same items are there, but empty, so that their uses add no more errors.
    let (methods, bound) =
        if errors.is_empty() { (methods, quote!(#name)) } else { (&[][..], quote!(Send)) };
    let errors = errors.iter().map(Error::to_compile_error);
    let structs = methods.iter().enumerate().map(arguments);
    let declarations = methods.iter().enumerate().map(declaration);
    let arms = methods.iter().enumerate().map(|(index, method)| arm(index, method, name));
    quote! {
        #(#errors)*
        #item

        #[doc = #about]
        #[derive(Clone, Copy, Debug)]
        #visibility struct #api;

        const _: () = {
            use ::standin::__private as __standin;
            #[allow(unused_imports)]
            use __standin::{NoTable as _, Otherwise as _, Unwrap as _};

            #(#structs)*

            impl #api {
                /// The API's shape, which needs no implementation.
                #visibility fn spec() -> ::standin::Spec {
                    static SPEC: ::std::sync::LazyLock<::standin::Spec> = ::std::sync::LazyLock::new(|| {
                        let __declaration = __standin::Declaration::new(#doc);
                        #(#declarations)*
                        __declaration.finish()
                    });
                    SPEC.clone()
                }
            }

            impl<__Service: #bound + Send + Sync #maybe_unsized + 'static> ::standin::Api<__Service> for #api {
                fn shape(&self) -> ::standin::Spec {
                    Self::spec()
                }

                fn dispatch(
                    __service: &::std::sync::Arc<__Service>,
                    __method: &::standin::Method,
                    __arguments: __standin::Arguments,
                    __context: &::standin::CallContext,
                ) -> ::std::result::Result<__standin::Call, ::standin::ApiError> {
                    use __standin::{HasNoRules as _, HasRules as _};
                    match __method.name() {
                        #(#arms)*
                        _ => ::std::result::Result::Err(__standin::no_such_method()),
                    }
                }
            }
        };
    }
}

/// Calls move between threads, and `async fn` in a trait cannot say so. Implementations still use it.
fn make_futures_send(item: &mut ItemTrait, methods: &[Method]) {
    let mut has_async_default = false;
    for member in &mut item.items {
        let TraitItem::Fn(function) = member else { continue };
        let is_exposed = methods.iter().any(|it| it.ident == function.sig.ident);
        if !is_exposed || function.sig.asyncness.take().is_none() {
            continue;
        }
        let output = match &function.sig.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, output) => quote!(#output),
        };
        function.sig.output = parse_quote!(-> impl ::std::future::Future<Output = #output> + Send);
        if let Some(body) = &mut function.default {
            *body = parse_quote!({ async move #body });
            function.attrs.push(parse_quote!(#[allow(clippy::manual_async_fn)]));
            has_async_default = true;
        }
    }
    if has_async_default {
        item.supertraits.push(parse_quote!(Sync));
    }
}

pub fn docs(attributes: &[Attribute]) -> Vec<&syn::Expr> {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
        _ => None,
    });
    lines.collect()
}

fn doc_lines(attributes: &[Attribute]) -> TokenStream {
    let lines = docs(attributes);
    quote!(&[#(#lines),*])
}

/// Errors point at the type, and names are still our own, even if the type came through a `macro_rules!`.
fn located_at(written: &syn::Type) -> Span {
    Span::call_site().located_at(written.span())
}

/// Statements that take the return type apart, as `source/returned.rs` in the library explains.
fn classify(returned: &syn::Type) -> TokenStream {
    quote_spanned! {located_at(returned)=>
        let __outcome = __standin::Returned::<#returned>::default().outcome();
        let __codes = __outcome.error().codes();
        let __shape = __outcome.value().stream().table();
        let __item = __shape.item().outcome();
        let __item_codes = __item.error().codes();
    }
}

fn arguments((index, method): (usize, &Method)) -> TokenStream {
    let name = format_ident!("__Arguments{index}");
    let conditions = &method.conditions;
    let derives = crate::data::derives(true);
    let fields = method.params.iter().map(|param| {
        let attributes = &param.attributes;
        let ident = &param.ident;
        let owned = &param.owned;
        quote!(#(#attributes)* #ident: #owned)
    });
    let checks =
        method.params.iter().map(|it| crate::data::expect_described(&it.owned, &it.attributes));
    quote! {
        #(#conditions)*
        const _: () = { #(#checks)* };
        #(#conditions)*
        #derives
        #[serde(rename_all = "camelCase")]
        struct #name { #(#fields),* }
    }
}

fn declaration((index, method): (usize, &Method)) -> TokenStream {
    let Method { name, conditions, returned, is_async, mark, .. } = method;
    let arguments = format_ident!("__Arguments{index}");
    let doc = doc_lines(&method.docs);
    let effect = &mark.effect;
    let undo = method.undo.as_ref().map(|call| quote!(.undo(#call)));
    let timeout = mark.timeout_ms.map_or(quote!(None), |ms| quote!(Some(#ms)));
    let classify = classify(returned);
    let one_value = (effect != "Read")
        .then(|| quote_spanned!(located_at(returned)=> __standin::expect_one_value(__shape);));
    quote_spanned! {located_at(returned)=>
        #(#conditions)*
        let __declaration = {
            #classify
            #one_value
            __declaration
                .method::<#arguments>(#name, #doc, ::standin::Effect::#effect, #is_async, #timeout)
                .gives(__item.value(), __shape.rows())
                .throws(__codes.list())
                .throws(__item_codes.list())
                #undo
        };
    }
}

fn arm(index: usize, method: &Method, api: &syn::Ident) -> TokenStream {
    let Method { ident, name, conditions, .. } = method;
    let arguments = format_ident!("__Arguments{index}");
    // An `Option` has no rules of its own to find, so look inside it.
    let rules = method.params.iter().map(|param| {
        let name = &param.ident;
        let value = if param.optional {
            quote!(__arguments.#name.as_ref())
        } else {
            quote!(Some(&__arguments.#name))
        };
        quote! {
            if let Some(__value) = #value {
                (&__standin::Argument(__value)).enforce(stringify!(#name))?;
            }
        }
    });
    let passed = method.params.iter().map(|param| {
        let name = &param.ident;
        match param.passing {
            Passing::Owned => quote!(__arguments.#name),
            Passing::Borrowed => quote!(&__arguments.#name),
            // A `match` lets the `&String` become a `&str`, as `map` would not.
            Passing::BorrowedInOption => {
                quote!(match &__arguments.#name { Some(it) => Some(it), None => None })
            }
        }
    });
    let mut passed: Vec<TokenStream> = passed.collect();
    let mut own_context = None;
    if let Some(position) = method.context {
        passed.insert(position, quote!(&__context));
        own_context = Some(quote!(let __context = __context.clone();));
    }
    let wait = method.is_async.then(|| quote!(.await));
    let classify = classify(&method.returned);
    let called = quote!(<__Service as #api>::#ident(&__service, #(#passed),*) #wait);
    let work = quote_spanned! {located_at(&method.returned)=>
        async move {
            let __given = __writer.give((__outcome, __codes).value_of(#called)?, (__item, __item_codes));
            __given.await
        }
    };
    quote! {
        #(#conditions)*
        #name => {
            #classify
            let mut __arguments = __arguments;
            let (__writer, __reader) = __shape.open(__method, &mut __arguments)?;
            let __arguments: #arguments = __standin::read_arguments(__arguments)?;
            #(#rules)*
            let __service = ::std::sync::Arc::clone(__service);
            #own_context
            ::std::result::Result::Ok(__reader.call(#work))
        }
    }
}
