//! Plain identifiers for names that a small model cannot write, such as `Cost Repair (€)`.

use serde_json::Value;

use crate::spec::names::is_identifier;

const MAX_LETTERS: usize = 60;

/// The name's words with underscores between. A name that is an identifier stays as it is.
pub(super) fn plain(name: &str) -> String {
    let is_kept = |c: char| c.is_alphabetic() || c.is_ascii_digit() || c == '_';
    if is_identifier(name) && name.chars().all(is_kept) {
        return name.into();
    }
    let spelt = name.replace('%', " percent ").replace('#', " number ");
    let words: Vec<&str> = spelt.split(|c| !is_kept(c)).filter(|it| !it.is_empty()).collect();
    let joined: String = words.join("_").chars().take(MAX_LETTERS).collect();
    if is_identifier(&joined) { joined } else { format!("column_{joined}") }
}

/// What is left of a name without its case and punctuation.
pub(super) fn letters(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()
}

/// The code after an object that reads its field `name`. With `may_lack`, the object may be null.
pub(super) fn access(name: &str, may_lack: bool) -> String {
    match (is_identifier(name), may_lack) {
        (true, false) => format!(".{name}"),
        (true, true) => format!("?.{name}"),
        (false, false) => format!("[{}]", Value::from(name)),
        (false, true) => format!("?.[{}]", Value::from(name)),
    }
}

#[test]
fn any_name_becomes_an_identifier() {
    let names = ["Cost Repair", "a.b-c", "2015", "Größe (m²)", "%", "", "$net", "名 前", "total_"];
    let expected = [
        "Cost_Repair",
        "a_b_c",
        "column_2015",
        "Größe_m",
        "percent",
        "column_",
        "net",
        "名_前",
        "total_",
    ];
    assert_eq!(names.map(plain), expected);
}
