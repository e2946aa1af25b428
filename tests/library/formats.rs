//! What users store. The samples in `tests/formats` are frozen: every release must read them.

use standin::model::Scripted;
use standin::{Author, ErrorKind, History, Script, Spec};

use crate::fixture::{generated, runner};

#[tokio::test]
async fn a_script_of_format_1_opens_whole_and_runs() {
    let text = include_str!("../formats/script-1.ts");
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let script = Script::parse(&text).unwrap();
        assert_eq!(
            (script.request(), script.doubts().len()),
            (Some("The first order's total,\n  in euros"), 1)
        );
        assert_eq!(script.code().trim(), "return (await api.orders())[0].total;");
        assert_eq!(*runner().0.run(&script).await.unwrap().value().expose(), 10.5);
    }
    assert_eq!(Script::parse(text).unwrap().to_string(), text);
}

#[test]
fn a_spec_of_format_1_opens_whole() {
    let json = serde_json::from_str(include_str!("../formats/spec-1.json")).unwrap();
    assert_eq!(Spec::from_json(&json).unwrap().to_json(), json);
}

#[test]
fn a_script_from_a_later_release_is_refused() {
    assert_eq!(
        Script::parse("// standin script, format 2\n1").unwrap_err().kind(),
        ErrorKind::Source
    );
}

#[tokio::test]
async fn any_request_survives_saving_and_stays_a_comment() {
    let pieces =
        ["\n", "\r", "\u{2028}", "*/", "\"", "\\", " ", "throw 1;", "// uses: ", "é", "\0", "`"];
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let path = folder.path().join("saved.ts");
    for _ in 0..40 {
        let request: String = (0..8)
            .map(|index| if index == 4 { "x" } else { pieces[rng.usize(..pieces.len())] })
            .collect();
        let author = Author::new(Scripted::commits("// request: mine\nreturn 7;"), generated());
        author.write(&request).await.unwrap().save(&path).unwrap();
        let loaded = Script::load(&path).unwrap();
        assert_eq!(
            (loaded.request(), loaded.code()),
            (
                Some(&*request),
                "export default async function () {\n  // request: mine\n  return 7;\n}\n"
            )
        );
        assert_eq!(*runner().0.run(&loaded).await.unwrap().value().expose(), 7);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn a_function_of_format_1_opens_whole_and_verifies() {
    let text = include_str!("../formats/function-1.ts");
    let script = Script::parse(text).unwrap();
    assert_eq!((script.to_string(), script.examples().len()), (text.into(), 2));
    // Its mark is of no API, and it has no `reads` line to say more.
    let found = generated().verify(&script).await;
    assert_eq!(
        found.iter().map(|it| (it.kind, it.is_error())).collect::<Vec<_>>(),
        [(ErrorKind::Drift, false)]
    );
    assert_eq!(runner().0.run_with(&script, &7.into()).await.unwrap().into_value().expose(), 14);
}

#[tokio::test]
async fn so_does_one_with_comments_and_the_types_that_it_reads() {
    let text = include_str!("../formats/function-reads-1.ts");
    assert_eq!(Script::parse(text).unwrap().to_string(), text);
    assert_eq!(generated().verify(&Script::parse(text).unwrap()).await, []);
    let other = Script::parse(&text.replace("\"number\"", "\"string\"")).unwrap();
    assert_eq!(generated().verify(&other).await[0].kind, ErrorKind::Drift);
}

#[test]
fn a_history_of_format_1_opens_whole() {
    let mut json: serde_json::Value =
        serde_json::from_str(include_str!("../formats/history-1.json")).unwrap();
    assert_eq!(serde_json::json!(serde_json::from_value::<History>(json.clone()).unwrap()), json);
    json["standin_history"] = 2.into();
    assert!(serde_json::from_value::<History>(json).unwrap_err().to_string().contains("upgrade"));
}

#[tokio::test]
async fn a_script_means_the_same_once_it_is_saved() {
    for code in [
        "return `a\n b`;",
        "if (!api) return 0;\n2 + 3",
        "function main() { return 1; }",
        "return 'a\\\n b'; // }",
    ] {
        let script = Author::new(Scripted::commits(code), generated()).write("One").await.unwrap();
        let value =
            async |script: &Script| runner().0.run(script).await.unwrap().into_value().expose();
        assert_eq!(
            value(&Script::parse(&script.to_string()).unwrap()).await,
            value(&script).await,
            "{code}"
        );
    }
}
