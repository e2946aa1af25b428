//! The built-ins, read once from their declarations.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use swc_core::common::SyntaxContext;
use swc_core::ecma::ast::{Decl, ModuleItem, Stmt};
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::types::{Author, Object, Origin, Parameter, Type};
use crate::Spec;
use crate::script::parse_declarations;

/// The language's own, in a dialect that only this checker reads.
const LANGUAGE: &str = include_str!("language.d.ts");
/// What the sandbox adds.
pub(super) const SANDBOX: &str =
    concat!(include_str!("sandbox.d.ts"), "\n", include_str!("decimal.d.ts"));
/// The part of that which an editor's own libraries lack.
pub const DECIMAL: &str = include_str!("decimal.d.ts");

#[derive(Default)]
pub(super) struct Library {
    pub interfaces: FxHashMap<Atom, Interface>,
    pub globals: FxHashMap<Atom, Type>,
    /// Set while its own declarations are being read.
    pub unfinished: bool,
}

#[derive(Default)]
pub(super) struct Interface {
    pub generics: Vec<Arc<Parameter>>,
    pub body: Arc<Object>,
}

impl Library {
    pub fn get() -> &'static Self {
        static LIBRARY: LazyLock<Library> = LazyLock::new(Library::read);
        &LIBRARY
    }

    fn read() -> Self {
        let modules: Vec<_> =
            [LANGUAGE, SANDBOX].into_iter().filter_map(parse_declarations).collect();
        let spec = Spec::default();
        let empty = Self { unfinished: true, ..Self::default() };
        let mut reader = Checker::new(&spec, &empty, SyntaxContext::empty());
        let mut library = Self::default();
        for item in modules.iter().flat_map(|module| &module.body) {
            match item {
                ModuleItem::Stmt(Stmt::Decl(Decl::TsInterface(interface))) => {
                    let generics = reader.generics(interface.type_params.as_deref());
                    let mut body = reader.members(&interface.body.body);
                    // A base is declared first, and passes on its type parameters unchanged.
                    for base in interface.extends.iter().filter_map(|base| base.expr.as_ident()) {
                        let Some(base) = library.interfaces.get(&base.sym) else { continue };
                        let given = generics.iter().map(|own| Type::Parameter(own.clone()));
                        let bindings: Vec<_> = base.generics.iter().cloned().zip(given).collect();
                        for (name, field) in &base.body.fields {
                            let value = reader.substitute(&field.value, &bindings);
                            body.fields.entry(name.clone()).or_insert_with(|| value.into());
                        }
                    }
                    library.interfaces.insert(
                        interface.id.sym.clone(),
                        Interface { generics, body: body.into() },
                    );
                }
                ModuleItem::Stmt(Stmt::Decl(Decl::Var(variables))) => {
                    for name in
                        variables.decls.iter().filter_map(|declared| declared.name.as_ident())
                    {
                        let mut value =
                            reader.annotated(name.type_ann.as_deref()).unwrap_or_default();
                        // A global that is declared by an interface can be called only as an object.
                        if let Type::Named(class, ..) = &value
                            && let Some(interface) = library
                                .interfaces
                                .get(class)
                                .filter(|it| !it.body.constructs.is_empty())
                        {
                            value = Type::Object(interface.body.clone());
                        }
                        if let Type::Object(object) = &mut value {
                            Arc::make_mut(object).name = Some(name.sym.clone());
                        }
                        library.globals.insert(name.sym.clone(), value);
                    }
                }
                _ => {}
            }
        }
        library
    }
}

impl Checker<'_> {
    /// Who declares the types that are being read.
    pub fn declarer(&self) -> (Origin, Author) {
        match self.library.unfinished {
            true => (Origin::Library, Author::Library),
            false => (Origin::Declared, Author::Script),
        }
    }
}
