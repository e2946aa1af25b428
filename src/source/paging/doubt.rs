//! Checks that the pages of a list add up.

use serde_json::Value;

use super::all::{Ending, Walk};
use super::next::Way;
use super::stated::stated_field;
use super::{Page, Pager};
use crate::CallContext;

impl Pager {
    pub(super) fn warn_of_doubts(&self, walk: &Walk, ending: &Ending, context: &CallContext) {
        let method = &self.method;
        if let Some(doubt) = self.doubt(walk, ending) {
            context.warn(format!("`allPages` may have missed records of api.{method}: {doubt}"));
        }
        if walk.gathered.has_dropped {
            context.warn(format!(
                "some records of api.{method} came on two pages, as when a list changes while it is read; each is given once"
            ));
        }
    }

    fn doubt(&self, walk: &Walk, ending: &Ending) -> Option<String> {
        let Walk { gathered, signs, .. } = walk;
        let count = gathered.count.records;
        let way = walk.reached_by.as_ref().map(|it| it.way);
        let is_counted = walk.is_from_start && signs.total.or(signs.pages).is_some();
        let shortfall = gathered.count.shortfall(signs.total, signs.pages).filter(|_| is_counted);
        let is_full = count > 0 && gathered.last >= signs.size.unwrap_or(gathered.longest);
        let rival =
            gathered.list.as_ref().and_then(|it| Some((it.path.join("."), it.rival.as_ref()?)));
        let says_end = signs.more.is_some() || signs.has_empty_next;
        // An object's missing token says that its list has ended. Nothing else that is missing does.
        let may_have_token = gathered.whole.is_object() && self.gets_tokens;
        let has_no_way =
            !walk.has_tried && self.params.has_position() && !says_end && !may_have_token;
        Some(match (ending, shortfall) {
            (_, Some((read, all))) => {
                format!(
                    "it gave {read} of the {all} that the server counts; check the method's `paging`, or ask for less at a time"
                )
            }
            (Ending::NoWay, _) => {
                "the server said that more are left, and the way to them is unknown; state the method's `paging`".into()
            }
            _ if is_counted => return None,
            (Ending::Refused(status), _) if is_full => {
                format!(
                    "after {count} the server refused the next page with status {status}, which may be its limit; ask for less at a time"
                )
            }
            (Ending::Ignored, _) if !may_have_token => {
                format!(
                    "after {count} the next page had the same records again; state the method's `paging`"
                )
            }
            _ if let Some((chosen, rival)) = rival.filter(|_| way == Some(Way::Offset)) => {
                format!(
                    "it counted `{chosen}`, and the list in pages may be `{rival}`; state `items` in the method's `paging`"
                )
            }
            (Ending::NoMore, _) if has_no_way && is_full => {
                format!(
                    "it got one page of {count}, and the way to the next is unknown; state the method's `paging`"
                )
            }
            _ => return None,
        })
    }

    /// A last page may lack `next` and `more`, and an empty one any field.
    pub(super) fn warn_of_missing_fields(&self, page: &Page, context: &CallContext) {
        let has_list = page.value.is_array()
            || page.value.as_object().is_some_and(|it| it.values().any(Value::is_array));
        for path in self.stated.items.iter().chain(&self.stated.total).filter(|_| has_list) {
            if stated_field(page, path).is_none() {
                let method = &self.method;
                context.warn(format!(
                    "the `paging` of api.{method} names the field {path:?}, which its reply lacks"
                ));
            }
        }
    }
}
