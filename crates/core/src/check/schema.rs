//! The spec's schemas and methods as types. Only what a script touches is converted.

use serde_json::Value;
use swc_core::ecma::atoms::Atom;

use super::types::{Author, Field, Firmness, Home, Literal, Object, Origin, Signature, Type};
use super::{Checker, decimals};
use crate::spec::{Delivery, Kind, Rest, Schema};

impl Checker<'_> {
    pub fn schema(&mut self, schema: &Schema) -> Type {
        self.convert(schema, None)
    }

    /// The type of one of the host's own globals or helpers.
    pub fn given(&mut self, name: &str) -> Option<Type> {
        let scope = self.spec.scope();
        if let Some(global) = scope.globals.get(name) {
            return Some(self.schema(&global.schema));
        }
        let helpers = scope.helpers.iter().rfind(|it| it.names.iter().any(|own| own == name))?;
        let id = std::ptr::from_ref(helpers.names.iter().find(|own| *own == name)?) as usize;
        if !self.schemas.contains_key(&id) {
            let module = crate::script::parse_declarations(&helpers.declarations)?;
            let variables =
                module.body.iter().filter_map(|item| item.as_stmt()?.as_decl()?.as_var());
            let declared = variables
                .filter_map(|it| it.decls.first()?.name.as_ident())
                .find(|it| it.sym == name)?;
            let value = self.annotated(declared.type_ann.as_deref()).unwrap_or_default();
            self.schemas.insert(id, value);
        }
        self.schemas.get(&id).cloned()
    }

    pub fn spec_type(&mut self, name: &Atom) -> Type {
        match name.as_str() {
            decimals::TEXT => return Type::String,
            decimals::FLOAT => return Type::Number,
            _ => {}
        }
        self.spec
            .types()
            .get(name)
            .map(|schema| self.convert(schema, Some(name)))
            .unwrap_or_default()
    }

    fn convert(&mut self, schema: &Schema, name: Option<&Atom>) -> Type {
        let id = std::ptr::from_ref(schema) as usize;
        let declared = |literal| Type::Literal(literal, Firmness::Declared);
        let converted = match &schema.kind {
            Kind::Null => return Type::Null,
            Kind::Boolean => return Type::Boolean,
            Kind::Integer | Kind::Number => return Type::Number,
            Kind::String if schema.is_decimal() => return decimals::alias(decimals::TEXT),
            Kind::String => return Type::String,
            Kind::Const(Value::String(text)) => {
                return declared(Literal::Text(text.as_str().into()));
            }
            Kind::Const(Value::Bool(flag)) => return declared(Literal::Flag(*flag)),
            Kind::Const(value) => {
                return value
                    .as_f64()
                    .map(|number| declared(Literal::Number(number)))
                    .unwrap_or_default();
            }
            Kind::Any => return Type::Any,
            Kind::Never => return Type::Never,
            Kind::Ref(name) => return Type::Named(name.as_str().into(), Home::Spec, [].into()),
            _ if self.schemas.contains_key(&id) => return self.schemas[&id].clone(),
            Kind::Array(item) => Type::array(self.schema(item)),
            Kind::Tuple(parts) => Type::Tuple(parts.iter().map(|part| self.schema(part)).collect()),
            Kind::Union(members) => {
                Type::of_members(members.iter().map(|member| self.convert(member, name)).collect())
            }
            Kind::Object(object) => {
                let fields = object.fields.iter().map(|(name, field)| {
                    (
                        name.as_str().into(),
                        Field { value: self.schema(&field.schema), optional: field.optional },
                    )
                });
                let fields = fields.collect();
                let rest = match &object.rest {
                    Rest::Of(rest) => Some(self.schema(rest)),
                    Rest::Closed | Rest::Unsaid => None,
                };
                let origin = Origin::Spec { id, closed: object.rest == Rest::Closed };
                Object { origin, name: name.cloned(), fields, rest, ..Object::default() }.into()
            }
        };
        self.schemas.insert(id, converted.clone());
        converted
    }

    /// A table's rows are an array that is a promise too. Which arrays those are is not followed.
    pub fn may_be_rows(&self, subject: &Type) -> bool {
        matches!(subject, Type::Array(_))
            && self.methods.iter().any(|&index| self.spec.method(index).delivery == Delivery::Rows)
    }

    /// A method of `api`, or a group of them.
    pub fn api_member(&mut self, prefix: &str, name: &str) -> Option<Type> {
        let path = format!("{prefix}{name}");
        let Some(index) = self.spec.find(&path) else {
            let group = path + ".";
            let exists =
                self.step() && self.spec.methods().any(|method| method.name.starts_with(&group));
            return exists.then(|| Type::Api(group.into()));
        };
        self.methods.insert(index);
        let method = self.spec.method(index);
        let params = method.params.fields.iter().map(|(name, param)| {
            (
                name.as_str().into(),
                Field { value: self.schema(&param.schema), optional: param.optional },
            )
        });
        let params = params.collect();
        let value = self.schema(method.row().unwrap_or(&method.result));
        let result = match method.delivery {
            Delivery::Value => value,
            Delivery::Promise => Type::builtin("Promise", [value]),
            Delivery::Rows => Type::array(value),
            Delivery::Stream => Type::builtin("AsyncIterable", [value]),
        };
        Some(
            Signature { params, result, author: Author::Api(index), ..Signature::default() }.into(),
        )
    }
}
