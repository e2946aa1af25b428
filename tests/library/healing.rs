//! Replies that miss the protocol.

use serde_json::json;
use standin::Author;
use standin::model::{Reply, Scripted, calls_in_text};

use crate::fixture::{call, generated};

const CODE: &str = "const all = await api.orders();\nreturn all.length + \"\\n\".length;";

async fn committed(reply: Reply) -> Option<String> {
    let author = Author::new(Scripted::new([reply]), generated()).max_turns(1);
    Some(author.write("Count").await.ok()?.code().into())
}

fn spellings(name: &str, code: &str) -> [String; 7] {
    let arguments = json!({ "code": code });
    let whole = json!({ "name": name, "arguments": arguments });
    [
        whole.to_string(),
        format!("Well.\n```json\n{whole:#}\n```"),
        format!("<think>{{\"name\": \"no\", \"arguments\": {{}}}}</think><tool_call>{whole}</tool_call>"),
        format!("[TOOL_CALLS]{name}[ARGS]{arguments}"),
        format!("<function={name}>{arguments}</function>"),
        format!("{name}({arguments})"),
        json!({ "tool_calls": [{ "function": { "name": name, "arguments": arguments.to_string() } }] }).to_string(),
    ]
}

#[tokio::test]
async fn each_stage_of_a_call_is_healed() {
    let escaped = json!(CODE).to_string();
    let mut replies = vec![
        call("functions.Commit", CODE),
        call("comit", CODE),
        call("commit", &escaped[1..escaped.len() - 1]),
        Reply::call("commit", json!({ "Script": CODE })),
        Reply::call("commit", json!({ "code": CODE.lines().collect::<Vec<_>>() })),
        Reply::call("commit", json!({ "code": CODE }).to_string().into()),
        Reply::text(format!(
            "<invoke name=\"commit\"><parameter name=\"code\">\n{CODE}\n</parameter></invoke>"
        )),
    ];
    replies.extend(spellings("commit", CODE).map(Reply::text));
    for reply in replies {
        assert_eq!(committed(reply.clone()).await.as_deref(), Some(CODE), "{reply:?}");
    }
}

#[tokio::test]
async fn code_that_was_cut_off_is_never_committed() {
    let mut closed = call("commit", "return 1");
    closed.cut_off = true;
    let open = [
        Reply::call("commit", r#"{"code": "return 1"#.into()),
        Reply::text("<function=commit><parameter=code>return 1"),
    ];
    for reply in open.into_iter().chain([closed]) {
        assert_eq!(committed(reply).await, None);
    }
}

#[test]
fn any_code_survives_any_spelling_and_no_part_of_one_gives_other_code() {
    let pieces =
        ["a", " ", "\n", "\"", "\\", "{", "}", "[", ",", "é", "🙂", "<b>", "`", "\\n", "'"];
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..300 {
        let code: String =
            (0..rng.usize(..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        for text in spellings("run_it", &code) {
            let found: Vec<_> =
                calls_in_text(&text).into_iter().map(|it| (it.name, it.arguments)).collect();
            assert_eq!(found, [("run_it".into(), json!({ "code": code }))], "{text}");
            let part = &text[..text.floor_char_boundary(rng.usize(..text.len()))];
            let codes =
                calls_in_text(part).into_iter().filter_map(|it| it.arguments.get("code").cloned());
            assert!(codes.into_iter().all(|it| it == code), "{part}");
        }
    }
}
