//! Names from outside, made fit for TypeScript.

use heck::{ToLowerCamelCase, ToUpperCamelCase};

/// Types that TypeScript's library, the sandbox or the emitted declarations own.
const OWNED_TYPES: &str = "AggregateError Array ArrayBuffer ArrayLike AsyncGenerator \
    AsyncIterable AsyncIterator Atomics Awaited BigInt Boolean Capitalize Console Crypto DataView \
    Date Disposable Error EvalError Exclude Extract Filter Function Generator Infinity \
    InstanceType Intl Iterable Iterator JSON Lowercase Map Math NaN NonNullable Number Object Omit \
    Output Parameters Partial Pick Promise PromiseLike PropertyDescriptor PropertyKey Proxy Query \
    RangeError Readonly ReadonlyArray Record ReferenceError Reflect RegExp Required ReturnType Rows \
    Set String Summarizable Symbol SyntaxError Temporal TextDecoder TextEncoder TypeError URIError URL \
    URLSearchParams Uint8Array Uppercase WeakMap WeakRef WeakSet";

const KEYWORDS: &str = "arguments await break case catch class const continue debugger default \
    delete do else enum eval export extends false finally for function if implements import in \
    instanceof interface let new null package private protected public return static super switch \
    this throw true try typeof var void while with yield";

/// Whether a script can write it after a dot.
pub fn is_identifier(name: &str) -> bool {
    let mut letters = name.chars();
    letters.next().is_some_and(|first| first.is_alphabetic() || matches!(first, '_' | '$'))
        && letters.all(|next| next.is_alphabetic() || matches!(next, '_' | '$' | '0'..='9'))
}

/// Keeps what an identifier may hold, and makes sure that it starts like one.
fn identifier(name: &str, fallback: &str) -> String {
    let kept: String = name.chars().filter(|c| c.is_alphabetic() || c.is_ascii_digit()).collect();
    if is_identifier(&kept) { kept } else { format!("{fallback}{kept}") }
}

/// A method's name as it is, but for parts that a script could not write.
pub(crate) fn callable(name: &str) -> String {
    let is_fine = |part: &str| is_identifier(part) && part != "then";
    let parts: Vec<String> = name
        .split('.')
        .map(|part| if is_fine(part) { part.into() } else { method_name(part) })
        .collect();
    parts.join(".")
}

/// Any text as a method's name, in lowerCamelCase.
pub fn method_name(raw: &str) -> String {
    let name = identifier(&raw.to_lower_camel_case(), "_");
    match name.as_str() {
        // An `api` with a `then` would be taken for a promise.
        "then" | "new" | "constructor" => format!("{name}_"),
        _ => name,
    }
}

pub fn parameter_name(name: &str) -> String {
    if !is_identifier(name) {
        identifier(&name.to_lower_camel_case(), "_")
    } else if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("{name}_")
    } else {
        name.to_owned()
    }
}

pub fn type_name(raw: &str) -> String {
    let fits = raw.starts_with(|c: char| c.is_ascii_uppercase())
        && raw.chars().all(|c| c.is_ascii_alphanumeric());
    // Type names are also parts of `$ref` URIs, so they keep to ASCII.
    let ascii: String = raw.chars().map(|c| if c.is_ascii() { c } else { ' ' }).collect();
    let name = if fits { ascii } else { identifier(&ascii.to_upper_camel_case(), "Type") };
    if OWNED_TYPES.split(' ').any(|owned| owned == name) { format!("{name}Data") } else { name }
}

/// `wanted`, or it with the first number that is free.
pub fn unique(wanted: &str, taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while taken(&name) {
        number += 1;
        name = format!("{wanted}{number}");
    }
    name
}

/// The candidate that `wrong` was most likely meant to be, if any is close.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| -> String {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).take(64).collect()
    };
    let wanted = plain(wrong);
    let mut best = (0.66, None);
    for candidate in candidates.into_iter().filter(|&candidate| candidate != wrong) {
        let name = plain(candidate);
        let (short, long) =
            if name.len() < wanted.len() { (&name, &wanted) } else { (&wanted, &name) };
        let share = short.len() as f64 / long.len().max(1) as f64;
        let score = if short.len() >= 3 && long.contains(short.as_str()) {
            0.65 + 0.35 * share
        } else if share < best.0 {
            continue;
        } else {
            1.0 - strsim::osa_distance(&wanted, &name) as f64 / long.len().max(1) as f64
        };
        if score > best.0 {
            best = (score, Some(candidate));
        }
    }
    best.1
}

/// The name of one row. A wrong guess only looks odd.
pub fn singular(name: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if name.len() < 4 || ends(&["ss", "us", "is", "eries", "ecies", "news"]) {
        name.into()
    } else if ends(&["ies"]) && !ends(&["ovies"]) {
        format!("{}y", &name[..name.len() - 3])
    } else if ends(&["sses", "xes", "ches", "shes"]) {
        name[..name.len() - 2].into()
    } else {
        name.strip_suffix('s').unwrap_or(name).into()
    }
}

/// Whether `name` fits a pattern in which `*` stands for any text.
pub fn fits_pattern(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = name.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts
        .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
        .is_some_and(|rest| rest.ends_with(last))
}
