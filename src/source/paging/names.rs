//! The names that APIs give to the parts of paging, in lower case and without punctuation.

pub use standin_core::text::{is_among, plain};

pub const CURSOR_ARGUMENTS: &str = "nexttoken continue paginationtoken paginationkey startingtoken marker after pageafter skiptoken exclusivestartkey bookmark scrollid next nextpage";
/// They take the id of the last record.
pub const AFTER_ARGUMENTS: &str = "startingafter startafter afterid lastid sinceid";
pub const NUMBERS: &str = "page pagenumber pageno pagenum pageindex currentpage";
pub const OFFSETS: &str =
    "offset pageoffset skip skipcount startat startindex resultoffset sysparmoffset";
/// These are as often a time as an offset.
pub const DOUBTFUL_OFFSETS: &str = "start from";
pub const SIZES: &str =
    "limit pagelimit perpage pagesize pagelen size maxresults maxitems itemsperpage top take rows";

/// Fields of a reply that mean the same wherever they stand.
pub const NEXT_LINKS: &str = "nextlink odatanextlink nexturl nexturi nexthref nextpageurl nextpageuri nextpagelink nextrecordsurl";
pub const NEXT_TOKENS: &str = "nextcursor nextpagecursor nextpagetoken nexttoken nextmarker nextoffset nextpageoffset nextpagestart nextstart nextrange nextpage continuationtoken nextcontinuationtoken continuation continue paginationtoken lastevaluatedkey scrollid";
pub const HAS_MORE: &str = "hasmore hasmoreresults hasmoreitems hasmorepages hasnextpage hasnext morerecords moreresult moreresults moreitemsincollection istruncated";
/// When they are false, there may still be more.
pub const IS_CUT: &str = "truncated incompleteresults exceededtransferlimit";
pub const TOTALS: &str = "filtercount recordsfiltered totalcount totalitems totalresults totalelements totalrecords totalentries totalrows totalrowcount totalhits estimatedtotalhits totalrecordcount numfound odatacount";
pub const PAGE_COUNTS: &str = "totalpages pagecount numpages nbpages lastpage";

/// Fields that mean paging only in the reply of a method that lists.
pub const DOUBTFUL_TOKENS: &str =
    "next endcursor aftercursor cursor pagetoken after marker bookmark offset page";
pub const IS_LAST: &str = "last islast islastpage lastpage done endofstream";
/// Our name for the last record's cursor, which is there whether or not more follow.
pub const LAST_CURSOR: &str = "lastcursor";

/// A list with one of these names is the one that comes in pages.
pub const LISTS: &str = "data items results result records value values content rows entries elements hits docs edges nodes list objects resources";
/// One with these is not.
pub const SIDE_LISTS: &str = "included includes errors warnings messages links link facets aggregations columns fields headers filters sort schemas";

pub fn is_next_token(plain: &str) -> bool {
    let ends = ["token", "cursor", "marker", "page", "offset", "after", "index", "key"];
    // A last page may have a token for the changes that come later.
    let leads_elsewhere = ["sync", "delta", "poll", "back"].iter().any(|part| plain.contains(part));
    is_among(plain, NEXT_TOKENS)
        || plain.starts_with("next")
            && ends.iter().any(|end| plain.ends_with(end))
            && !leads_elsewhere
}

/// Whether a list under this name has links, such as one with `rel: "next"`.
pub fn is_list_of_links(plain: &str) -> bool {
    plain == "link" || plain.ends_with("links")
}

/// Whether an object under this name is about the pages.
pub fn is_envelope(plain: &str) -> bool {
    is_among(plain, "page pages pager links cursor cursors next nextpage info total")
        || ["paging", "pagina", "pageinfo", "meta"].iter().any(|part| plain.contains(part))
}
