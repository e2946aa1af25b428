//! A JSON Schema for the JSON in a text, from what a script does with it.

use serde_json::{Map, Value, json};

use super::values::hints::Hints;
use super::values::number::Scale;
use super::words::Words;
use crate::script::{JsonUse, Wish};

const MAX_DEPTH: usize = 6;
const MAX_PARTS: usize = 300;
/// Of an object whose values the script goes through.
const KEYS: [&str; 2] = ["first", "second"];

struct Shape<'h> {
    hints: &'h Hints,
    /// The names of the parts above the one in hand.
    within: Vec<&'h str>,
    parts: usize,
}

/// None if the script does nothing with it that tells.
pub(super) fn schema(hints: &Hints, root: &str) -> Option<Value> {
    let tells = |how: &JsonUse| !matches!(how, JsonUse::List | JsonUse::Length);
    let (root, _) = hints.json.uses.iter().find(|(name, how)| name == root && tells(how))?;
    Some(Shape { hints, within: Vec::new(), parts: 0 }.of(root))
}

impl<'h> Shape<'h> {
    fn of(&mut self, name: &'h str) -> Value {
        let uses = self.hints.json.uses.iter().filter(|(own, _)| own == name);
        let uses: Vec<&JsonUse> = uses.map(|(_, how)| how).collect();
        self.parts += 1;
        let has_room =
            self.within.len() < MAX_DEPTH && self.parts < MAX_PARTS && !self.within.contains(&name);
        let mut fields = Map::new();
        self.within.push(name);
        for how in uses.iter().filter(|_| has_room) {
            match how {
                JsonUse::Field(field) => _ = fields.insert(field.clone(), self.of(field)),
                JsonUse::Values(value) => {
                    let schema = self.of(value);
                    fields.extend(KEYS.map(|key| (key.to_owned(), schema.clone())));
                }
                _ => {}
            }
        }
        self.within.pop();
        let is_list = uses.contains(&&JsonUse::List)
            || uses.contains(&&JsonUse::Length) && !uses.contains(&&JsonUse::Text);
        let one = match fields.is_empty() {
            true => json!({ "type": self.simple_type(name, &uses) }),
            false => {
                json!({ "type": "object", "required": Vec::from_iter(fields.keys()), "properties": fields })
            }
        };
        if is_list { json!({ "type": "array", "items": one }) } else { one }
    }

    fn simple_type(&self, name: &str, uses: &[&JsonUse]) -> &'static str {
        let compared = self.hints.about(name).iter().find_map(|wish| match wish {
            Wish::Equals(value) | Wish::Above(value) | Wish::Below(value) => Some(value),
            _ => None,
        });
        match compared {
            _ if uses.contains(&&JsonUse::Text) => "string",
            _ if uses.contains(&&JsonUse::Number) => "number",
            Some(Value::Bool(_)) => "boolean",
            Some(Value::Number(_)) => "number",
            None if Scale::of_name(&Words::of(name), self.hints.today.year()).is_some() => "number",
            _ => "string",
        }
    }
}
