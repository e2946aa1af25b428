//! What an answer rests on, and what to do about a word that matched nothing.

use console::style;
use serde_json::Value;
use standin::{Evidence, MatchedTerm, Unmatched, Why};

use super::{note, printable};

pub(super) fn advise(unmatched: &[Unmatched], waits: bool) {
    let Some(first) = unmatched.first() else { return };
    let flag = |value: &str| {
        let both = format!("{}={value}", first.term);
        format!("--means {}", shlex::try_quote(&both).unwrap_or_default())
    };
    let (valued, empty) = (flag("VALUE"), flag(""));
    note(&printable(&match waits {
        true => format!(
            "To say what a word stands for, deny this run and start again with {valued}. Approve only if nothing should match it."
        ),
        false => format!(
            "To say what a word stands for, add {valued} for each value. If nothing should match it, add {empty}."
        ),
    }));
}

pub(super) fn explain(evidence: &Evidence) {
    let reads = evidence.reads.iter();
    let mut lines: Vec<String> = reads
        .map(|it| format!("api.{} gave {} row(s) in {} call(s)", it.method, it.rows, it.calls))
        .collect();
    if lines.is_empty() {
        lines.push("no data was read".into());
    }
    lines.extend(evidence.terms.iter().map(how_it_matched));
    let text = format!("The answer rests on this:\n  {}", lines.join("\n  "));
    note(&style(printable(&text)).for_stderr().dim().to_string());
}

fn how_it_matched(term: &MatchedTerm) -> String {
    let value = |(text, count, why): &(String, u64, Why)| {
        let reason = match why {
            Why::Spelling => ", by spelling",
            Why::CodeList => ", by a code list",
            Why::Glossary => ", by the glossary",
            _ => "",
        };
        format!("{} ({count}{reason})", Value::from(standin::text::clip(text, 80)))
    };
    let values: Vec<String> = term.values.iter().map(value).collect();
    let more = if term.has_more { " and others" } else { "" };
    let place = term.column.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
    format!("{} matched {}{more}{place}", Value::from(&*term.term), values.join(", "))
}
