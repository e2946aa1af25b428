//! `#[standin::data]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Error, Fields};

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
            quote!(#[derive(::standin::__private::serde::Serialize)] #derives)
        }
        Err(error) => error.into_compile_error(),
    };
    quote!(#attributes #item)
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
