//! Classes.

use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::annotation::Definition;
use super::function::{Body, Callable, Frame};
use super::literal::static_key;
use super::types::{Field, Home, Object, Signature, Type};
use super::variable::Binding;

/// A method, an accessor or a field.
struct Member<'a> {
    name: Option<Atom>,
    is_static: bool,
    kind: MemberKind<'a>,
}

enum MemberKind<'a> {
    Method(&'a Function, MethodKind),
    Field(Option<&'a TsTypeAnn>, Option<&'a Expr>),
}

fn member(node: &ClassMember) -> Option<Member<'_>> {
    let private = |key: &PrivateName| Some(format!("#{}", key.name).into());
    let (name, is_static, kind) = match node {
        ClassMember::Method(it) => {
            (static_key(&it.key), it.is_static, MemberKind::Method(&it.function, it.kind))
        }
        ClassMember::PrivateMethod(it) => {
            (private(&it.key), it.is_static, MemberKind::Method(&it.function, it.kind))
        }
        ClassMember::ClassProp(it) => (
            static_key(&it.key),
            it.is_static,
            MemberKind::Field(it.type_ann.as_deref(), it.value.as_deref()),
        ),
        ClassMember::PrivateProp(it) => (
            private(&it.key),
            it.is_static,
            MemberKind::Field(it.type_ann.as_deref(), it.value.as_deref()),
        ),
        ClassMember::TsIndexSignature(it) => (None, it.is_static, MemberKind::Field(None, None)),
        ClassMember::AutoAccessor(it) => (None, it.is_static, MemberKind::Field(None, None)),
        _ => return None,
    };
    Some(Member { name, is_static, kind })
}

impl<'a> Checker<'a> {
    /// Reads a class twice: its annotations, so that its methods can use each other, then its bodies.
    pub fn class(&mut self, class: &'a Class, name: Option<&Ident>) -> Type {
        let id = name
            .map_or_else(|| (format!("class{}", class.span.lo.0).into(), class.ctxt), Ident::to_id);
        let generics = self.generics(class.type_params.as_deref());
        let arguments =
            generics.iter().map(|parameter| Type::Parameter(parameter.clone())).collect();
        let this = Type::Named(id.0.clone(), Home::Script(id.1), arguments);
        let (mut instance, mut statics, inherited) = self.base(class);
        instance.name = Some(id.0.clone());
        statics.name = Some(id.0.clone());
        statics.fields.insert("prototype".into(), Type::Any.into());

        let constructor =
            class.body.iter().filter_map(ClassMember::as_constructor).find(|it| it.body.is_some());
        let construct =
            constructor.map_or(inherited, |it| self.constructor_outline(it, &mut instance));
        statics.constructs =
            vec![Signature { generics: generics.clone(), result: this.clone(), ..construct }];

        let members: Vec<Member> = class.body.iter().filter_map(member).collect();
        let publish = |checker: &mut Self, instance: &Object, statics: &Object| {
            checker
                .definitions
                .insert(id.clone(), Definition::Read(generics.clone(), instance.clone().into()));
            if let Some(name) = name {
                checker.declare(name, Binding::Let, Type::Never, false);
                checker
                    .variables
                    .entry(id.clone())
                    .and_modify(|it| it.value = Some(statics.clone().into()));
            }
        };
        // Fields come before methods, which then know their types.
        for round in [Round::Annotations, Round::Fields, Round::Methods] {
            // A subclass may have the fields that these methods read.
            let open = self.learnt.subclassed;
            for member in &members {
                let seen_as = if member.is_static { Type::Any } else { this.clone() };
                let Some(value) = self.member_type(member, round, seen_as) else { continue };
                let owner = if member.is_static { &mut statics } else { &mut instance };
                match &member.name {
                    Some(name) => _ = owner.fields.insert(name.clone(), value.into()),
                    None => owner.rest = Some(Type::Any),
                }
            }
            let rest =
                instance.rest.clone().or((open && round != Round::Methods).then_some(Type::Any));
            publish(self, &Object { rest, ..instance.clone() }, &statics);
            if let Some(constructor) = constructor.filter(|_| round == Round::Fields) {
                self.constructor_body(constructor, this.clone());
            }
        }
        for block in class.body.iter().filter_map(ClassMember::as_static_block) {
            self.frames.push(Frame { span: block.span, ..Frame::default() });
            self.block(block.body.stmts.iter());
            self.frames.pop();
        }
        statics.into()
    }

    /// What a class inherits: for its instances, for itself, and as its constructor.
    fn base(&mut self, class: &'a Class) -> (Object, Object, Signature) {
        let anything = Signature { rest: Some(Type::Any), ..Signature::default() };
        let open = Object { rest: Some(Type::Any), ..Object::default() };
        let Some(base) = &class.super_class else {
            return (Object::default(), Object::default(), anything);
        };
        let Type::Object(statics) = self.expression(base) else {
            return (open.clone(), open, anything);
        };
        let made = statics.constructs.first().map(|construct| {
            let arguments = self.written_all(class.super_type_params.as_deref());
            self.substitute(
                &construct.result,
                &super::generics::bind(&construct.generics, &arguments),
            )
        });
        let instance = match self.alternatives(&made.unwrap_or_default()).as_slice() {
            [Type::Object(instance)] => {
                self.learnt.subclassed = true;
                Object::clone(instance)
            }
            _ => open,
        };
        (instance, Object { fields: statics.fields.clone(), ..Object::default() }, anything)
    }

    fn member_type(&mut self, member: &Member<'a>, round: Round, this: Type) -> Option<Type> {
        match (&member.kind, round) {
            (MemberKind::Field(annotation, _), Round::Annotations) => {
                Some(self.annotated(*annotation).unwrap_or_default())
            }
            (MemberKind::Field(annotation, Some(value)), Round::Fields) => {
                self.frames.push(Frame {
                    span: swc_core::common::Spanned::span(*value),
                    this,
                    ..Frame::default()
                });
                let value = self.expression(value);
                self.frames.pop();
                annotation.is_none().then_some(value)
            }
            (MemberKind::Method(function, kind), Round::Annotations | Round::Methods) => {
                let callable = Callable::function(function, this);
                let signature = match round {
                    Round::Methods if function.body.is_some() => self.function(callable, None),
                    _ => self.outline(&callable, None),
                };
                match kind {
                    MethodKind::Method => Some(signature.into()),
                    MethodKind::Getter => Some(signature.result),
                    MethodKind::Setter => (round == Round::Annotations).then_some(Type::Any),
                }
            }
            _ => None,
        }
    }

    /// The constructor's signature. Parameters such as `private count: number` are fields too.
    fn constructor_outline(
        &mut self,
        constructor: &'a Constructor,
        instance: &mut Object,
    ) -> Signature {
        let mut signature = Signature::default();
        for param in &constructor.params {
            let (name, annotation, optional) = constructor_param(param);
            let declared = self.annotated(annotation);
            let field = Field {
                optional: optional || declared.is_none(),
                value: declared.unwrap_or_default(),
            };
            let name = name.map(|name| name.sym.clone()).unwrap_or_default();
            match param {
                ParamOrTsParamProp::Param(param) if param.pat.is_rest() => {
                    signature.rest = Some(Type::Any)
                }
                ParamOrTsParamProp::Param(_) => signature.params.push((name, field)),
                ParamOrTsParamProp::TsParamProp(_) => {
                    instance.fields.insert(name.clone(), field.value.clone().into());
                    signature.params.push((name, field));
                }
            }
        }
        signature
    }

    fn constructor_body(&mut self, constructor: &'a Constructor, this: Type) {
        for param in constructor.params.iter().filter(|param| param.is_ts_param_prop()) {
            if let (Some(name), annotation, _) = constructor_param(param) {
                let value = self.annotated(annotation).unwrap_or_default();
                self.declare(name, Binding::Var, value, true);
            }
        }
        let callable = Callable {
            span: constructor.span,
            generics: None,
            params: constructor
                .params
                .iter()
                .filter_map(|param| Some(&param.as_param()?.pat))
                .collect(),
            result: None,
            body: Body::Block(constructor.body.as_ref().map_or(&[], |body| &body.stmts)),
            is_async: false,
            is_generator: false,
            this: Some(this),
        };
        self.function(callable, None);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Annotations,
    Fields,
    Methods,
}

/// A parameter's name, its annotation, and whether it can be left out.
fn constructor_param(param: &ParamOrTsParamProp) -> (Option<&Ident>, Option<&TsTypeAnn>, bool) {
    let (pattern, has_default) = match param {
        ParamOrTsParamProp::TsParamProp(TsParamProp {
            param: TsParamPropParam::Ident(name),
            ..
        }) => {
            return (Some(name), name.type_ann.as_deref(), name.optional);
        }
        ParamOrTsParamProp::TsParamProp(TsParamProp {
            param: TsParamPropParam::Assign(it),
            ..
        })
        | ParamOrTsParamProp::Param(Param { pat: Pat::Assign(it), .. }) => (&*it.left, true),
        ParamOrTsParamProp::Param(param) => (&param.pat, false),
    };
    let name = pattern.as_ident().map(|name| &name.id);
    (
        name,
        super::pattern::annotation_of(pattern),
        has_default || name.is_some_and(|name| name.optional),
    )
}
