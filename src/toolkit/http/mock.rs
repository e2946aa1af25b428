//! Made-up replies, from the listed hosts alone.

use standin_core::mock::MockContext;
use standin_core::script::result_field;
use url::Url;

use super::{Hosts, HttpReply};
use crate::toolkit::folder::extension;
use crate::toolkit::{made_up, markdown_table};
use crate::{Effect, Handler};

fn json_at(url: &Url, context: &MockContext, field: &str) -> String {
    made_up::json_text(context, field, |origin| crate::web::url(origin).as_ref() == Some(url))
}

fn reply(url: Url, context: &MockContext) -> HttpReply {
    let lines = made_up::lines(context, "text").join("\n");
    let (content_type, text) = match &*extension(url.path()) {
        kind if kind == "json" || context.is_parsed_as_json("text") => {
            ("application/json", json_at(&url, context, "text"))
        }
        "txt" | "md" | "csv" => ("text/plain", lines),
        _ => {
            let title = context.text("title", 0);
            (
                "text/html",
                format!(
                    "<html><head><title>{title}</title></head><body><h1>{title}</h1>\n<p>{lines}</p></body></html>"
                ),
            )
        }
    };
    HttpReply { url: url.into(), content_type: content_type.into(), text }
}

fn page(url: Url, context: &MockContext) -> String {
    let field = result_field("page");
    if extension(url.path()) == "json" || context.is_parsed_as_json(&field) {
        return json_at(&url, context, &field);
    }
    let row = |row| vec![context.text("name", row), (row + 1).to_string()];
    let rows = [vec!["Name".into(), "Rank".into()], row(0), row(1)];
    let title = format!("# {}", context.text("title", 0));
    let link = format!("[More]({}/more)", url.origin().ascii_serialization());
    let text = made_up::lines(context, &field).join("\n\n");
    [title, text, markdown_table::table(&rows, true), link].join("\n\n")
}

/// `get` and `page`.
pub(super) fn handlers(hosts: &Hosts, context: MockContext) -> Vec<Handler> {
    let own_hosts = hosts.clone();
    let own_context = context.clone();
    let get = Handler::new("get", Effect::Read, move |url: String| {
        std::future::ready(own_hosts.url(&url).map(|url| reply(url, &own_context)))
    });
    let hosts = hosts.clone();
    let page = Handler::new("page", Effect::Read, move |url: String| {
        std::future::ready(hosts.url(&url).map(|url| page(url, &context)))
    });
    vec![get, page]
}
