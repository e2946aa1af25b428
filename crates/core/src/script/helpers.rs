//! TypeScript that the host gives, made ready to be defined before a script runs.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;

use super::parse::{read, syntax_problem};
use super::{Problem, depth, parse, strip, with_parser};
use crate::spec::Helpers;
use crate::{Error, ErrorKind, Limits, Result};

/// Runs the parser on a stack that is large enough for `code`.
fn parsing<T: Send>(
    what: &str,
    code: &str,
    work: impl FnOnce() -> Result<T, Problem> + Send,
) -> Result<T> {
    let refuse =
        |why: &dyn std::fmt::Display| Error::new(ErrorKind::Config, format!("{what}: {why}"));
    let limits = Limits::default();
    if code.len() > limits.script_size || depth::deep_text(code, limits.script_depth).is_some() {
        return Err(refuse(&"it is longer than 512 KB, or nests more than 500 deep"));
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(depth::stack_needed(code) + (8 << 20));
        let done = thread
            .spawn_scoped(scope, || with_parser(work))
            .map_err(|error| refuse(&error))?
            .join();
        done.map_err(|_| refuse(&"the parser failed"))?
            .map_err(|problem| refuse(&problem.locate(code)))
    })
}

fn javascript(code: &str, has_input: bool) -> Result<String, Problem> {
    let mut parsed = parse(code, has_input, &Limits::default())?;
    if let Some(problem) = parsed.problems.pop() {
        return Err(problem);
    }
    let unprintable = || {
        Problem::of(
            &crate::Error::new(crate::ErrorKind::Limit, "it cannot be turned into JavaScript"),
            0,
        )
    };
    Ok(strip(parsed).ok_or_else(unprintable)?.javascript)
}

/// A function that takes the input, and runs the script on it.
pub fn compile_function(name: &str, code: &str, has_input: bool) -> Result<String> {
    let script = parsing(&format!("the function {name}"), code, || javascript(code, has_input))?;
    Ok(format!("((input) => {script}((thrown) => thrown))"))
}

/// What `code` exports becomes global; if it exports nothing, all that it declares.
pub fn compile_helpers(code: &str) -> Result<Helpers> {
    parsing("the helpers", code, || {
        let module = read(code, Default::default()).map_err(syntax_problem)?;
        let exports = module
            .body
            .iter()
            .any(|item| item.as_module_decl().is_some_and(ModuleDecl::is_export_decl));
        let mut names = Vec::new();
        let mut declarations = String::new();
        let mut end = 0;
        for item in &module.body {
            let before = code.get(end..range(item.span()).start).unwrap_or_default().trim();
            end = range(item.span()).end;
            let (declared, offered) = match item {
                ModuleItem::ModuleDecl(ModuleDecl::ExportDecl(export)) => (&export.decl, true),
                ModuleItem::Stmt(Stmt::Decl(declared)) => (declared, !exports),
                _ => continue,
            };
            let doc = before
                .rfind("/**")
                .filter(|_| before.ends_with("*/"))
                .map(|at| format!("{}\n", &before[at..]));
            let doc = doc.unwrap_or_default();
            if matches!(declared, Decl::TsInterface(_) | Decl::TsTypeAlias(_)) {
                declarations += &format!("{doc}{}\n", &code[range(declared.span())]);
            }
            for (name, kind) in values(code, declared).into_iter().filter(|_| offered) {
                declarations += &format!("{doc}declare const {name}: {kind};\n");
                names.push(name);
            }
        }
        let script = javascript(
            &format!("{code}\n;Object.assign(globalThis, {{ {} }});", names.join(", ")),
            false,
        )?;
        Ok(Helpers {
            names,
            declarations,
            javascript: format!("(() => {script}((thrown) => thrown))"),
        })
    })
}

fn range(span: Span) -> std::ops::Range<usize> {
    (span.lo.0 as usize).saturating_sub(1)..(span.hi.0 as usize).saturating_sub(1)
}

/// The names of a declaration, each with its type as far as that is written.
fn values(code: &str, declared: &Decl) -> Vec<(String, String)> {
    let written = |annotation: &TsTypeAnn| code[range(annotation.type_ann.span())].to_owned();
    let callable = |generics: Option<&TsTypeParamDecl>,
                    params: Vec<&Pat>,
                    result: Option<&TsTypeAnn>,
                    is_async: bool| {
        let param = |(index, pattern): (usize, &Pat)| {
            let bare = pattern.as_assign().map_or(pattern, |it| &it.left);
            let (name, annotation) = match bare {
                Pat::Ident(it) => (it.sym.to_string(), &it.type_ann),
                Pat::Rest(it) => ("...rest".into(), &it.type_ann),
                Pat::Array(ArrayPat { type_ann, .. }) | Pat::Object(ObjectPat { type_ann, .. }) => {
                    (format!("argument{index}"), type_ann)
                }
                _ => (format!("argument{index}"), &None),
            };
            let optional = pattern.is_assign() || bare.as_ident().is_some_and(|it| it.optional);
            format!(
                "{name}{}: {}",
                if optional { "?" } else { "" },
                annotation.as_deref().map_or("any".into(), written)
            )
        };
        let params: Vec<String> = params.into_iter().enumerate().map(param).collect();
        let result = result.map_or(if is_async { "Promise<any>" } else { "any" }.into(), written);
        format!(
            "{}({}) => {result}",
            generics.map_or("", |it| &code[range(it.span)]),
            params.join(", ")
        )
    };
    let variable = |variable: &VarDeclarator| {
        let name = variable.name.as_ident()?;
        let kind = match (name.type_ann.as_deref(), variable.init.as_deref()) {
            (Some(annotation), _) => written(annotation),
            (_, Some(Expr::Arrow(it))) => callable(
                it.type_params.as_deref(),
                it.params.iter().collect(),
                it.return_type.as_deref(),
                it.is_async,
            ),
            (_, Some(Expr::Lit(Lit::Num(_)))) => "number".into(),
            (_, Some(Expr::Lit(Lit::Str(_)))) => "string".into(),
            _ => "any".into(),
        };
        Some((name.sym.to_string(), kind))
    };
    match declared {
        Decl::Fn(FnDecl { ident, function: it, .. }) if it.body.is_some() => {
            let params = it.params.iter().map(|param| &param.pat).collect();
            let promises = it.is_async && !it.is_generator;
            vec![(
                ident.sym.to_string(),
                callable(it.type_params.as_deref(), params, it.return_type.as_deref(), promises),
            )]
        }
        Decl::Var(variables) => variables.decls.iter().filter_map(variable).collect(),
        Decl::Class(ClassDecl { ident, .. }) => vec![(ident.sym.to_string(), "any".into())],
        Decl::TsEnum(declared) => vec![(declared.id.sym.to_string(), "any".into())],
        _ => Vec::new(),
    }
}
