//! An API's lists as flat tables with plain names, which is how a model is shown them.

mod columns;
mod declaration;
mod keys;

use heck::{ToLowerCamelCase, ToSnakeCase};

use crate::Spec;
use crate::author::small::lists::{List, plural};
use crate::author::small::names::{letters, plain};
use crate::author::small::{helpers, likeness};
use crate::spec::{Kind, Schema, names};
pub(super) use columns::{Column, Type, read};
use columns::{flattened, parameters};

/// Bytes of declarations that are shown. The tables that are least like the request are left out.
const MAX_DECLARATIONS: usize = 3000;

#[derive(Clone, Default)]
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
    /// Its method, as a script names it.
    pub method: String,
    /// The method's arguments, which are shown as columns that a query must give a value.
    pub parameters: Vec<Column>,
    /// Whether its rows may be too many for an array.
    pub is_large: bool,
    doc: Option<String>,
}

#[derive(Default)]
pub(super) struct Tables {
    pub all: Vec<Table>,
    /// The indices of those that the model is told of.
    pub shown: Vec<usize>,
}

impl Tables {
    /// None unless every method reads a list of records with known fields, and needs all its arguments.
    pub fn of(spec: &Spec, request: &str) -> Option<Self> {
        let lists: Vec<_> = spec.methods().map(|it| List::of(spec, it)).collect::<Option<_>>()?;
        let mut tables = Self::default();
        let indices: Vec<usize> =
            lists.iter().map(|list| tables.add_list(spec, list)).collect::<Option<_>>()?;
        if lists.is_empty() || tables.all.iter().any(|it| it.columns.is_empty()) {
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

    fn add_list(&mut self, spec: &Spec, list: &List) -> Option<usize> {
        let (mut columns, nested) = flattened(spec, list.record);
        let is_large = list.method.is_typed_as_large();
        let parameters = parameters(spec, list.method)?;
        let is_array = matches!(spec.types().resolve(&list.method.result).kind, Kind::Array(_));
        if !parameters.is_empty() && (is_large || !is_array || !nested.is_empty()) {
            return None;
        }
        for parameter in parameters.iter().rev() {
            match columns.iter_mut().find(|it| it.path == parameter.path) {
                Some(column) => column.is_parameter = true,
                None => columns.insert(0, parameter.clone()),
            }
        }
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
        let parent = self.add(&list.method.name, &list.noun, columns, fetch);
        let table = &mut self.all[parent];
        table.doc = list.method.doc().map(Into::into);
        table.method = format!("{}.{}", spec.scope().api_name(), list.method.name);
        table.parameters = parameters;
        table.is_large = is_large;
        for (path, record, is_keyed) in nested.into_iter().filter(|_| !is_large) {
            self.add_nested(spec, (parent, key.unwrap_or_default()), &path, record, is_keyed);
        }
        Some(parent)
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
        let table = Table { name, columns, variable, row, fetch, ..Table::default() };
        self.all.push(table);
        self.all.len() - 1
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
