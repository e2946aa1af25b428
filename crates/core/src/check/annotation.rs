//! Types as a script or the library writes them.

use std::sync::Arc;

use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::types::{Field, Firmness, Home, Literal, Object, Operator, Parameter, Signature, Type};

/// What a type's name stands for.
#[derive(Clone)]
pub(super) enum Definition<'a> {
    /// Read at its first use, since `typeof` needs the variables above it. Interfaces merge.
    Unread(Vec<&'a Decl>),
    Read(Vec<Arc<Parameter>>, Type),
    Parameter(Arc<Parameter>),
}

/// The field that a key names, if that is known. A well-known symbol is `@@` and its name.
pub(super) fn key_name(key: &Expr, computed: bool) -> Option<Atom> {
    match key {
        Expr::Ident(name) if !computed => Some(name.sym.clone()),
        Expr::Lit(Lit::Str(text)) => Some(text.value.to_atom_lossy().into_owned()),
        Expr::Lit(Lit::Num(number)) => Some(number.value.to_string().into()),
        Expr::Member(MemberExpr { obj, prop: MemberProp::Ident(name), .. })
            if obj.is_ident_ref_to("Symbol") =>
        {
            Some(format!("@@{}", name.sym).into())
        }
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub fn annotated(&mut self, annotation: Option<&TsTypeAnn>) -> Option<Type> {
        annotation.map(|annotation| self.written(&annotation.type_ann))
    }

    pub fn written_all(&mut self, list: Option<&TsTypeParamInstantiation>) -> Vec<Type> {
        list.iter().flat_map(|list| &list.params).map(|written| self.written(written)).collect()
    }

    pub fn written(&mut self, written: &TsType) -> Type {
        match written {
            TsType::TsKeywordType(keyword) => keyword_type(keyword.kind),
            TsType::TsLitType(literal) => match &literal.lit {
                TsLit::Str(text) => {
                    Type::text(text.value.to_atom_lossy().into_owned(), Firmness::Declared)
                }
                TsLit::Number(number) => {
                    Type::Literal(Literal::Number(number.value), Firmness::Declared)
                }
                TsLit::Bool(flag) => Type::Literal(Literal::Flag(flag.value), Firmness::Declared),
                TsLit::BigInt(_) => Type::BigInt,
                TsLit::Tpl(_) => Type::String,
            },
            TsType::TsTypeRef(TsTypeRef {
                type_name: TsEntityName::Ident(name),
                type_params,
                ..
            }) => {
                let arguments = self.written_all(type_params.as_deref());
                self.named(name, arguments)
            }
            TsType::TsArrayType(array) => Type::array(self.written(&array.elem_type)),
            TsType::TsTupleType(tuple)
                if tuple.elem_types.iter().any(|part| part.ty.is_ts_rest_type()) =>
            {
                Type::array(Type::Any)
            }
            TsType::TsTupleType(tuple) => {
                Type::Tuple(tuple.elem_types.iter().map(|part| self.written(&part.ty)).collect())
            }
            TsType::TsTypeLit(object) if object.members.is_empty() => Type::Any,
            TsType::TsTypeLit(object) => self.members(&object.members).into(),
            TsType::TsFnOrConstructorType(TsFnOrConstructorType::TsFnType(function)) => self
                .declared_signature(
                    function.type_params.as_deref(),
                    &function.params,
                    Some(&function.type_ann),
                )
                .into(),
            TsType::TsUnionOrIntersectionType(TsUnionOrIntersectionType::TsUnionType(union)) => {
                Type::union(
                    union.types.iter().map(|member| self.written(member)).collect::<Vec<_>>(),
                )
            }
            TsType::TsUnionOrIntersectionType(TsUnionOrIntersectionType::TsIntersectionType(
                all,
            )) => {
                let parts = all.types.iter().map(|part| self.written(part)).collect();
                self.apply(Operator::Merge, parts)
            }
            TsType::TsTypeOperator(TsTypeOperator {
                op: TsTypeOperatorOp::KeyOf,
                type_ann,
                ..
            }) => {
                let operand = self.written(type_ann);
                self.apply(Operator::KeyOf, vec![operand])
            }
            TsType::TsTypeOperator(TsTypeOperator { type_ann, .. })
            | TsType::TsParenthesizedType(TsParenthesizedType { type_ann, .. })
            | TsType::TsOptionalType(TsOptionalType { type_ann, .. }) => self.written(type_ann),
            TsType::TsIndexedAccessType(access) => {
                let operands =
                    vec![self.written(&access.obj_type), self.written(&access.index_type)];
                self.apply(Operator::Index, operands)
            }
            TsType::TsTypeQuery(TsTypeQuery {
                expr_name: TsTypeQueryExpr::TsEntityName(name),
                ..
            }) => self.type_of(name),
            TsType::TsMappedType(mapped) if mapped.name_type.is_none() => self.mapped_type(mapped),
            TsType::TsConditionalType(conditional) => self.conditional_type(conditional),
            TsType::TsTypePredicate(_) => Type::Boolean,
            _ => Type::Any,
        }
    }

    fn mapped_type(&mut self, mapped: &TsMappedType) -> Type {
        let name = &mapped.type_param.name;
        let keys = mapped.type_param.constraint.as_ref().map(|keys| self.written(keys));
        let key =
            Arc::new(Parameter { name: name.sym.clone(), constraint: Type::Any, default: None });
        self.definitions.insert(name.to_id(), Definition::Parameter(key.clone()));
        let value = mapped.type_ann.as_ref().map(|value| self.written(value));
        let operands =
            vec![keys.unwrap_or_default(), value.unwrap_or_default(), Type::Parameter(key)];
        let whole = self.apply(Operator::Mapped, operands);
        // Whether a field was optional before is not followed, so none is taken to be required.
        self.apply(Operator::Partial, vec![whole])
    }

    /// Only `T extends (infer U)[] ? U : …` and the same for a promise are worked out.
    fn conditional_type(&mut self, conditional: &TsConditionalType) -> Type {
        let mut pattern = &*conditional.extends_type;
        if let Some(readonly) = pattern.as_ts_type_operator() {
            pattern = &readonly.type_ann;
        }
        let (operator, inner) = match pattern {
            TsType::TsArrayType(array) => (Operator::Element, Some(&array.elem_type)),
            TsType::TsTypeRef(TsTypeRef {
                type_name: TsEntityName::Ident(name),
                type_params: Some(list),
                ..
            }) => match &*name.sym {
                "Array" | "ReadonlyArray" => (Operator::Element, list.params.first()),
                "Promise" => (Operator::Awaited, list.params.first()),
                _ => return Type::Any,
            },
            _ => return Type::Any,
        };
        let inner = inner.map(|it| it.as_ts_parenthesized_type().map_or(it, |it| &it.type_ann));
        let inferred = inner.and_then(|it| it.as_ts_infer_type()).map(|it| &it.type_param.name.sym);
        let given = conditional.true_type.as_ts_type_ref().and_then(|it| it.type_name.as_ident());
        let is_else_nothing = conditional
            .false_type
            .as_ts_keyword_type()
            .is_some_and(|it| it.kind == TsKeywordTypeKind::TsNeverKeyword);
        if inferred.is_none() || inferred != given.map(|it| &it.sym) || !is_else_nothing {
            return Type::Any;
        }
        let subject = self.written(&conditional.check_type);
        self.apply(operator, vec![subject])
    }

    fn type_of(&mut self, name: &TsEntityName) -> Type {
        match name {
            TsEntityName::Ident(name) => self.value_of(name).unwrap_or_default(),
            TsEntityName::TsQualifiedName(path) => {
                let owner = self.type_of(&path.left);
                self.field(&owner, &path.right.sym).unwrap_or_default()
            }
        }
    }

    pub fn named(&mut self, name: &Ident, mut arguments: Vec<Type>) -> Type {
        match self.definitions.get(&name.to_id()) {
            Some(Definition::Parameter(parameter)) => return Type::Parameter(parameter.clone()),
            Some(_) => {
                return Type::Named(name.sym.clone(), Home::Script(name.ctxt), arguments.into());
            }
            None => {}
        }
        let text = name.sym.as_str();
        if self.spec.types().get(text).is_some() {
            let own = Type::Named(name.sym.clone(), Home::Spec, arguments.into());
            // An API may have a type of this name, and the script may mean either.
            return if text == "Decimal" { Type::Any } else { own };
        }
        if let Some(operator) = Operator::named(text, self.library.unfinished) {
            return self.apply(operator, arguments);
        }
        let mut first = || arguments.drain(..).next().unwrap_or_default();
        let builtin = match text {
            "Array" | "ReadonlyArray" => return Type::array(first()),
            "DecimalText" => return super::decimals::alias(super::decimals::TEXT),
            "DecimalValue" => {
                let decimal = Type::builtin("Decimal", []);
                return Type::union([decimal, Type::String, Type::Number, Type::BigInt]);
            }
            "Readonly" | "Required" => return first(),
            "Output" => {
                return self.spec.output().map(|schema| self.schema(schema)).unwrap_or_default();
            }
            // As types, these mean "any object" and "any function", and a box is not worth the doubt.
            "Object" | "Function" | "String" | "Number" | "Boolean" | "BigInt" | "Symbol" => {
                return Type::Any;
            }
            "ReadonlyMap" => "Map",
            "ReadonlySet" => "Set",
            "PromiseLike" => "Promise",
            "Uint8Array" => "TypedArray",
            "Generator" | "IterableIterator" => "Iterator",
            "AsyncGenerator" | "AsyncIterableIterator" => "AsyncIterator",
            other => other,
        };
        match self.library.interface(builtin) {
            Some(interface) => arguments.resize(interface.generics.len(), Type::Any),
            None if self.library.unfinished => {}
            None => return Type::Any,
        }
        Type::builtin(builtin, arguments)
    }

    /// The body of one of the script's own types, with its parameters.
    pub fn definition(&mut self, id: &Id) -> (Vec<Arc<Parameter>>, Type) {
        let declarations = match self.definitions.get(id) {
            Some(Definition::Read(generics, body)) => return (generics.clone(), body.clone()),
            Some(Definition::Unread(declarations)) => declarations.clone(),
            _ => return Default::default(),
        };
        self.definitions.insert(id.clone(), Definition::Read(Vec::new(), Type::Any));
        let mut generics = Vec::new();
        let mut parts = Vec::new();
        for declaration in declarations {
            match declaration {
                Decl::TsTypeAlias(alias) => {
                    generics = self.generics(alias.type_params.as_deref());
                    parts.push(self.written(&alias.type_ann));
                }
                Decl::TsInterface(interface) => {
                    generics = self.generics(interface.type_params.as_deref());
                    for base in &interface.extends {
                        let arguments = self.written_all(base.type_args.as_deref());
                        parts.push(
                            base.expr
                                .as_ident()
                                .map(|base| self.named(base, arguments))
                                .unwrap_or_default(),
                        );
                    }
                    let name = Some(interface.id.sym.clone());
                    parts.push(Object { name, ..self.members(&interface.body.body) }.into());
                }
                _ => {
                    self.guessed = true;
                    parts.push(Type::Any);
                }
            }
        }
        let body =
            if parts.len() == 1 { parts.remove(0) } else { self.apply(Operator::Merge, parts) };
        self.definitions.insert(id.clone(), Definition::Read(generics.clone(), body.clone()));
        (generics, body)
    }

    /// Brings type parameters into reach.
    pub fn generics(&mut self, declared: Option<&TsTypeParamDecl>) -> Vec<Arc<Parameter>> {
        let mut generics = Vec::new();
        for param in declared.iter().flat_map(|declared| &declared.params) {
            // A class's members are read twice, and must meet the same parameters both times.
            if let Some(Definition::Parameter(known)) = self.definitions.get(&param.name.to_id())
                && !self.library.unfinished
            {
                generics.push(known.clone());
                continue;
            }
            let constraint =
                param.constraint.as_ref().map(|bound| self.written(bound)).unwrap_or_default();
            let default = param.default.as_ref().map(|default| self.written(default));
            let parameter =
                Arc::new(Parameter { name: param.name.sym.clone(), constraint, default });
            self.definitions.insert(param.name.to_id(), Definition::Parameter(parameter.clone()));
            generics.push(parameter);
        }
        generics
    }

    pub fn members(&mut self, members: &[TsTypeElement]) -> Object {
        let mut object = Object { origin: self.declarer().0, ..Object::default() };
        for member in members {
            let (name, value, optional) = match member {
                TsTypeElement::TsPropertySignature(it) => {
                    let value = self.annotated(it.type_ann.as_deref()).unwrap_or_default();
                    (key_name(&it.key, it.computed), value, it.optional)
                }
                TsTypeElement::TsGetterSignature(it) => (
                    key_name(&it.key, it.computed),
                    self.annotated(it.type_ann.as_deref()).unwrap_or_default(),
                    false,
                ),
                TsTypeElement::TsMethodSignature(it) => {
                    let signature = self.declared_signature(
                        it.type_params.as_deref(),
                        &it.params,
                        it.type_ann.as_deref(),
                    );
                    let name = key_name(&it.key, it.computed);
                    let earlier = name.as_ref().and_then(|name| object.fields.get_mut(name));
                    if let Some(Field { value: Type::Object(overloads), .. }) = earlier {
                        Arc::make_mut(overloads).calls.push(signature);
                        continue;
                    }
                    (name, signature.into(), it.optional)
                }
                TsTypeElement::TsCallSignatureDecl(it) => {
                    object.calls.push(self.declared_signature(
                        it.type_params.as_deref(),
                        &it.params,
                        it.type_ann.as_deref(),
                    ));
                    continue;
                }
                TsTypeElement::TsConstructSignatureDecl(it) => {
                    object.constructs.push(self.declared_signature(
                        it.type_params.as_deref(),
                        &it.params,
                        it.type_ann.as_deref(),
                    ));
                    continue;
                }
                TsTypeElement::TsIndexSignature(it) => {
                    (None, self.annotated(it.type_ann.as_deref()).unwrap_or_default(), false)
                }
                TsTypeElement::TsSetterSignature(_) => (None, Type::Any, false),
            };
            match name {
                Some(name) => _ = object.fields.insert(name, Field { value, optional }),
                None => object.rest = Some(value),
            }
        }
        object
    }

    fn declared_signature(
        &mut self,
        generics: Option<&TsTypeParamDecl>,
        params: &[TsFnParam],
        result: Option<&TsTypeAnn>,
    ) -> Signature {
        let mut signature = Signature {
            generics: self.generics(generics),
            author: self.declarer().1,
            ..Signature::default()
        };
        for param in params {
            let (name, annotation, optional) = match param {
                TsFnParam::Ident(it) if it.sym == "this" => continue,
                TsFnParam::Ident(it) => (it.sym.clone(), &it.type_ann, it.optional),
                TsFnParam::Array(it) => (Atom::default(), &it.type_ann, it.optional),
                TsFnParam::Object(it) => (Atom::default(), &it.type_ann, it.optional),
                TsFnParam::Rest(it) => {
                    signature.rest = Some(match self.annotated(it.type_ann.as_deref()) {
                        Some(Type::Array(each)) => Type::clone(&each),
                        _ => Type::Any,
                    });
                    continue;
                }
            };
            let value = self.annotated(annotation.as_deref()).unwrap_or_default();
            signature.params.push((name, Field { value, optional }));
        }
        signature.result = self.annotated(result).unwrap_or_default();
        signature.guard = self.guard(result);
        signature
    }

    /// The `T` of a result `value is T`.
    pub fn guard(&mut self, result: Option<&TsTypeAnn>) -> Option<Type> {
        self.annotated(result?.type_ann.as_ts_type_predicate()?.type_ann.as_deref())
    }
}

fn keyword_type(kind: TsKeywordTypeKind) -> Type {
    match kind {
        TsKeywordTypeKind::TsNumberKeyword => Type::Number,
        TsKeywordTypeKind::TsStringKeyword => Type::String,
        TsKeywordTypeKind::TsBooleanKeyword => Type::Boolean,
        TsKeywordTypeKind::TsBigIntKeyword => Type::BigInt,
        TsKeywordTypeKind::TsSymbolKeyword => Type::Symbol,
        TsKeywordTypeKind::TsNullKeyword => Type::Null,
        TsKeywordTypeKind::TsUndefinedKeyword | TsKeywordTypeKind::TsVoidKeyword => Type::Undefined,
        TsKeywordTypeKind::TsNeverKeyword => Type::Never,
        _ => Type::Any,
    }
}
