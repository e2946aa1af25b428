//! Lists that come in pages: getting them all, and saying so whenever some were left.
//!
//! What a reply says of the rest ([`signs`]) is read apart from the way to the rest ([`next`]). So a
//! list whose way is unknown still gets its warning.

mod all;
mod arguments;
mod doubt;
mod fields;
mod gathered;
mod inner;
mod ledger;
mod list;
mod names;
mod next;
mod reply_type;
mod signs;
mod stated;
mod unread;

use serde_json::Value;

use super::Arguments;
use super::json::into_fields;
use crate::schema::{Field, Kind, Schema, Types};
use crate::{ApiError, CallContext, Effect, Method, Result};
use arguments::{Params, Role};
use reply_type::ReplyType;
pub use stated::Paging;
pub(super) use stated::Statements;

/// The argument that asks for every page.
const ALL: &str = "allPages";

/// One reply.
pub(super) struct Page {
    pub value: Value,
    /// Its headers or other metadata, as an object.
    pub headers: Value,
    pub bytes: usize,
}

/// Makes the requests of one call.
pub(super) trait Fetch: Send {
    /// Whether a page can be asked for by its URL.
    const FOLLOWS_LINKS: bool;

    fn page(
        &mut self,
        arguments: &Arguments,
        link: Option<&str>,
    ) -> impl Future<Output = Result<Page, ApiError>> + Send;
}

/// What a source knows of a method besides its types.
#[derive(Default)]
pub(super) struct Known<'k> {
    /// Tells the source from a run's others.
    pub source: &'k str,
    /// Arguments that name a thing, whatever they are called: the `page` of `/wiki/{page}`.
    pub identifiers: Vec<&'k str>,
    /// Whether its reply is declared to have a link to the next page.
    pub has_link: bool,
    pub max_bytes: usize,
}

/// How one method's list comes in pages, if it does.
pub(super) struct Pager {
    source: String,
    method: String,
    params: Params,
    stated: Paging,
    reads: bool,
    /// Whether scripts can pass [`ALL`].
    offers_all: bool,
    /// Whether a reply would have a token if there were a next page.
    gets_tokens: bool,
    max_bytes: usize,
}

impl Pager {
    /// Gives the method the argument [`ALL`] if it has pages. It takes one object, named `args`.
    pub fn new(
        method: &mut Method,
        types: &Types,
        stated: &Statements,
        known: &Known,
    ) -> Result<Self> {
        let stated = stated.of(method);
        let no_arguments = Schema::default();
        let given =
            method.params.fields.get("args").map_or(&no_arguments, |it| types.resolve(&it.schema));
        let params = Params::of(given, types, &known.identifiers);
        let params = params.with_stated(&stated, given, types, method.name())?;
        let reads = method.effect() == Effect::Read;
        let reply = || ReplyType::of(method.result(), types);
        // These two as often take a record's own key.
        let is_doubtful = |name: &str| matches!(name, "after" | "marker") && reply().lacks_token();
        let gets_tokens = params.with_role(Role::Cursor).is_some_and(|it| !is_doubtful(&it.name));
        let has_pages = || {
            params.has_position() || stated.next.is_some() || known.has_link || reply().has_link()
        };
        let has_room = matches!(&given.kind, Kind::Object(it) if !it.fields.contains_key(ALL));
        let offers_all = reads && !stated.none && has_room && has_pages();
        if offers_all {
            method.params.fields["args"].schema = with_all(given.clone());
        }
        Ok(Self {
            source: known.source.into(),
            method: method.name().into(),
            params,
            stated,
            reads,
            offers_all,
            gets_tokens,
            max_bytes: known.max_bytes,
        })
    }

    /// One page, or all of them if the arguments say so.
    pub async fn call<F: Fetch>(
        &self,
        fetch: &mut F,
        mut arguments: Arguments,
        context: &CallContext,
    ) -> Result<Value, ApiError> {
        let mut arguments = into_fields(arguments.remove("args").unwrap_or_default());
        let wants_all = self.offers_all && arguments.shift_remove(ALL) == Some(true.into());
        if wants_all {
            return self.all_pages(fetch, arguments, context).await;
        }
        let page = fetch.page(&arguments, None).await?;
        if !self.stated.none {
            self.note_page(&arguments, &page, F::FOLLOWS_LINKS, context);
        }
        Ok(page.value)
    }
}

fn with_all(mut arguments: Schema) -> Schema {
    if let Kind::Object(object) = &mut arguments.kind {
        let doc = Some("Gets every page, as one result.".into());
        let schema = Schema { doc, ..Kind::Boolean.into() };
        object.fields.insert(ALL.into(), Field { schema, optional: true });
    }
    arguments
}
