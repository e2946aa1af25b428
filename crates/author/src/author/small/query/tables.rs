//! An API's lists as flat tables with plain names, which is how a model is shown them.

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde_json::Value;

use super::super::lists::{List, plural};
use super::super::names::{access, letters, plain};
use super::super::{helpers, likeness};
use super::parse::is_keyword;
use crate::Spec;
use crate::spec::{Kind, Rest, Schema, names};

/// Objects inside objects are followed this far.
const MAX_DEPTH: usize = 3;
/// Bytes of declarations that are shown. The tables that are least like the request are left out.
const MAX_DECLARATIONS: usize = 3000;
const MAX_CHOICES: usize = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Type {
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
pub(super) struct Column {
    /// As the model is shown it.
    pub name: String,
    /// The fields that lead to it from a row.
    pub path: Vec<String>,
    pub kind: Type,
    pub is_nullable: bool,
    /// Whether it is all of its table's primary key.
    pub is_primary: bool,
    /// The table and column that it is a key of, which may be itself.
    pub key_of: Option<(String, String)>,
    /// All its values, if they are declared.
    pub choices: Vec<String>,
    pub doc: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    /// The script's names for its array, and for one row.
    pub variable: String,
    pub row: String,
    /// The expression that gives its array.
    pub fetch: String,
    /// The table whose rows hold its rows, and whose array `fetch` uses.
    pub parent: Option<usize>,
    /// The method, if its rows may be too many for an array.
    pub large: Option<String>,
    doc: Option<String>,
}

/// Lists inside a record: the path to each, its record, and whether it is an object by key.
type Nested<'s> = Vec<(Vec<String>, &'s Schema, bool)>;

#[derive(Default)]
pub(super) struct Tables {
    pub all: Vec<Table>,
    /// The indices of those that the model is told of.
    pub shown: Vec<usize>,
}

impl Tables {
    /// None unless every method gives a list of records with known fields.
    pub fn of(spec: &Spec, request: &str) -> Option<Self> {
        let lists = List::all(spec);
        let takes_arguments = lists.iter().any(|it| it.method.own_params().next().is_some());
        if lists.is_empty() || lists.len() < spec.methods().len() || takes_arguments {
            return None;
        }
        let mut tables = Self::default();
        let indices: Vec<usize> = lists.iter().map(|list| tables.add_list(spec, list)).collect();
        if tables.all.iter().any(|it| it.columns.is_empty()) {
            return None;
        }
        tables.link(|method| Some(indices[lists.iter().position(|it| it.method.name == method)?]));
        tables.link_by_name();
        tables.choose(request);
        Some(tables)
    }

    pub fn shown(&self) -> impl Iterator<Item = (usize, &Table)> {
        self.shown.iter().map(|&index| (index, &self.all[index]))
    }

    pub fn declarations(&self) -> String {
        self.shown().map(|(_, table)| table.declaration()).collect::<Vec<_>>().join("\n")
    }

    /// A name like `wanted` for which a script has no other use.
    pub fn free_name(&self, wanted: &str, is_in_use: impl Fn(&str) -> bool) -> String {
        let is_step = super::emit::STEPS.contains(&wanted.trim_end_matches(char::is_numeric));
        let wanted = if is_step { format!("{wanted}_") } else { names::parameter_name(wanted) };
        names::unique(&wanted, |name| self.is_taken(name) || is_in_use(name))
    }

    fn is_taken(&self, name: &str) -> bool {
        ["api", "input", "means", "group", "console", "undefined"].contains(&name)
            || helpers::functions(super::HELPERS).any(|(helper, _)| helper == name)
            || self.all.iter().any(|it| it.variable == name)
    }

    fn add_list(&mut self, spec: &Spec, list: &List) -> usize {
        let (mut columns, nested) = flattened(spec, list.record);
        let own_id = letters(&list.noun) + "id";
        let mut key = (columns.iter().position(|it| it.is_primary))
            .or(columns.iter().position(|it| letters(&it.name) == own_id))
            .or(columns.iter().position(|it| letters(&it.name) == "id"));
        let mut fetch = list.fetch();
        if key.is_none() && (list.is_keyed || !nested.is_empty()) {
            let name = format!("{}_id", list.noun.to_snake_case());
            let entries = format!("Object.entries({})", list.call);
            fetch = format!("{entries}.map(([key, row]) => ({{ ...row, {name}: key }}))");
            let path = vec![name.clone()];
            columns.insert(0, Column { name, path, kind: Type::Text, ..Column::default() });
            key = Some(0);
        }
        let is_large = list.method.is_typed_as_large();
        let parent = self.add(&list.method.name, &list.noun, columns, fetch);
        self.all[parent].doc = list.method.doc().map(Into::into);
        if is_large {
            self.all[parent].large =
                Some(format!("{}.{}", spec.scope().api_name(), list.method.name));
        }
        for (path, record, is_keyed) in nested.into_iter().filter(|_| !is_large) {
            self.add_nested(spec, (parent, key.unwrap_or_default()), &path, record, is_keyed);
        }
        parent
    }

    /// Adds a table of the records that the rows of another hold, each with its holder's key.
    fn add_nested(
        &mut self,
        spec: &Spec,
        (parent, key): (usize, usize),
        path: &[String],
        record: &Schema,
        is_keyed: bool,
    ) {
        let holder = &mut self.all[parent];
        let key = &mut holder.columns[key];
        key.is_primary = true;
        let (mut columns, _) = flattened(spec, record);
        let wanted = format!("{}_id", holder.row.to_snake_case());
        let name = names::unique(&wanted, |name| {
            columns.iter().any(|it| letters(&it.name) == letters(name))
        });
        let key_of = Some((holder.name.clone(), key.name.clone()));
        let link = Column {
            name: name.clone(),
            path: vec![name.clone()],
            kind: key.kind,
            key_of,
            ..Column::default()
        };
        columns.insert(0, link);
        let mut items = format!("(row{} ?? [])", read(path));
        if is_keyed {
            items = format!("Object.values{items}");
        }
        let fetch = format!(
            "{}.flatMap((row) => {items}.map((item) => ({{ ...item, {name}: row{} }})))",
            holder.variable,
            read(&key.path)
        );
        let name = format!("{}_{}", holder.row, path.join("_"));
        let index = self.add(&name, &names::singular(&name), columns, fetch);
        self.all[index].parent = Some(parent);
    }

    fn add(&mut self, name: &str, noun: &str, columns: Vec<Column>, fetch: String) -> usize {
        let is_used = |name: &str| self.all.iter().any(|it| it.name == name);
        let name = names::unique(&plain(&name.to_snake_case()), is_used);
        let row = names::parameter_name(&plain(noun).to_lower_camel_case());
        let variable = self.free_name(&plural(&row), |_| false);
        let table =
            Table { name, columns, variable, row, fetch, parent: None, large: None, doc: None };
        self.all.push(table);
        self.all.len() - 1
    }

    /// Puts shown names in the place of the methods and fields that declared keys name.
    fn link(&mut self, table_of: impl Fn(&str) -> Option<usize>) {
        let all = self.all.clone();
        for table in &mut self.all {
            for column in &mut table.columns {
                let target = match (column.key_of.take(), table.parent) {
                    (Some(target), Some(_)) => Some(target),
                    (declared, _) => declared.and_then(|(method, field)| {
                        let other = &all[table_of(&method)?];
                        let column = other.columns.iter().find(|it| it.path == [&*field])?;
                        Some((other.name.clone(), column.name.clone()))
                    }),
                };
                let itself = column.is_primary.then(|| (table.name.clone(), column.name.clone()));
                column.key_of = target.or(itself);
            }
        }
    }

    /// Files declare no keys. There, `user_id` refers to the `user_id` or `id` of the users.
    fn link_by_name(&mut self) {
        let mut owners = Vec::new();
        for table in self.all.iter().filter(|it| it.parent.is_none()) {
            let id = letters(&table.row) + "id";
            let own = |wanted: &str| table.columns.iter().find(|it| letters(&it.name) == wanted);
            let column = own(&id).or(own("id"));
            owners.extend(column.map(|it| (id, table.name.clone(), it.name.clone())));
        }
        for (id, owner, key) in owners {
            let holders = self.all.iter_mut().filter(|it| it.name != owner);
            for column in holders.flat_map(|it| &mut it.columns) {
                if column.key_of.is_none() && letters(&column.name) == id {
                    column.key_of = Some((owner.clone(), key.clone()));
                }
            }
        }
    }

    /// Shows the likest tables that fit, each with those that it refers to.
    fn choose(&mut self, request: &str) {
        let mut room = MAX_DECLARATIONS;
        let texts = self.all.iter().map(|table| {
            table.columns.iter().fold(table.name.clone(), |all, it| format!("{all} {}", it.name))
        });
        for index in likeness::ranked(request, texts) {
            let targets = self.all[index].columns.iter().filter_map(|it| it.key_of.as_ref());
            let linked =
                targets.filter_map(|(name, _)| self.all.iter().position(|it| it.name == *name));
            for index in [index].into_iter().chain(linked) {
                let size = self.all[index].declaration().len();
                if !self.shown.contains(&index) && (size <= room || self.shown.is_empty()) {
                    room = room.saturating_sub(size);
                    self.shown.push(index);
                }
            }
        }
        self.shown.sort();
    }
}

/// The code after a row that reads what is at `path`.
pub(super) fn read(path: &[String]) -> String {
    path.iter().enumerate().map(|(depth, name)| access(name, depth > 0)).collect()
}

fn flattened<'s>(spec: &'s Spec, record: &'s Schema) -> (Vec<Column>, Nested<'s>) {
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

impl Table {
    fn declaration(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(|it| it.declaration(&self.name)).collect();
        format!("CREATE TABLE {}{} ({});", self.name, comment(self.doc.clone()), columns.join(", "))
    }
}

impl Column {
    fn declaration(&self, table: &str) -> String {
        let kind = match self.kind {
            Type::Number => "NUMERIC",
            Type::Text | Type::Unknown => "TEXT",
            Type::List => "TEXT[]",
            Type::Date => "DATE",
            Type::Boolean => "BOOLEAN",
        };
        let key = match &self.key_of {
            Some((other, column)) if other != table || *column != self.name => {
                format!(" REFERENCES {other}({column})")
            }
            Some(_) => " PRIMARY KEY".into(),
            None => String::new(),
        };
        let choices = self.choices.iter().take(MAX_CHOICES).map(|it| format!("'{it}'"));
        let notes: Vec<String> = self.doc.iter().cloned().chain(choices).collect();
        let note = comment(Some(notes.join(", ")).filter(|it| !it.is_empty()));
        format!("{} {kind}{key}{note}", self.name)
    }
}

fn comment(text: Option<String>) -> String {
    let text = text.map(|it| it.replace("*/", "* /").replace(['\n', '\r'], " "));
    text.map(|it| format!(" /* {it} */")).unwrap_or_default()
}
