//! The order of a list.

use super::arguments::Argument;
use super::filter::main_date;
use super::view::View;
use crate::mock::values::described::Described;
use crate::mock::words::Words;

/// The field that a list is sorted by, and whether it descends. `doc` is the method's.
pub(super) fn order<'v>(
    view: &View<'v>,
    arguments: &[Argument],
    doc: Option<&str>,
) -> Option<(&'v str, bool)> {
    let sorts =
        "sort sortby orderby order ordering sortfield direction dir sortorder sortdirection";
    let texts: Vec<&str> = arguments
        .iter()
        .filter(|it| it.words.is(sorts))
        .filter_map(|it| it.value.as_str())
        .collect();
    let says = |words: &str| texts.iter().any(|text| Words::of(text).has(words));
    let directions = "asc ascending desc descending";
    let named = texts.iter().find_map(|text| view.field_near(&Words::of(text).without(directions)));
    let described = Described::of(doc);
    let is_newest_first = says("newest latest")
        || described.says(&[
            "newest first",
            "latest first",
            "most recent",
            "reverse chronological",
        ]);
    let is_by_date = is_newest_first
        || says("oldest")
        || says(directions)
        || described.says(&["oldest first", "chronological"]);
    let field = named.or_else(|| main_date(view, None).filter(|_| is_by_date))?;
    let descends = says("desc descending") || texts.iter().any(|text| text.starts_with('-'));
    Some((field, descends || named.is_none() && is_newest_first && !says("asc ascending oldest")))
}
