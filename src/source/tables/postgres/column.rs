//! Postgres's types: how each is selected, read, and compared with a script's values.

use indexmap::IndexMap;
use serde_json::Value;
use standin_core::source::DateForm;

use crate::schema::{Kind, Schema};
use crate::source::tables::sql::{Dialect, quoted};
use crate::source::tables::table::{self, date_format};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Boolean,
    /// With its name in SQL.
    Number(&'static str),
    /// With its name in SQL, and its format.
    Date(&'static str, &'static str),
    Uuid,
    Bytes,
    Json,
    Text,
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub kind: Type,
    pub list: bool,
    required: bool,
    is_decimal: bool,
}

impl Column {
    pub fn new(name: &str, element: Option<&str>, required: bool) -> Self {
        let kind = match element.unwrap_or(name) {
            "bool" => Type::Boolean,
            "int2" | "int4" => Type::Number("int4"),
            "int8" => Type::Number("int8"),
            "float4" => Type::Number("float4"),
            "float8" => Type::Number("float8"),
            "numeric" => Type::Number("numeric"),
            "money" if element.is_none() => Type::Number("money"),
            "date" => Type::Date("date", "date"),
            "timestamp" => Type::Date("timestamp", "partial-date-time"),
            "timestamptz" => Type::Date("timestamptz", "date-time"),
            "uuid" => Type::Uuid,
            "bytea" if element.is_none() => Type::Bytes,
            "json" | "jsonb" => Type::Json,
            _ => Type::Text,
        };
        let is_decimal = matches!(kind, Type::Number("numeric" | "money"));
        Self { kind, list: element.is_some(), required, is_decimal }
    }

    pub fn make_text(&mut self) {
        if matches!(self.kind, Type::Number(_) | Type::Boolean | Type::Json) {
            self.kind = Type::Text;
        }
    }

    pub fn is_date(&self) -> bool {
        matches!(self.kind, Type::Date(..))
    }

    pub fn is_text(&self) -> bool {
        self.list || matches!(self.kind, Type::Text | Type::Bytes | Type::Json)
    }

    /// A condition that its value is too large to be exact in JavaScript, if it can be.
    pub fn too_long(&self, name: &str) -> Option<String> {
        let can = !self.list && matches!(self.kind, Type::Number("int8" | "numeric"));
        can.then(|| format!("{name} NOT BETWEEN -9007199254740991 AND 9007199254740991"))
    }

    pub fn schema(&self) -> Schema {
        let (kind, format) = match self.kind {
            Type::Boolean => (Kind::Boolean, None),
            Type::Number(_) => (Kind::Number, None),
            Type::Date(_, format) => (Kind::String, Some(format)),
            Type::Uuid => (Kind::String, Some("uuid")),
            Type::Bytes => (Kind::String, Some("byte")),
            Type::Json => (Kind::Any, None),
            Type::Text => (Kind::String, None),
        };
        let mut each = table::column(vec![kind], format, !self.list && !self.required);
        if self.is_decimal {
            each.set_decimal();
        }
        match self.list {
            true => table::column(vec![Schema::array(each).kind], None, !self.required),
            false => each,
        }
    }

    /// The column as text that [`value`](Self::value) reads.
    pub fn selected(&self, name: &str) -> String {
        let name = format!("t.{}", quoted(name));
        match self.kind {
            Type::Text if self.list => format!("to_json({name}::text[])::text"),
            _ if self.list => format!("to_json({name})::text"),
            Type::Number("money") => format!("{name}::numeric::text"),
            Type::Date(..) => format!("(to_json({name}) #>> '{{}}')"),
            Type::Bytes => format!("replace(encode({name}, 'base64'), chr(10), '')"),
            _ => format!("{name}::text"),
        }
    }

    pub fn value(&self, text: &str) -> Option<Value> {
        match self.kind {
            Type::Boolean | Type::Number(_) | Type::Json => serde_json::from_str(text).ok(),
            _ if self.list => serde_json::from_str(text).ok(),
            _ => Some(text.into()),
        }
    }

    /// The type to compare these values in, so that an index serves. With none, they are compared as text.
    fn native(&self, values: &[Value]) -> Option<&'static str> {
        let all = |test: fn(&str) -> bool| values.iter().all(|it| it.as_str().is_some_and(test));
        match self.kind {
            Type::Boolean => Some("bool"),
            Type::Number("int4" | "int8") if values.iter().all(Value::is_i64) => Some("int8"),
            Type::Number(float @ ("float4" | "float8")) => Some(float),
            Type::Number(_) => Some("numeric"),
            Type::Date("date", _) => all(|it| it.len() == 10 && is_moment(it)).then_some("date"),
            Type::Date(name, _) => all(is_moment).then_some(name),
            Type::Uuid => all(is_uuid).then_some("uuid"),
            _ => None,
        }
    }
}

fn is_moment(text: &str) -> bool {
    date_format(text).is_some()
        && text.trim_end_matches('Z').parse::<jiff::civil::DateTime>().is_ok()
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'))
}

pub(super) struct Statement<'a> {
    pub columns: &'a IndexMap<String, Column>,
    /// Each parameter is a list of texts.
    pub values: Vec<Vec<String>>,
}

impl Statement<'_> {
    /// The column and the values as an array, in one type, and whether that is text.
    fn sides(&mut self, name: &str, values: &[Value]) -> (String, String, bool) {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.values.push(values.iter().map(text).collect());
        let list = format!("${}::text[]", self.values.len());
        let own = format!("t.{}", quoted(name));
        let Some(column) = self.columns.get(name) else { return (own, list, true) };
        match column.native(values) {
            Some(native) if column.kind == Type::Number("money") => {
                (format!("{own}::numeric"), format!("{list}::{native}[]"), false)
            }
            Some(native) => (own, format!("{list}::{native}[]"), false),
            None => (column.selected(name), list, true),
        }
    }
}

impl Dialect for Statement<'_> {
    fn one_of(&mut self, column: &str, values: &[Value]) -> String {
        let (own, list, _) = self.sides(column, values);
        format!("{own} = ANY({list})")
    }

    fn beyond(&mut self, column: &str, operator: &str, value: &Value) -> String {
        let (own, list, is_text) = self.sides(column, std::slice::from_ref(value));
        format!("{own}{} {operator} ({list})[1]", if is_text { " COLLATE \"C\"" } else { "" })
    }

    fn has_dates(&self, column: &str) -> bool {
        self.date_form(column).is_some()
    }

    fn date_form(&self, column: &str) -> Option<DateForm> {
        match self.columns.get(column)?.kind {
            Type::Date("date", _) => Some(DateForm::Day),
            Type::Date("timestamp", _) => Some(DateForm::Local),
            Type::Date(..) => Some(DateForm::Zoned),
            _ => None,
        }
    }

    fn sorted(&self, name: &str) -> String {
        match self.columns.get(name).filter(|column| column.is_text()) {
            Some(column) => format!("{} COLLATE \"C\"", column.selected(name)),
            None => format!("t.{}", quoted(name)),
        }
    }
}
