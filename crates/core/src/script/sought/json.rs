//! What a script does with JSON that it parses out of a text. No type says what that holds, so a
//! mock can only give it the shape that the script expects.

use serde::{Deserialize, Serialize};

use super::flow::Flow;
use super::terms::MAX_TERMS;
use super::walk::Walker;
use crate::text::is_among;

const LIST_METHODS: &str = "map flatMap filter find findLast findIndex some every forEach reduce sort toSorted \
    reverse toReversed join flat push unshift pop shift splice";
const TEXT_METHODS: &str = "trim trimStart trimEnd toLowerCase toUpperCase split startsWith endsWith replace \
    replaceAll match matchAll padStart padEnd localeCompare substring charAt normalize";

/// Parts of the JSON go by their field's name, and a list's items by the list's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ParsedJson {
    pub texts: Vec<ParsedText>,
    pub uses: Vec<(String, JsonUse)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParsedText {
    /// The field that has the text.
    pub field: String,
    /// The path or the URL that it was read from, if the script spells that out.
    pub origin: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JsonUse {
    Field(String),
    /// It goes through the values of an object, which have this name.
    Values(String),
    List,
    /// It is a list or a text.
    Length,
    Text,
    Number,
}

impl ParsedText {
    /// The name of the whole value.
    pub fn root(&self) -> String {
        format!("JSON in {} of {}", self.field, self.origin.as_deref().unwrap_or_default())
    }
}

impl Flow {
    /// The same in a list that the script makes.
    pub fn in_own_list(self) -> Self {
        Self { json_lists: self.json_lists.map(|lists| lists.saturating_add(1)), ..self }
    }

    pub fn item(self) -> Self {
        Self { json_lists: self.json_lists.map(|lists| lists.saturating_sub(1)), ..self }
    }
}

impl Walker<'_> {
    pub fn parsed_as_json(&mut self, text: Flow) -> Flow {
        let mut roots = Vec::new();
        for field in &text.fields {
            let parsed = ParsedText { field: field.to_string(), origin: text.origin.clone() };
            roots.push(parsed.root().into());
            let known = &mut self.found.json.texts;
            if known.len() < MAX_TERMS && !known.contains(&parsed) {
                known.push(parsed);
            }
        }
        let json_lists = (!roots.is_empty()).then_some(0);
        // A test of the value is still one of the field that has its text.
        Flow { fields: [roots, text.fields].concat(), json_lists, ..text }
    }

    pub fn note_use(&mut self, value: &Flow, how: JsonUse) {
        if value.json_lists != Some(0) {
            return;
        }
        for field in &value.fields {
            let known = &mut self.found.json.uses;
            let found = (field.to_string(), how.clone());
            if known.len() < MAX_TERMS && !known.contains(&found) {
                known.push(found);
            }
        }
    }

    pub fn note_field(&mut self, owner: &Flow, name: &str) {
        self.note_use(
            owner,
            if name == "length" { JsonUse::Length } else { JsonUse::Field(name.into()) },
        );
    }

    pub fn note_method(&mut self, receiver: &Flow, name: &str) {
        if is_among(name, LIST_METHODS) {
            self.note_use(receiver, JsonUse::List);
        } else if is_among(name, TEXT_METHODS) {
            self.note_use(receiver, JsonUse::Text);
        } else if name == "toFixed" {
            self.note_use(receiver, JsonUse::Number);
        }
    }

    /// For a list that the script goes through.
    pub fn item_of(&mut self, list: Flow) -> Flow {
        self.note_use(&list, JsonUse::List);
        list.item()
    }

    /// What a computed key gives.
    pub fn looked_up(&mut self, owner: Flow) -> Flow {
        let has_values = |(name, how): &(String, JsonUse)| {
            matches!(how, JsonUse::Values(_)) && owner.fields.iter().any(|it| it == name.as_str())
        };
        if owner.json_lists == Some(0) && self.found.json.uses.iter().any(has_values) {
            return self.values_of(&owner, "values").item();
        }
        owner.item()
    }

    /// What `Object.values`, `entries` or `keys` gives for a part of the JSON.
    pub fn values_of(&mut self, object: &Flow, method: &str) -> Flow {
        let name = format!("value of {}", object.fields.first().map_or("", |it| it.as_str()));
        self.note_use(object, JsonUse::Values(name.clone()));
        let value = Flow { fields: vec![name.into()], json_lists: Some(0), ..Flow::default() };
        match method {
            "values" => value.in_own_list(),
            "entries" => value.in_own_list().in_own_list(),
            _ => Flow::default(),
        }
    }
}
