//! Lists that come in pages: which page a call asks for, and what a reply says of the others.

use serde_json::Value;

use super::arguments::{Argument, Param, declared};
use crate::Method;
use crate::mock::values::Values;
use crate::mock::values::described::Described;
use crate::mock::values::number::numeric_value;
use crate::mock::words::{is_among, plain};
use crate::script::Wish;
use crate::spec::{Kind, Schema, Types};

/// Records on a page, where neither the call nor the API says.
const USUAL_SIZE: usize = 10;
/// The longest page that the mock has more records than.
pub(super) const MAX_SIZE: usize = 1000;

/// Sizes and offsets are cut to this, so that sums of them cannot overflow.
const MAX_COUNT: f64 = 1e9;

/// What an argument says of pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PageParam {
    /// A token from the last reply, or the key of the last record.
    Cursor,
    /// The same, for the page before that record.
    Before,
    Number,
    Offset,
    Size,
    /// The `allPages` of an OpenAPI method.
    All,
}

/// What a field beside a list says of pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mock) enum PageField {
    /// The next page, as a token, a number or a link, whichever its type allows.
    Next,
    NextLink,
    Previous,
    HasPrevious,
    HasMore,
    IsLast,
    Total,
    /// The total, or this page's length if the total stands beside it.
    Count,
    Pages,
    Number,
    Size,
    Offset,
}

impl PageField {
    pub fn of(name: &str) -> Option<Self> {
        let name = plain(name);
        let known = match name.as_str() {
            "next" | "nextpage" | "nextoffset" | "nexttoken" | "nextmarker" | "continue"
            | "after" => Some(Self::Next),
            "nextpageuri" | "nextpageurl" | "nexturl" | "nexturi" | "nextlink"
            | "odatanextlink" | "nextrecordsurl" => Some(Self::NextLink),
            "prev" | "previous" | "prevpage" | "previouspage" | "previouspageuri"
            | "prevpageurl" | "before" => Some(Self::Previous),
            "hasprevious" | "haspreviouspage" | "hasprev" => Some(Self::HasPrevious),
            "hasmore" | "hasnextpage" | "hasnext" | "more" | "istruncated" | "truncated" => {
                Some(Self::HasMore)
            }
            "last" | "islast" | "islastpage" | "done" => Some(Self::IsLast),
            "total" | "totalcount" | "totalitems" | "totalresults" | "totalelements"
            | "totalrecords" | "totalsize" | "numfound" => Some(Self::Total),
            "count" => Some(Self::Count),
            "totalpages" | "pagecount" | "pages" | "numpages" | "lastpage" => Some(Self::Pages),
            "page" | "currentpage" | "pagenumber" | "number" => Some(Self::Number),
            "perpage" | "pagesize" | "limit" | "size" | "maxresults" => Some(Self::Size),
            "offset" | "start" | "startat" | "skip" => Some(Self::Offset),
            _ => None,
        };
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        known.or(match has(&["cursor", "pagetoken", "pagingtoken", "continuation"]) {
            true if has(&["prev", "before", "start"]) => Some(Self::Previous),
            true if !name.ends_with("cursors") => Some(Self::Next),
            _ => None,
        })
    }

    /// Whether a field points to a further page. A list inside a record has none.
    pub fn leads_on(name: &str) -> bool {
        matches!(Self::of(name), Some(Self::Next | Self::NextLink | Self::HasMore))
    }
}

impl PageParam {
    fn of(types: &Types, param: Param) -> Option<Self> {
        const CURSORS: &str = "cursor startcursor pagecursor nextcursor pagetoken nexttoken nextpagetoken continuationtoken continuation continue paginationtoken marker after pageafter startingafter afterid";
        let name = plain(param.name);
        let is_number = || {
            types
                .alternatives(param.schema)
                .iter()
                .any(|it| matches!(it.kind, Kind::Integer | Kind::Number))
        };
        let is_date = || {
            let described = Described::of(param.schema.doc.as_deref());
            let is_formatted = types
                .alternatives(param.schema)
                .iter()
                .any(|it| it.format().is_some_and(|format| format.contains("date")));
            is_formatted
                || described.date_layout().is_some()
                || described.says(&["timestamp", " date", "iso 8601"])
        };
        Some(match name.as_str() {
            "allpages" => Self::All,
            "after" if is_date() => return None,
            "endingbefore" | "beforeid" | "pagebefore" | "beforecursor" => Self::Before,
            name if is_among(name, CURSORS) || name.ends_with("cursor") => Self::Cursor,
            "page" | "offset" if !is_number() => Self::Cursor,
            "page" | "pagenumber" | "pageindex" | "pageno" | "pagenum" => Self::Number,
            "offset" | "skip" | "startat" | "startindex" | "start" if is_number() && !is_date() => {
                Self::Offset
            }
            "limit" | "perpage" | "pagesize" | "pagelimit" | "maxresults" | "maxitems" | "top"
            | "take" => Self::Size,
            "size" | "count" | "first" | "rows" | "max" if is_number() => Self::Size,
            _ => return None,
        })
    }
}

pub(super) fn takes_pages(types: &Types, method: &Method) -> bool {
    declared(types, method).into_iter().any(|param| PageParam::of(types, param).is_some())
}

/// The size of the longest page that a script's text can ask of a method. None if it has no pages.
pub(super) fn longest_page(values: &Values, method: &Method) -> Option<usize> {
    let pager = Pager::take(values.spec.types(), method, &mut Vec::new(), |_| false, &mut false);
    let asked = pager.param(PageParam::Size).map_or(&[][..], |name| values.hints.about(name));
    let asked = asked
        .iter()
        .filter_map(|wish| if let Wish::Equals(size) = wish { size.as_u64() } else { None });
    pager
        .way_on()
        .map(|_| asked.map(|size| size as usize).fold(pager.size, usize::max).min(MAX_SIZE))
}

fn count_rule(types: &Types, schema: &Schema, keyword: &str) -> Option<usize> {
    let mut schemas = [schema].into_iter().chain(types.alternatives(schema));
    schemas.find_map(|it| it.number_rule(keyword)).map(|it| it as usize)
}

/// The records on a page, by the schema of the argument that sets their number.
fn page_size(types: &Types, schema: &Schema, asked: Option<usize>) -> usize {
    let described = Described::of(schema.doc.as_deref());
    let default = count_rule(types, schema, "default").filter(|size| *size > 0);
    let size = asked.or(default).or_else(|| described.default_count()).unwrap_or(USUAL_SIZE);
    size.min(described.greatest_count().unwrap_or(usize::MAX)).min(MAX_COUNT as usize)
}

/// The number of the first page, if the schema of the page argument tells it.
fn first_page(types: &Types, schema: &Schema) -> Option<usize> {
    const FROM_ZERO: &[&str] =
        &["zero-based", "0-based", "0-indexed", "from 0", "at 0", "from zero"];
    const FROM_ONE: &[&str] =
        &["one-based", "1-based", "1-indexed", "from 1", "at 1", "first page is 1"];
    let described = Described::of(schema.doc.as_deref());
    // An unsigned type has the minimum 0 however its pages are counted.
    let is_unsigned = types
        .alternatives(schema)
        .iter()
        .any(|it| it.format().is_some_and(|format| format.starts_with("uint")));
    let least = count_rule(types, schema, "minimum").filter(|least| *least > 0 || !is_unsigned);
    count_rule(types, schema, "default")
        .or(least)
        .or(described.says(FROM_ZERO).then_some(0))
        .or(described.says(FROM_ONE).then_some(1))
}

/// Where a page begins.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Start {
    At(usize),
    After(Value),
    /// It ends before this.
    Before(Value),
}

/// The paging of one call.
pub(super) struct Pager<'s> {
    params: Vec<(PageParam, Param<'s>)>,
    /// The size that the call gave.
    pub asked_size: Option<usize>,
    pub size: usize,
    pub start: Start,
    /// The number of the API's first page: 0 or 1.
    pub first_number: usize,
    pub wants_all: bool,
}

impl<'s> Pager<'s> {
    /// Takes its own arguments out of the call's. `is_field` says whether a record has a field of a name.
    pub fn take(
        types: &'s Types,
        method: &'s Method,
        arguments: &mut Vec<Argument>,
        is_field: impl Fn(&str) -> bool,
        has_page_zero: &mut bool,
    ) -> Self {
        let is_filter = |param: &Param| {
            is_among(param.name, "size count page start first rows max") && is_field(param.name)
        };
        let params = declared(types, method).into_iter().filter(|param| !is_filter(param));
        let params: Vec<(PageParam, Param)> =
            params.filter_map(|param| Some((PageParam::of(types, param)?, param))).collect();
        let mut given = Vec::new();
        arguments.retain(|argument| {
            let role =
                params.iter().find(|(_, param)| param.name == argument.name).map(|(role, _)| *role);
            given.extend(role.map(|role| (role, argument.value.clone())));
            role.is_none()
        });
        given.retain(|(_, value)| !value.is_null() && *value != "");
        // A `page` or an `offset` that is typed as text may still count.
        for (role, value) in &mut given {
            let is_small = numeric_value(value).is_some_and(|count| count < 1e6);
            match params.iter().find(|(it, _)| it == role).map(|(_, param)| param.name) {
                Some("page") if is_small => *role = PageParam::Number,
                Some("offset") if is_small => *role = PageParam::Offset,
                _ => {}
            }
        }
        let value = |wanted: PageParam| {
            given.iter().find(|(role, _)| *role == wanted).map(|(_, value)| value)
        };
        let count =
            |wanted| value(wanted).and_then(numeric_value).map(|it| it.min(MAX_COUNT) as usize);
        let schema_of = |wanted: PageParam| {
            params.iter().find(|(role, _)| *role == wanted).map(|(_, param)| param.schema)
        };
        let asked_size = count(PageParam::Size).filter(|size| *size > 0);
        let size = schema_of(PageParam::Size)
            .map_or(USUAL_SIZE, |schema| page_size(types, schema, asked_size));
        // Where nothing says how pages are counted, a script that asks for page 0 is believed.
        *has_page_zero |= count(PageParam::Number) == Some(0);
        let first_number = schema_of(PageParam::Number)
            .and_then(|schema| first_page(types, schema))
            .unwrap_or(usize::from(!*has_page_zero))
            .min(1);
        let start =
            match (value(PageParam::Cursor), count(PageParam::Offset), count(PageParam::Number)) {
                (Some(cursor), ..) => Start::After(cursor.clone()),
                _ if let Some(cursor) = value(PageParam::Before) => Start::Before(cursor.clone()),
                (_, Some(offset), _) => Start::At(offset),
                (.., number) => {
                    Start::At(number.unwrap_or(0).saturating_sub(first_number).saturating_mul(size))
                }
            };
        Self {
            wants_all: value(PageParam::All) == Some(&Value::Bool(true)),
            params,
            asked_size,
            size,
            start,
            first_number,
        }
    }

    /// The name of the argument that has this role.
    pub fn param(&self, wanted: PageParam) -> Option<&'s str> {
        self.params.iter().find(|(role, _)| *role == wanted).map(|(_, param)| param.name)
    }

    /// The argument with which a script gets past the first page, if there is one.
    pub fn way_on(&self) -> Option<&'s str> {
        [PageParam::All, PageParam::Cursor, PageParam::Number, PageParam::Offset]
            .into_iter()
            .find_map(|role| self.param(role))
    }
}
