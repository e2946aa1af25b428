//! A record may hold the first page of a list of its own, as an invoice holds its lines.

use serde_json::Value;
use standin_core::json::text_of;

use super::Pager;
use super::ledger::{Ledger, Open};
use super::list::{List, id_of};
use super::names::{self, is_among, plain};
use crate::CallContext;

impl Pager {
    pub(super) fn warn_of_inner_lists(
        &self,
        reply: &Value,
        list: Option<&List>,
        context: &CallContext,
    ) {
        let records = match list {
            Some(list) if self.is_listing(reply) => list.records(reply),
            _ => vec![reply],
        };
        for record in records {
            let Some(name) = cut_list_in(record) else { continue };
            let id = id_of(record).map(text_of);
            let topic = format!("inner list {} {} {name} {id:?}", self.source, self.method);
            let text = format!(
                "a record from api.{} holds only the first page of its `{name}`; another method may list them all",
                self.method
            );
            context.warn_about(&topic, text);
            let method_part = plain(name).trim_end_matches('s').into();
            let open = Open {
                topic,
                list: None,
                values: Vec::from_iter(id),
                method_part,
                is_position: false,
            };
            Ledger::with(context, |ledger| ledger.add(open));
        }
    }
}

/// The name of a field that has a list, and says that the list goes on.
fn cut_list_in(record: &Value) -> Option<&str> {
    let says_more = |(key, value): (&String, &Value)| match value {
        Value::Bool(true) => is_among(&plain(key), names::HAS_MORE),
        Value::String(url) => {
            key.starts_with("next") && is_among(&plain(key), names::NEXT_LINKS) && !url.is_empty()
        }
        Value::Object(info) => {
            key == "pageInfo" && info.get("hasNextPage") == Some(&Value::Bool(true))
        }
        _ => false,
    };
    record.as_object()?.iter().find_map(|(key, value)| {
        if let Some(name) = key.strip_suffix("@odata.nextLink").filter(|it| !it.is_empty()) {
            return Some(name);
        }
        let fields = value.as_object()?;
        let is_cut = fields.iter().any(says_more) && fields.values().any(Value::is_array);
        is_cut.then_some(key.as_str()).or_else(|| cut_list_in(value))
    })
}
