//! Lists that come in pages: getting them all, and saying so whenever some were left.
//!
//! What a reply says of the rest ([`signs`]) is read apart from the way to the rest ([`next`]). So a
//! list whose way is unknown still gets its warning.

mod all;
mod arguments;
mod declared;
mod doubt;
mod fields;
mod gathered;
mod inner;
mod ledger;
mod list;
mod names;
mod next;
mod signs;
mod stated;
mod unread;

use serde_json::Value;

use super::Arguments;
use crate::schema::{Field, Kind, Schema, Types};
use crate::{ApiError, CallContext, Effect, Method, Result};
use arguments::{Params, Role};
use declared::Declared;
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
        let given = method.params.fields.get("args").map(|it| types.resolve(&it.schema).clone());
        let mut given = given.unwrap_or_default();
        let params = Params::of(&given, types, &known.identifiers);
        let params = params.with_stated(&stated, &given, types, method.name())?;
        let reads = method.effect() == Effect::Read;
        let declared = Declared::of(method.result(), types);
        // These two as often take a record's own key.
        let is_doubtful = |name: &str| matches!(name, "after" | "marker") && declared.lacks_token();
        let gets_tokens = params.with_role(Role::Cursor).is_some_and(|it| !is_doubtful(&it.name));
        let has_pages =
            params.has_position() || stated.next.is_some() || known.has_link || declared.has_link();
        let mut offers_all = false;
        if let Kind::Object(object) = &mut given.kind
            && reads
            && has_pages
            && !stated.none
            && !object.fields.contains_key(ALL)
        {
            let doc = Some("Gets every page, as one result.".into());
            let schema = Schema { doc, ..Kind::Boolean.into() };
            object.fields.insert(ALL.into(), Field { schema, optional: true });
            method.params.fields["args"].schema = given;
            offers_all = true;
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
        let mut arguments = match arguments.remove("args") {
            Some(Value::Object(fields)) => fields,
            _ => Arguments::new(),
        };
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
