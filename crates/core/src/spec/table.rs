//! Methods that give a table's rows. Their last argument follows from the type of a row.

use indexmap::IndexMap;
use schemars::JsonSchema;

use super::{
    Delivery, Effect, Field, Importer, Kind, Method, Object, Rest, Schema, Spec, Types, names,
};
use crate::source::declare::schema_of;

const QUERY: &str = "query";
/// Its name in a method that has a `query` of its own.
const OTHER_QUERY: &str = "rowQuery";
/// The most values in one `in`.
const MAX_CHOICES: usize = 30_000;

impl Method {
    /// A table: it takes a [`Query`](crate::source::Query) and gives [`Rows`](crate::source::Rows). Scripts can only stream a `large` one.
    pub fn table(name: &str, row: Schema, large: bool, types: &Types) -> Self {
        Self {
            name: names::callable(name),
            doc: None,
            effect: Effect::Read,
            delivery: if large { Delivery::Stream } else { Delivery::Rows },
            params: closed([(QUERY.into(), query(&row, types))]),
            result: Schema::array(row),
            timeout: None,
            coerces: false,
            is_imported: false,
            is_crowding: false,
            javascript: None,
            undo: None,
            route: None,
        }
    }

    /// Gives a table its query, after any arguments of its own.
    pub(crate) fn add_query(&mut self, types: &Types) {
        if let Some(row) = self.row() {
            let schema = query(row, types);
            let name = if self.params.fields.contains_key(QUERY) { OTHER_QUERY } else { QUERY };
            self.params.fields.insert(name.into(), Field { schema, optional: true });
        }
    }

    pub(crate) fn query_name(&self) -> &'static str {
        if self.params.fields.contains_key(OTHER_QUERY) { OTHER_QUERY } else { QUERY }
    }

    /// Its arguments, and of a table those before its query.
    #[doc(hidden)]
    pub fn own_params(&self) -> impl Iterator<Item = (&String, &Field)> {
        let query = self.row().map(|_| self.query_name());
        self.params.fields.iter().take_while(move |(name, _)| Some(name.as_str()) != query)
    }

    /// Whether it is a table that a script can only stream.
    pub fn is_large_table(&self) -> bool {
        self.delivery == Delivery::Stream
    }

    /// Whether a model is told that it is too large for an array.
    #[doc(hidden)]
    pub fn is_typed_as_large(&self) -> bool {
        self.is_large_table() || self.is_crowding
    }

    /// The type of its rows, if it is a table's method.
    pub fn row(&self) -> Option<&Schema> {
        match (&self.result.kind, self.delivery) {
            (Kind::Array(row), Delivery::Rows | Delivery::Stream) => Some(row),
            _ => None,
        }
    }
}

impl Spec {
    /// The names and types of a table's columns. None if the method gives no table.
    #[doc(hidden)]
    pub fn columns_of<'s>(&'s self, method: &'s Method) -> Option<Vec<(&'s str, &'s Schema)>> {
        Some(match &self.types().resolve(method.row()?).kind {
            Kind::Object(row) => {
                row.fields.iter().map(|(name, it)| (&**name, &it.schema)).collect()
            }
            _ => Vec::new(),
        })
    }

    /// An API of one table whose rows are `Row`s. A script can use it as an array, or stream it.
    pub fn table<Row: JsonSchema>(name: &str) -> Self {
        Self::of_table::<Row>(name, false)
    }

    /// The same for a table that would not fit in memory, which a script can only stream.
    pub fn large_table<Row: JsonSchema>(name: &str) -> Self {
        Self::of_table::<Row>(name, true)
    }

    fn of_table<Row: JsonSchema>(name: &str, large: bool) -> Self {
        let (row, mut types) = Importer::whole(&schema_of::<Row>(true));
        let row = Kind::Ref(types.add(&Row::schema_name(), row)).into();
        Self::new(None, vec![Method::table(&names::method_name(name), row, large, &types)], types)
    }
}

/// An object of optional fields.
fn closed(fields: impl IntoIterator<Item = (String, Schema)>) -> Object {
    let optional = |(name, schema)| (name, Field { schema, optional: true });
    Object { fields: fields.into_iter().map(optional).collect(), rest: Rest::Closed }
}

fn object(fields: impl IntoIterator<Item = (String, Schema)>) -> Schema {
    Kind::Object(closed(fields)).into()
}

fn query(row: &Schema, types: &Types) -> Schema {
    let none = IndexMap::new();
    let fields = if let Kind::Object(row) = &types.resolve(row).kind { &row.fields } else { &none };
    let mut filters = Vec::new();
    let mut orders = Vec::new();
    let direction = Schema::union(["asc", "desc"].map(|word| Kind::Const(word.into()).into()));
    for (name, field) in fields {
        if let Some(filter) = filter(&types.alternatives(&field.schema)) {
            filters.push((name.clone(), filter));
            orders.push((name.clone(), direction.clone()));
        }
    }
    let order = object(orders);
    let mut limit = Schema::from(Kind::Integer);
    limit.rules.insert("minimum".into(), 0.into());
    object([
        ("where".into(), object(filters)),
        ("orderBy".into(), Schema::union([order.clone(), Schema::array(order)])),
        ("limit".into(), limit),
    ])
}

/// What a column can be tested with, unless it holds lists or objects.
fn filter(alternatives: &[&Schema]) -> Option<Schema> {
    let widened = |schema: &&Schema| match &schema.kind {
        Kind::Null => Some(Kind::Never),
        Kind::Const(value) if value.is_string() => Some(Kind::String),
        Kind::Const(value) if value.is_number() => Some(Kind::Number),
        Kind::Const(_) | Kind::Boolean => Some(Kind::Boolean),
        Kind::Integer | Kind::Number => Some(Kind::Number),
        Kind::String => Some(Kind::String),
        _ => None,
    };
    let kinds: Vec<Kind> = alternatives.iter().map(widened).collect::<Option<_>>()?;
    let bound = Schema::union(kinds.into_iter().map(Schema::from));
    // Formats are left out, so that a year can stand for a date.
    let exact = alternatives.iter().map(|schema| schema.kind.clone());
    let value = Schema::union(exact.chain([Kind::Null]).map(Schema::from));
    let mut choices = Schema::array(value.clone());
    choices.rules.insert("maxItems".into(), MAX_CHOICES.into());
    let ranges = ["gt", "gte", "lt", "lte"].map(|name| (name.into(), bound.clone()));
    let tests = [
        ("in".into(), choices),
        ("ne".into(), value.clone()),
        ("means".into(), Kind::String.into()),
    ];
    Some(Schema::union([value, object(tests.into_iter().chain(ranges))]))
}
