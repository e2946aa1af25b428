//! Statements.

use swc_core::common::Spanned;
use swc_core::ecma::ast::*;

use super::Checker;
use super::annotation::Definition;
use super::narrowing::leaves;
use super::pattern::{binding_of, each_name};
use super::types::{Firmness, Object, Type};
use super::variable::Binding;
use super::writes::{as_call, as_member, bare};

impl<'a> Checker<'a> {
    pub fn block(&mut self, statements: impl Iterator<Item = &'a Stmt> + Clone) {
        let declarations = statements.clone().filter_map(Stmt::as_decl);
        declarations.clone().for_each(|declaration| self.hoist(declaration));
        let narrowed = self.narrowed.len();
        for statement in statements {
            self.statement(statement);
            if let Stmt::If(IfStmt { test, cons, alt: None, .. }) = statement
                && leaves(cons)
            {
                self.assume(test, false);
            }
        }
        self.narrowed.truncate(narrowed);
        // Last, so that they see the types of all the block's variables.
        for function in declarations.filter_map(Decl::as_fn_decl) {
            self.hoisted_function(&function.ident.to_id());
        }
    }

    fn hoist(&mut self, declaration: &'a Decl) {
        let type_name = match declaration {
            Decl::Var(variables) => return self.reserve_all(variables),
            Decl::Fn(function) => {
                if function.function.body.is_some()
                    && let Some(variable) = self.reserve(&function.ident, Binding::Var)
                {
                    variable.function = Some(function);
                }
                return;
            }
            Decl::Class(class) => {
                self.reserve(&class.ident, Binding::Let);
                &class.ident
            }
            Decl::TsInterface(interface) => &interface.id,
            Decl::TsTypeAlias(alias) => &alias.id,
            Decl::TsEnum(choices) => &choices.id,
            Decl::Using(_) | Decl::TsModule(_) => return,
        };
        let known =
            self.definitions.entry(type_name.to_id()).or_insert(Definition::Unread(Vec::new()));
        if let Definition::Unread(declarations) = known {
            declarations.push(declaration);
        }
    }

    fn reserve_all(&mut self, variables: &VarDecl) {
        let binding = binding_of(variables);
        for declarator in variables.decls.iter().filter(|_| binding != Binding::Var) {
            each_name(&declarator.name, &mut |name| _ = self.reserve(name, binding));
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        self.fuel = self.fuel.max(super::RATION);
        match statement {
            Stmt::Block(block) => self.block(block.stmts.iter()),
            Stmt::Decl(declaration) => self.declaration(declaration),
            Stmt::Expr(ExprStmt { expr, .. }) => {
                let value = self.expression(expr);
                self.floating(&value, expr);
            }
            Stmt::Return(node) => self.returned(node.arg.as_deref()),
            Stmt::Throw(node) => {
                self.frames.iter_mut().for_each(|frame| frame.throws = true);
                self.expression(&node.arg);
            }
            Stmt::If(node) => {
                self.condition(&node.test);
                self.assuming(&node.test, true, |this| this.statement(&node.cons));
                if let Some(other) = &node.alt {
                    self.assuming(&node.test, false, |this| this.statement(other));
                }
            }
            Stmt::While(WhileStmt { test, body, .. }) => {
                self.condition(test);
                self.statement(body);
            }
            Stmt::DoWhile(DoWhileStmt { test, body, .. }) => {
                self.statement(body);
                self.condition(test);
            }
            Stmt::For(node) => {
                match &node.init {
                    Some(VarDeclOrExpr::VarDecl(variables)) => self.variables_of(variables),
                    Some(VarDeclOrExpr::Expr(first)) => _ = self.expression(first),
                    None => {}
                }
                node.test.iter().for_each(|test| _ = self.condition(test));
                self.statement(&node.body);
                node.update.iter().for_each(|update| _ = self.expression(update));
            }
            Stmt::ForIn(node) => {
                let owner = self.expression(&node.right);
                self.expect_value(&owner, &node.right);
                self.note_taken_whole(&owner);
                self.loop_over(&node.left, &Type::String, &node.body);
            }
            Stmt::ForOf(node) => {
                let list = self.expression(&node.right);
                self.maybe_null(&list, &node.right);
                let element = self.iterate(&list, node.right.span(), node.is_await);
                self.loop_over(&node.left, &element, &node.body);
            }
            Stmt::Switch(node) => {
                let subject = self.expression(&node.discriminant);
                self.note_test(&node.discriminant);
                for test in node.cases.iter().filter_map(|case| case.test.as_deref()) {
                    let value = self.expression(test);
                    self.equality((&node.discriminant, &subject), (test, &value), op!("==="));
                }
                self.cases(node);
            }
            Stmt::Try(node) => {
                self.block(node.block.stmts.iter());
                if let Some(handler) = &node.handler {
                    handler
                        .param
                        .iter()
                        .for_each(|error| self.pattern(error, &Type::Any, Some(Binding::Var)));
                    self.block(handler.body.stmts.iter());
                }
                node.finalizer.iter().for_each(|last| self.block(last.stmts.iter()));
            }
            Stmt::Labeled(LabeledStmt { body, .. }) | Stmt::With(WithStmt { body, .. }) => {
                self.statement(body)
            }
            Stmt::Empty(_) | Stmt::Debugger(_) | Stmt::Break(_) | Stmt::Continue(_) => {}
        }
    }

    /// The cases share one scope. One that no other falls into knows what the subject is.
    fn cases(&mut self, node: &'a SwitchStmt) {
        let declarations = node.cases.iter().flat_map(|case| &case.cons).filter_map(Stmt::as_decl);
        declarations.clone().for_each(|declaration| self.hoist(declaration));
        let mut is_fallen_into = false;
        for case in &node.cases {
            let narrowed = self.narrowed.len();
            if let Some(test) = case.test.as_ref().filter(|_| !is_fallen_into) {
                self.assume_equal(&node.discriminant, test, true);
            }
            case.cons.iter().for_each(|statement| self.statement(statement));
            self.narrowed.truncate(narrowed);
            is_fallen_into = !case.cons.last().is_some_and(leaves);
        }
        for function in declarations.filter_map(Decl::as_fn_decl) {
            self.hoisted_function(&function.ident.to_id());
        }
    }

    fn loop_over(&mut self, head: &'a ForHead, element: &Type, body: &'a Stmt) {
        let (declarators, binding) = match head {
            ForHead::VarDecl(variables) => (&variables.decls[..], binding_of(variables)),
            ForHead::UsingDecl(using) => (&using.decls[..], Binding::Const),
            ForHead::Pat(pattern) => {
                self.pattern(pattern, element, None);
                (&[][..], Binding::Var)
            }
        };
        declarators
            .iter()
            .for_each(|declarator| self.pattern(&declarator.name, element, Some(binding)));
        self.statement(body);
    }

    fn variables_of(&mut self, variables: &'a VarDecl) {
        variables
            .decls
            .iter()
            .for_each(|declarator| self.declarator(declarator, binding_of(variables)));
    }

    fn declaration(&mut self, declaration: &'a Decl) {
        match declaration {
            Decl::Var(variables) => self.variables_of(variables),
            Decl::Using(using) => {
                using.decls.iter().for_each(|it| self.declarator(it, Binding::Const))
            }
            Decl::Class(class) => _ = self.class(&class.class, Some(&class.ident)),
            Decl::TsEnum(choices) => self.enumeration(choices),
            Decl::TsModule(namespace) => {
                if let Some(TsNamespaceBody::TsModuleBlock(body)) = &namespace.body {
                    for item in &body.body {
                        match item {
                            ModuleItem::Stmt(statement) => self.statement(statement),
                            ModuleItem::ModuleDecl(ModuleDecl::ExportDecl(it)) => {
                                self.declaration(&it.decl)
                            }
                            ModuleItem::ModuleDecl(_) => {}
                        }
                    }
                }
            }
            Decl::Fn(_) | Decl::TsInterface(_) | Decl::TsTypeAlias(_) => {}
        }
    }

    fn enumeration(&mut self, choices: &'a TsEnumDecl) {
        let mut object = Object { name: Some(choices.id.sym.clone()), ..Object::default() };
        for member in &choices.members {
            let name = match &member.id {
                TsEnumMemberId::Ident(name) => name.sym.clone(),
                TsEnumMemberId::Str(text) => text.value.to_atom_lossy().into_owned(),
            };
            let value = match member.init.as_deref() {
                Some(Expr::Lit(Lit::Str(text))) => {
                    Type::text(text.value.to_atom_lossy().into_owned(), Firmness::Seen)
                }
                _ => Type::Number,
            };
            object.fields.insert(name, value.into());
        }
        let values = Type::union(object.fields.values().map(|field| field.value.clone()));
        self.definitions.insert(choices.id.to_id(), Definition::Read(Vec::new(), values));
        self.declare(&choices.id, Binding::Var, object.into(), false);
    }

    /// Warns of a call whose promise is thrown away.
    fn floating(&mut self, value: &Type, expression: &Expr) {
        let Some((callee, _)) = as_call(expression) else { return };
        let advice = match value {
            _ if value.is_promise() => "write `await` before it",
            Type::Array(each)
                if each.is_promise()
                    && as_member(callee).is_some_and(|it| it.prop.is_ident_with("map")) =>
            {
                "wrap it in `await Promise.all(…)`"
            }
            _ => return,
        };
        let line = bare(expression).span();
        self.warn(
            line,
            format!("nothing waits for {}; {advice}", super::messages::describe(expression)),
        );
    }
}
