//! A method's return type as the macro can name it. What the type *is*, the compiler decides.

use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Lifetime, Path, PathArguments, ReturnType, Signature, Type, TypeParamBound,
    parse_quote,
};

/// The result of a method once it is awaited, and whether it must be.
pub fn awaited(signature: &Signature) -> (Type, bool) {
    let written = match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, written) => (**written).clone(),
    };
    match future_output(&written).filter(|_| signature.asyncness.is_none()) {
        Some(output) => (output.clone(), true),
        None => (written, signature.asyncness.is_some()),
    }
}

fn arguments(path: &Path) -> impl DoubleEndedIterator<Item = &GenericArgument> {
    let last = path.segments.last().map(|it| &it.arguments);
    let list =
        last.and_then(
            |it| if let PathArguments::AngleBracketed(list) = it { Some(list) } else { None },
        );
    list.into_iter().flat_map(|it| &it.args)
}

/// The `T` of a bound such as `Future<Output = T>`.
fn associated<'t>(
    bounds: impl IntoIterator<Item = &'t TypeParamBound>,
    name: &str,
) -> Option<&'t Type> {
    bounds.into_iter().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let wanted = if bound.path.segments.last()?.ident == name {
            arguments(&bound.path)
        } else {
            return None;
        };
        wanted.into_iter().find_map(|it| {
            if let GenericArgument::AssocType(it) = it { Some(&it.ty) } else { None }
        })
    })
}

/// `#[async_trait]` writes a `Pin<Box<dyn Future>>`, and people write the other two.
fn future_output(written: &Type) -> Option<&Type> {
    match written {
        Type::ImplTrait(it) => associated(&it.bounds, "Future"),
        Type::TraitObject(it) => associated(&it.bounds, "Future"),
        Type::Group(it) => future_output(&it.elem),
        Type::Path(it) => {
            let GenericArgument::Type(inner) = arguments(&it.path).next_back()? else {
                return None;
            };
            match it.path.segments.last()?.ident.to_string().as_str() {
                "BoxFuture" => Some(inner),
                "Pin" | "Box" => future_output(inner),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The same type with no lifetime of the method's, and with a named type for each `impl Stream`.
/// None if it has any other `impl`.
pub fn nameable(mut written: Type) -> Option<Type> {
    struct Rewrite {
        has_other_impl: bool,
    }
    impl VisitMut for Rewrite {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }

        fn visit_type_mut(&mut self, kind: &mut Type) {
            if let Type::ImplTrait(bounds) = kind {
                match associated(&bounds.bounds, "Stream") {
                    Some(item) => {
                        *kind = parse_quote!(::standin::__private::BoxStream<'static, #item>)
                    }
                    None => self.has_other_impl = true,
                }
            }
            visit_mut::visit_type_mut(self, kind);
        }
    }
    let mut rewrite = Rewrite { has_other_impl: false };
    rewrite.visit_type_mut(&mut written);
    (!rewrite.has_other_impl).then_some(written)
}
