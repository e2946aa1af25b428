//! The built-ins, each read once from its declaration.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use swc_core::common::SyntaxContext;
use swc_core::ecma::ast::Decl;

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

/// A declaration, which is read at its first use. Reading all takes longer than checking a script.
struct Declared<T> {
    text: &'static str,
    read: OnceLock<Option<T>>,
}

#[derive(Default)]
pub(super) struct Library {
    interfaces: FxHashMap<&'static str, Declared<Interface>>,
    globals: FxHashMap<&'static str, Declared<Type>>,
    /// Set in the empty one with which its own declarations are read.
    pub unfinished: bool,
}

#[derive(Default)]
pub(super) struct Interface {
    pub generics: Vec<Arc<Parameter>>,
    pub body: Arc<Object>,
}

/// Each declaration at the top level of a file, with its name. One starts at a line that starts with a letter, and declares one name.
fn declarations<T>(
    file: &'static str,
    keyword: &'static str,
) -> impl Iterator<Item = (&'static str, Declared<T>)> {
    let line_starts = file.match_indices('\n').map(|(at, _)| at + 1);
    let starts = line_starts.filter(|at| file[*at..].starts_with(char::is_alphabetic));
    let ends = starts.clone().skip(1).chain([file.len()]);
    starts.zip(ends).filter_map(move |(start, end)| {
        let text = &file[start..end];
        let name = text.strip_prefix(keyword)?.split([' ', ':', '<']).next()?;
        Some((name, Declared { text, read: OnceLock::new() }))
    })
}

impl<T> Declared<T> {
    fn get(&self, read: impl FnOnce(&mut Checker, &Decl) -> Option<T>) -> Option<&T> {
        let parse_and_read = || {
            let module = parse_declarations(self.text)?;
            let spec = Spec::default();
            let empty = Library { unfinished: true, ..Library::default() };
            let mut reader = Checker::new(&spec, &empty, SyntaxContext::empty());
            read(&mut reader, module.body.first()?.as_stmt()?.as_decl()?)
        };
        self.read.get_or_init(parse_and_read).as_ref()
    }
}

impl Library {
    pub fn get() -> &'static Self {
        static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
            let files = || [LANGUAGE, SANDBOX].into_iter();
            Library {
                interfaces: files().flat_map(|it| declarations(it, "interface ")).collect(),
                globals: files().flat_map(|it| declarations(it, "declare const ")).collect(),
                unfinished: false,
            }
        });
        &LIBRARY
    }

    pub fn interface(&self, name: &str) -> Option<&Interface> {
        self.interfaces.get(name)?.get(|reader, declared| {
            let interface = declared.as_ts_interface()?;
            let generics = reader.generics(interface.type_params.as_deref());
            let mut body = reader.members(&interface.body.body);
            // A base passes on its type parameters unchanged.
            for base in interface.extends.iter().filter_map(|base| base.expr.as_ident()) {
                let Some(base) = self.interface(&base.sym) else { continue };
                let given = generics.iter().map(|own| Type::Parameter(own.clone()));
                let bindings: Vec<_> = base.generics.iter().cloned().zip(given).collect();
                for (name, field) in &base.body.fields {
                    let value = reader.substitute(&field.value, &bindings);
                    body.fields.entry(name.clone()).or_insert_with(|| value.into());
                }
            }
            Some(Interface { generics, body: body.into() })
        })
    }

    pub fn global(&self, name: &str) -> Option<&Type> {
        self.globals.get(name)?.get(|reader, declared| {
            let variable = declared.as_var()?.decls.first()?.name.as_ident()?;
            let mut value = reader.annotated(variable.type_ann.as_deref()).unwrap_or_default();
            // A global that is declared by an interface can be called only as an object.
            if let Type::Named(class, ..) = &value
                && let Some(interface) =
                    self.interface(class).filter(|it| !it.body.constructs.is_empty())
            {
                value = Type::Object(interface.body.clone());
            }
            if let Type::Object(object) = &mut value {
                Arc::make_mut(object).name = Some(variable.sym.clone());
            }
            Some(value)
        })
    }

    pub fn global_names(&self) -> impl Iterator<Item = &str> {
        self.globals.keys().copied()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_declaration_is_found_and_can_be_read_by_itself() {
        let library = Library::get();
        let modules = [LANGUAGE, SANDBOX].map(|file| parse_declarations(file).unwrap());
        for declared in
            modules.iter().flat_map(|it| &it.body).map(|it| it.as_stmt().unwrap().as_decl())
        {
            match declared {
                Some(Decl::TsInterface(it)) => {
                    assert!(library.interface(&it.id.sym).is_some(), "{}", it.id)
                }
                Some(Decl::Var(variables)) => {
                    for name in variables.decls.iter().map(|it| it.name.as_ident().unwrap()) {
                        assert!(library.global(&name.sym).is_some(), "{}", name.id);
                    }
                }
                _ => {}
            }
        }
    }
}
