//! A table as SQL declares it.

use super::{Column, Table, Type};

const MAX_CHOICES: usize = 30;

impl Table {
    pub(super) fn declaration(&self) -> String {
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
        let needed = self.is_parameter.then(|| format!("WHERE {} = ?", self.name));
        let notes: Vec<String> =
            needed.into_iter().chain(self.doc.clone()).chain(choices).collect();
        let note = comment(Some(notes.join(", ")).filter(|it| !it.is_empty()));
        format!("{} {kind}{key}{note}", self.name)
    }
}

fn comment(text: Option<String>) -> String {
    let text = text.map(|it| it.replace("*/", "* /").replace(['\n', '\r'], " "));
    text.map(|it| format!(" /* {it} */")).unwrap_or_default()
}
