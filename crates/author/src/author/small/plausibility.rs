//! Signs that a draft which runs does not answer its request. They are too rough for a strong
//! model's scripts, and catch much of what a small one gets wrong in silence.

use serde_json::Value;

use super::words::{numbers, quoted, words};

/// Why a draft is turned down. Some reasons change how the next one is begun.
pub(super) enum Flaw {
    /// It leaves out this text or number of the request.
    Unused(String),
    NoCount,
    Other(String),
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unused(what) => write!(f, "the script does not use {what}"),
            Self::NoCount => f.write_str(
                "the script picks a largest or smallest row, and the request asks for a count",
            ),
            Self::Other(why) => f.write_str(why),
        }
    }
}

/// Words of a request, and the signs in a script of what they ask for.
const OPERATIONS: [(&str, &str); 3] = [
    ("mean average", "meanBy /"),
    ("total sum summed altogether", "sumBy reduce += length"),
    (
        "most least fewest highest lowest largest smallest longest shortest best worst",
        "maxBy minBy topBy bottomBy sort Math.m reduce > <",
    ),
];

/// With any that ends in "est", the words that ask for a row at one end of an order.
const EXTREMES: &str = "most least worst top bottom first last max min maximum minimum peak record";

/// What is amiss in the code itself.
pub(super) fn in_code(request: &str, code: &str, compared_texts: &[String]) -> Option<Flaw> {
    if let Some(text) = quoted(request).into_iter().find(|text| !code.contains(text)) {
        return Some(Flaw::Unused(format!("{text:?}")));
    }
    let written: Vec<f64> = code
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .filter_map(|it| it.parse().ok())
        .collect();
    let is_used = |number: f64| {
        written.iter().any(|it| [number, number / 100.0, number - 1.0, number + 1.0].contains(it))
    };
    if let Some(number) = numbers(request).into_iter().find(|&number| !is_used(number)) {
        return Some(Flaw::Unused(number.to_string()));
    }
    let plain = code.replace("=>", "");
    for word in
        words(request).iter().filter(|word| !code.to_lowercase().contains(&format!(".{word}")))
    {
        let signs = OPERATIONS.iter().find(|(words, _)| words.split(' ').any(|it| it == word));
        if signs.is_some_and(|(_, signs)| signs.split(' ').all(|sign| !plain.contains(sign))) {
            return Some(Flaw::Other(format!("nothing in the script answers to {word:?}")));
        }
    }
    let asked = request.to_lowercase();
    let is_extreme =
        |word: &String| word.ends_with("est") || EXTREMES.split(' ').any(|it| it == word);
    let ranks = ["maxBy", "minBy", "topBy", "bottomBy"].iter().any(|it| code.contains(it));
    if ranks && asked.trim_start().starts_with("how many") && !words(request).iter().any(is_extreme)
    {
        return Some(Flaw::NoCount);
    }
    let texts = compared_texts.iter().map(String::as_str);
    let mut invented = texts.filter(|text| !text.starts_with(|c: char| c.is_ascii_digit()));
    let invented = invented.find(|text| !asked.contains(&text.to_lowercase()));
    invented.map(|text| {
        Flaw::Other(format!("the script looks for {text:?}, which the request does not name"))
    })
}

/// What is amiss in its answers on several mocks, of which the last is empty.
pub(super) fn in_answers(request: &str, answers: &[Option<Value>]) -> Option<Flaw> {
    let words = words(request);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    let starts = |phrase: &[&str]| words.windows(phrase.len()).take(2).any(|it| it == phrase);
    let first = answers.first()?.as_ref()?;
    let is_scalar = !first.is_array() && !first.is_object();
    let several = has(&["per", "each", "every", "and", "object", "list", "by"]);
    let fits = if has(&["list"]) {
        first.is_array()
    } else if has(&["object"]) {
        first.is_object()
    } else if starts(&["how", "many"]) || starts(&["how", "much"]) {
        first.is_number() || several && !is_scalar
    } else if words.ends_with(&["its".into(), "name".into()]) || has(&["name", "title"]) && !several
    {
        first.is_string()
    } else if starts(&["which"]) || starts(&["who"]) {
        !first.is_number() || has(&["year", "id", "number", "hour", "code"])
    } else {
        true
    };
    let is_void = |answer: &Value| match answer {
        Value::Array(items) => items.iter().all(Value::is_null),
        Value::Object(fields) => {
            fields.values().all(Value::is_null) || fields.contains_key("undefined")
        }
        other => other.is_null(),
    };
    let why = if !fits {
        "is not of the kind that the request asks for"
    } else if answers.iter().flatten().all(is_void) {
        "is empty"
    } else if answers.len() > 1
        && answers.iter().all(|it| *it == answers[0])
        && !first.is_boolean()
        && *first != 0
    {
        "does not depend on the data"
    } else {
        return None;
    };
    Some(Flaw::Other(format!("the answer {why}")))
}
