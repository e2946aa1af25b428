//! `#[standin::data]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DataStruct, DeriveInput, Error, Field, Fields, Type};

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let parsed = match syn::parse2::<DeriveInput>(item.clone()) {
        Ok(_) if !options.is_empty() => {
            Err(Error::new_spanned(options, "#[standin::data] takes no options; remove them"))
        }
        Ok(parsed) => Ok(parsed),
        Err(error) => Err(Error::new(
            error.span(),
            "#[standin::data] goes on a struct or an enum; for a trait, use #[standin::api]",
        )),
    };
    let attributes = match parsed {
        Ok(parsed) => {
            let named =
                matches!(parsed.data, Data::Struct(DataStruct { fields: Fields::Named(_), .. }));
            let derives = derives(named);
            let checks = field_checks(&parsed);
            quote!(#checks #[derive(::standin::__private::serde::Serialize)] #derives)
        }
        Err(error) => error.into_compile_error(),
    };
    quote!(#attributes #item)
}

/// Whether any of these may change which types need a schema.
fn may_replace_types(attributes: &[Attribute]) -> bool {
    attributes.iter().filter(|it| !it.path().is_ident("doc")).any(|it| {
        let text = it.to_token_stream().to_string();
        ["with", "skip", "from", "into", "cfg"].iter().any(|word| text.contains(word))
    })
}

/// Fails with our advice for a type that has no schema. The derive's own error gives none.
pub fn expect_described(kind: &Type, attributes: &[Attribute]) -> Option<TokenStream> {
    let is_checked =
        !may_replace_types(attributes) && !kind.to_token_stream().to_string().contains("Self");
    is_checked.then(|| quote_spanned!(kind.span()=> const _: () = ::standin::__private::expect_described::<#kind>();))
}

fn field_checks(item: &DeriveInput) -> TokenStream {
    let fields: Vec<&Field> = match &item.data {
        _ if !item.generics.params.is_empty() || may_replace_types(&item.attrs) => Vec::new(),
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data
            .variants
            .iter()
            .filter(|it| !may_replace_types(&it.attrs))
            .flat_map(|it| &it.fields)
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    fields.into_iter().filter_map(|field| expect_described(&field.ty, &field.attrs)).collect()
}

/// What a type needs to be read from a script.
pub fn derives(validate: bool) -> TokenStream {
    let validate = validate.then(|| {
        quote! {
            #[derive(::standin::__private::validator::Validate)]
            #[validate(crate = "::standin::__private::validator")]
        }
    });
    quote! {
        #[derive(::standin::__private::serde::Deserialize, ::standin::__private::schemars::JsonSchema)]
        #[serde(crate = "::standin::__private::serde")]
        #[schemars(crate = "::standin::__private::schemars")]
        #validate
    }
}
