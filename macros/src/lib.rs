//! The attribute macros of `standin`. Use them through that crate.

mod data;
mod error_codes;
mod expand;
mod parse;
mod returns;

use proc_macro::TokenStream;

/// Declares a trait as an API that scripts can call.
///
/// The trait stays, and a unit struct with `Api` after its name is added. It has the `Spec`, and
/// `Live::new` and `Mock::new` take it beside an implementation.
///
/// - Each method takes `&self` and is marked `#[read]`, `#[write]` or `#[write(approval)]`.
///   `timeout = "5s"` (or `"250ms"`) inside the mark limits one call of an async method.
/// - A `fn` is synchronous in a script, and an `async fn` returns a promise.
/// - An argument may carry `#[validate(…)]`, `#[serde(…)]`, `#[schemars(…)]` and a doc comment.
/// - An argument `#[context] context: &CallContext` says who calls. Scripts do not see it.
/// - A method returns a value, or a `Result` under any name, whose error has `ErrorCodes` or converts into `ApiError`.
/// - A read may return a `Table`, or a stream of values or of `Result`s.
/// - `#[skip]` keeps a method, a constant or a type from scripts, and leaves it as it is.
/// - `#[async_trait]` may stand above this attribute or below it.
#[proc_macro_attribute]
pub fn api(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = match syn::parse::<syn::ItemTrait>(item.clone()) {
        Ok(item) => item,
        Err(error) => {
            let message = "#[standin::api] goes on a trait; for a data type, use #[standin::data]";
            let error = syn::Error::new(error.span(), message).into_compile_error();
            return [error.into(), item].into_iter().collect();
        }
    };
    let (methods, errors) = parse::methods(options.into(), &mut item);
    expand::api(item, &methods, errors).into()
}

/// Gives an error enum's variants codes that scripts can tell apart. The trait of this name has the details.
#[proc_macro_derive(ErrorCodes, attributes(code))]
pub fn error_codes(item: TokenStream) -> TokenStream {
    let item = syn::parse_macro_input!(item as syn::DeriveInput);
    error_codes::expand(&item).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct or enum fit to be an argument or a result.
///
/// It derives `Serialize`, `Deserialize`, `JsonSchema` and, for a struct with named fields,
/// `Validate`, so that your crate needs none of them as a dependency. Their attributes
/// (`#[serde(…)]`, `#[schemars(…)]`, `#[validate(…)]`) go below it.
#[proc_macro_attribute]
pub fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    data::expand(options.into(), item.into()).into()
}
