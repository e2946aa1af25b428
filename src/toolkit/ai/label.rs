//! Holds a model to a list of labels, and reads the one that it gives.

use serde_json::{Value, json};

use crate::model::{Constraint, Request};

/// What a model may put around a label, and mean the same.
const WRAPPERS: [(&str, &str); 12] = [
    ("", "."),
    ("", "。"),
    ("```json", "```"),
    ("```text", "```"),
    ("`", "`"),
    ("*", "*"),
    ("_", "_"),
    ("\"", "\""),
    ("'", "'"),
    ("“", "”"),
    ("„", "“"),
    ("「", "」"),
];
const MAX_WRAPPERS: usize = 8;

/// A request with no messages yet, whose reply can be nothing but a label.
pub(super) fn form(labels: &[String], follows_constraints: bool) -> Request {
    let mut request = Request::default();
    if !follows_constraints {
        let distinct: indexmap::IndexSet<&String> = labels.iter().collect();
        let label = json!({ "type": "string", "enum": distinct });
        request.schema = Some(
            json!({ "type": "object", "properties": { "label": label }, "required": ["label"] }),
        );
        return request;
    }
    // In quotes, since one label may begin another. A token often has the quote and a full stop.
    let endings = |label: &String| [format!("{label}\""), format!("{label}\".")];
    request.prefill = Some("\"".into());
    request.constraint = Some(Constraint::one_of(labels.iter().flat_map(endings)));
    request
}

fn unwrapped(text: &str) -> Option<String> {
    if let Ok(Value::Object(fields)) = serde_json::from_str(text) {
        return fields.get("label").filter(|_| fields.len() == 1)?.as_str().map(str::to_owned);
    }
    let inside = |(start, end): &(&str, &str)| text.strip_prefix(start)?.strip_suffix(end);
    WRAPPERS.iter().find_map(inside).map(str::to_owned)
}

/// The label that a reply is, but for case and what is around it. One that only has a label in it, as "Not urgent" has, is none.
pub(super) fn read(reply: &str, labels: &[String]) -> Option<String> {
    let forms = std::iter::successors(Some(reply.to_owned()), |text| unwrapped(text.trim()));
    let forms: Vec<String> = forms.take(MAX_WRAPPERS).collect();
    let exact = |form: &String| labels.iter().find(|label| *label == form);
    let but_for_case = |form: &String| {
        let plain = |text: &str| text.trim().to_lowercase();
        let mut alike = labels.iter().filter(|label| plain(label) == plain(form));
        let first = alike.next()?;
        alike.all(|other| other == first).then_some(first)
    };
    forms.iter().find_map(|form| exact(form).or_else(|| but_for_case(form))).cloned()
}

#[test]
fn toolkits_take_a_reply_for_a_label_only_if_it_is_nothing_else() {
    let labels = ["urgent", "not spam", "spam", "C", "C++", "A+", "A-", "etc.", "IT", "it", "緊急"]
        .map(String::from);
    for (reply, label) in [
        ("Urgent.", Some("urgent")),
        ("**Not spam**.", Some("not spam")),
        ("```json\n{\"label\": \"spam\"}\n```", Some("spam")),
        ("\"c++\"", Some("C++")),
        ("A-", Some("A-")),
        ("etc.", Some("etc.")),
        ("IT", Some("IT")),
        ("「緊急」。", Some("緊急")),
        ("It", None),
        ("A", None),
        ("C#", None),
        ("Not urgent.", None),
        ("non-urgent", None),
        ("urgent?", None),
        ("~~urgent~~", None),
        ("This is not urgent", None),
        ("{\"label\": \"urgent\", \"applies\": false}", None),
        ("", None),
    ] {
        assert_eq!(read(reply, &labels).as_deref(), label, "{reply}");
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let label = &labels[random.usize(..labels.len())];
        let mut wrap = |text: &str| {
            let (start, end) = WRAPPERS[random.usize(..WRAPPERS.len())];
            format!("{start}{text}{end}")
        };
        assert_eq!(read(&wrap(label), &labels).as_ref(), Some(label));
        assert_eq!(read(&wrap(&format!("never {label}")), &labels), None);
    }
}
