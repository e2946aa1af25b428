//! Names for the instances of a generic Rust type. schemars numbers them, as `Page` and `Page2`,
//! which tells a model nothing and changes with the order of the methods.

use indexmap::IndexMap;

use super::names::unique;
use super::{Kind, Schema, Types};

/// A schema as part of a name.
fn word_for(schema: &Schema, renamed: &IndexMap<String, String>) -> String {
    let inner = || schema.parts().map(|it| word_for(it, renamed)).collect::<String>();
    match &schema.kind {
        Kind::Ref(name) => renamed.get(name).unwrap_or(name).clone(),
        Kind::Array(_) => inner() + "List",
        Kind::Union(_) | Kind::Tuple(_) => inner(),
        Kind::String if schema.is_decimal() => "Decimal".into(),
        Kind::String => "String".into(),
        Kind::Integer => "Integer".into(),
        Kind::Number => "Number".into(),
        Kind::Boolean => "Boolean".into(),
        Kind::Null => String::new(),
        _ => "Value".into(),
    }
}

fn has_same_outline(one: &Schema, other: &Schema) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::Object(one), Kind::Object(other)) => one.fields.keys().eq(other.fields.keys()),
        (Kind::Array(_) | Kind::Tuple(_) | Kind::Union(_), _) => {
            std::mem::discriminant(&one.kind) == std::mem::discriminant(&other.kind)
                && one.parts().count() == other.parts().count()
        }
        _ => false,
    }
}

/// Walks some instances side by side, and gives each its part wherever they differ.
fn differences<'s>(schemas: &[&'s Schema], found: &mut [Vec<&'s Schema>]) {
    if schemas.iter().all(|it| it.kind == schemas[0].kind) {
        return;
    }
    if !schemas.iter().all(|it| has_same_outline(it, schemas[0])) {
        return found.iter_mut().zip(schemas).for_each(|(own, schema)| own.push(schema));
    }
    for index in 0..schemas[0].parts().count() {
        let parts: Option<Vec<&Schema>> = schemas.iter().map(|it| it.parts().nth(index)).collect();
        if let Some(parts) = parts {
            differences(&parts, found);
        }
    }
}

impl Types {
    /// Names each instance after what sets it apart, as `PageOfClaim`. Returns the new names.
    pub(crate) fn name_instances(&mut self) -> IndexMap<String, String> {
        let mut renamed = IndexMap::new();
        // Types are listed from the outside in, and an outer one is named after the inner.
        for (stem, first) in self.0.iter().rev() {
            let numbered =
                (2..).map_while(|number| self.0.get_key_value(&format!("{stem}{number}")));
            let is_instance =
                |(_, it): &(&String, &Schema)| it.doc == first.doc && has_same_outline(it, first);
            let (names, schemas): (Vec<&String>, Vec<&Schema>) =
                [(stem, first)].into_iter().chain(numbered).filter(is_instance).unzip();
            let mut found = vec![Vec::new(); names.len()];
            if names.len() > 1 {
                differences(&schemas, &mut found);
            }
            for (name, parts) in names.into_iter().zip(found) {
                // A part such as `next: Page<T>` is the instance itself.
                let parts = parts
                    .into_iter()
                    .filter(|it| !matches!(&it.kind, Kind::Ref(own) if own == name));
                let words: indexmap::IndexSet<String> =
                    parts.map(|it| word_for(it, &renamed)).collect();
                if !words.is_empty() {
                    let wanted = format!("{stem}Of{}", Vec::from_iter(words).join("And"));
                    let new = unique(&wanted, |it| {
                        self.0.contains_key(it) || renamed.values().any(|taken| taken == it)
                    });
                    renamed.insert(name.clone(), new);
                }
            }
        }
        self.0.values_mut().for_each(|schema| schema.rename(&renamed));
        for (old, new) in &renamed {
            // A saved script may have the old name in an annotation.
            if let Some(schema) = self.0.insert(old.clone(), Kind::Ref(new.clone()).into()) {
                self.0.insert(new.clone(), schema);
            }
        }
        renamed
    }
}
