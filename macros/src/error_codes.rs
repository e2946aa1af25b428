//! `#[derive(standin::ErrorCodes)]`.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{
    Data, DeriveInput, Error, Expr, ExprLit, Field, Ident, Lit, Meta, Result, Token, Variant,
};

/// The `ErrorCode` of a variant, if it is marked.
fn code(variant: &Variant) -> Result<Option<TokenStream>> {
    let Some(mark) = variant.attrs.iter().find(|it| it.path().is_ident("code")) else {
        return Ok(None);
    };
    let options = match &mark.meta {
        Meta::Path(_) => Punctuated::new(),
        _ => mark.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?,
    };
    let mut code = variant.ident.unraw().to_string().to_snake_case();
    let mut outcome = None;
    for option in options {
        match option {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => code = text.value(),
            Expr::Path(name) if name.path.is_ident("unknown_outcome") => {
                outcome = Some(quote!(.unknown_outcome()))
            }
            other => {
                let message = "#[code] takes a text such as \"not_found\", `unknown_outcome`, or both; or else `transparent`";
                return Err(Error::new_spanned(other, message));
            }
        }
    }
    let doc = crate::expand::docs(&variant.attrs);
    Ok(Some(quote!(::standin::ErrorCode::new(#code, ::std::concat!(#(#doc, " "),*)) #outcome)))
}

/// The field that speaks for a variant marked `#[code(transparent)]`.
fn transparent_field(variant: &Variant) -> Result<Option<&Field>> {
    let marks = variant.attrs.iter().filter(|it| it.path().is_ident("code"));
    let is_marked =
        marks.filter_map(|it| it.parse_args::<Ident>().ok()).any(|it| it == "transparent");
    if is_marked && variant.fields.len() != 1 {
        return Err(Error::new_spanned(&variant.ident, "a transparent variant has one field"));
    }
    Ok(variant.fields.iter().next().filter(|_| is_marked))
}

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = &item.data else {
        let message = "derive ErrorCodes on an enum; for any other type, implement it by hand";
        return Err(Error::new_spanned(&item.ident, message));
    };
    let mut codes = Vec::new();
    let mut arms = Vec::new();
    for variant in &data.variants {
        let name = &variant.ident;
        if let Some(field) = transparent_field(variant)? {
            let (member, inner) = (variant.fields.members().next(), &field.ty);
            arms.push(quote!(Self::#name { #member: inner } => ::standin::ErrorCodes::into_api_error(inner),));
            codes.push(quote!(<#inner as ::standin::ErrorCodes>::codes()));
            continue;
        }
        let Some(code) = code(variant)? else { continue };
        arms.push(
            quote!(Self::#name { .. } => #code.error(::std::string::ToString::to_string(&self)),),
        );
        codes.push(quote!(::std::vec![#code]));
    }
    if codes.is_empty() {
        return Err(Error::new_spanned(
            &item.ident,
            "mark each variant that scripts may see #[code]",
        ));
    }
    // As with `?`: the host gets the whole chain of causes, and the script none of it.
    let others =
        (codes.len() < data.variants.len()).then(|| quote!(_ => ::std::convert::From::from(self),));
    let name = &item.ident;
    let (generics, arguments, conditions) = item.generics.split_for_impl();
    Ok(quote! {
        impl #generics ::standin::ErrorCodes for #name #arguments #conditions {
            fn codes() -> ::std::vec::Vec<::standin::ErrorCode> {
                [#(#codes),*].concat()
            }

            fn into_api_error(self) -> ::standin::ApiError {
                match self {
                    #(#arms)*
                    #others
                }
            }
        }
    })
}
