//! A record's fields as columns.

use serde_json::Value;

use super::super::parse::is_keyword;
use crate::Spec;
use crate::author::small::names::{access, plain};
use crate::spec::{Kind, Method, Rest, Schema, names};

/// Objects inside objects are followed this far.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in super::super) enum Type {
    Number,
    Text,
    Date,
    Boolean,
    /// Of plain values. It equals a text if one of them does.
    List,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in super::super) struct Column {
    /// As the model is shown it.
    pub name: String,
    /// The fields that lead to it from a row.
    pub path: Vec<String>,
    pub kind: Type,
    pub is_nullable: bool,
    /// Whether it is all of its table's primary key.
    pub is_primary: bool,
    /// Whether it stands for an argument of the method.
    pub is_parameter: bool,
    /// The table and column that it is a key of, which may be itself.
    pub key_of: Option<(String, String)>,
    /// All its values, if they are declared.
    pub choices: Vec<String>,
    pub doc: Option<String>,
}

/// Lists inside a record: the path to each, its record, and whether it is an object by key.
type Nested<'s> = Vec<(Vec<String>, &'s Schema, bool)>;

/// The code after a row that reads what is at `path`.
pub(in super::super) fn read(path: &[String]) -> String {
    path.iter().enumerate().map(|(depth, name)| access(name, depth > 0)).collect()
}

/// A method's arguments. None unless each is a plain value that it needs.
pub(super) fn parameters(spec: &Spec, method: &Method) -> Option<Vec<Column>> {
    let fields = method.own_params().map(|(name, field)| (name.clone(), field.clone()));
    let record = Schema::object(fields.collect(), Rest::Closed);
    let (mut columns, nested) = flattened(spec, &record);
    columns.iter_mut().for_each(|it| it.is_parameter = true);
    let is_plain = |it: &Column| {
        it.path.len() == 1 && !it.is_nullable && !matches!(it.kind, Type::List | Type::Unknown)
    };
    (nested.is_empty() && columns.iter().all(is_plain)).then_some(columns)
}

pub(super) fn flattened<'s>(spec: &'s Spec, record: &'s Schema) -> (Vec<Column>, Nested<'s>) {
    let mut columns = Vec::new();
    let mut nested = Vec::new();
    flatten(spec, record, &Column::default(), &mut columns, &mut nested);
    let has_one_key = columns.iter().filter(|it| it.is_primary).count() == 1;
    let lasts: Vec<_> = columns.iter().map(|it| it.path.last().cloned()).collect();
    let mut used: Vec<String> = Vec::new();
    for column in &mut columns {
        column.is_primary &= has_one_key;
        let is_alone = lasts.iter().filter(|it| it.as_ref() == column.path.last()).count() == 1;
        let from = if is_alone { column.path.len() - 1 } else { 0 };
        let mut wanted = plain(&column.path[from..].join("_"));
        if is_keyword(&wanted) {
            wanted.push('_');
        }
        column.name = names::unique(&wanted, |name| used.contains(&name.to_lowercase()));
        used.push(column.name.to_lowercase());
        // What is lost, such as the sign in `Price ($)` or `<18`, may be what tells it from another.
        let real = column.path.join(".");
        if real.contains(|it: char| !it.is_alphanumeric() && !" _-.,:;()[]/?'%#".contains(it))
            || column.name != wanted
        {
            column.doc =
                Some([real].into_iter().chain(column.doc.take()).collect::<Vec<_>>().join(": "));
        }
    }
    (columns, nested)
}

fn flatten<'s>(
    spec: &'s Spec,
    record: &'s Schema,
    outer: &Column,
    columns: &mut Vec<Column>,
    nested: &mut Nested<'s>,
) {
    let Kind::Object(object) = &record.kind else { return };
    let fields_of = |schema: &'s Schema| {
        Some(spec.types().resolve(schema))
            .filter(|it| matches!(&it.kind, Kind::Object(object) if !object.fields.is_empty()))
    };
    for (name, field) in &object.fields {
        let mut members = spec.types().alternatives(&field.schema);
        let is_nullable = members.iter().any(|it| matches!(it.kind, Kind::Null | Kind::Any));
        members.retain(|it| it.kind != Kind::Null);
        let choices = members.iter().map(|it| match &it.kind {
            Kind::Const(Value::String(text)) => Some(text.clone()),
            _ => None,
        });
        let column = Column {
            name: String::new(),
            path: [&outer.path[..], std::slice::from_ref(name)].concat(),
            kind: type_of(&members, &field.schema),
            is_nullable: is_nullable || field.optional || outer.is_nullable,
            is_primary: field.schema.is_primary_key(),
            is_parameter: false,
            key_of: field.schema.references().map(|(method, field)| (method.into(), field.into())),
            choices: choices.collect::<Option<_>>().unwrap_or_default(),
            doc: field.schema.doc.clone(),
        };
        match members[..] {
            [Schema { kind: Kind::Array(item), .. }] if let Some(item) = fields_of(item) => {
                nested.push((column.path, item, false));
            }
            [inner @ Schema { kind: Kind::Object(object), .. }] => match &object.rest {
                Rest::Of(item) if let Some(item) = fields_of(item) => {
                    nested.push((column.path, item, true));
                }
                _ if column.path.len() < MAX_DEPTH && !object.fields.is_empty() => {
                    flatten(spec, inner, &column, columns, nested);
                }
                _ => columns.push(column),
            },
            _ => columns.push(column),
        }
    }
}

fn type_of(members: &[&Schema], whole: &Schema) -> Type {
    let mut types = members.iter().map(|member| match &member.kind {
        Kind::Integer | Kind::Number | Kind::Const(Value::Number(_)) => Type::Number,
        Kind::String
            if member.format().or(whole.format()).is_some_and(|it| it.starts_with("date")) =>
        {
            Type::Date
        }
        Kind::String | Kind::Const(Value::String(_)) => Type::Text,
        Kind::Boolean | Kind::Const(Value::Bool(_)) => Type::Boolean,
        Kind::Array(_) => Type::List,
        _ => Type::Unknown,
    });
    let first = types.next().unwrap_or_default();
    if types.all(|it| it == first) { first } else { Type::Unknown }
}
