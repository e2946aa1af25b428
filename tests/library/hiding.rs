//! Personal text of a request: the model gets a placeholder, and the script the text.

use serde_json::json;
use standin::model::{Reply, Scripted};
use standin::{Assistant, Author, Brief, Example, History, Live, Response, Runner, Script};

use crate::fixture::{call, generated};

fn sent(model: &Scripted) -> String {
    json!(model.requests()).to_string().to_lowercase()
}

fn assistant(author: Author) -> Assistant {
    Assistant::new(author, Runner::new(Live::default()))
}

#[tokio::test]
async fn identifiers_are_replaced_and_dates_and_amounts_stay() {
    let request =
        "Bill ilse.v@example.org (SSN 078-05-1120, +49 30 901820) $1,200.50 on 2024-01-15";
    let code = "return ['Hidden_1_Email@hidden.example', 'Hidden_2_Ssn', `${'Hidden_3_Phone'}`];";
    let model = Scripted::new([call("test", code), call("commit", code)]);
    let answer = assistant(Author::new(model.clone(), generated())).ask(request).await.unwrap();
    assert_eq!(
        *answer.run.value().expose(),
        json!(["ilse.v@example.org", "078-05-1120", "+49 30 901820"])
    );
    assert_eq!(answer.script.request(), Some(request));
    let sent = sent(&model);
    assert!(sent.contains("$1,200.50 on 2024-01-15"));
    assert!(["ilse", "078-05", "901820"].iter().all(|it| !sent.contains(it)));

    let model = Scripted::commits("return 1;");
    Author::new(model.clone(), generated())
        .send_identifiers()
        .hide("Bill")
        .write(request)
        .await
        .unwrap();
    assert!(self::sent(&model).contains("hidden_1_text ilse.v@example.org"));
}

#[tokio::test]
async fn any_text_comes_back_as_text_and_is_hidden_again_in_a_revision() {
    let code = r#"const text = "Hidden_1_Text";
        return [text, 'Hidden_1_Text', `$Hidden_1_Text`, String.raw`Hidden_1_Text`, "hidden_1_text" === text.toLowerCase(),
            /^Hidden_1_Text$/u.test(text), new RegExp("^" + "Hidden_1_Text" + `$`).test(text)]; // Hidden_1_Text"#;
    let parts = [
        "\"", "'", "`", "\\", "${", "{", "}", "/", "*/", "\n", "\u{2028}", " ", ".", "(", "[", "+",
        "$1", "É", "日", "n",
    ];
    let mut rng = fastrand::Rng::with_seed(19);
    for _ in 0..60 {
        let middle: String = (0..rng.usize(1..6)).filter_map(|_| rng.choice(parts)).collect();
        let text = format!("Qux{middle}zyq");
        let model = Scripted::new([call("commit", code), call("commit", "return 1;")]);
        let author = Author::new(model.clone(), generated());
        let answer =
            assistant(author.clone().hide(&text)).ask(format!("Find {text} now")).await.unwrap();
        let expected = json!([text, text, format!("${text}"), text, true, true, true]);
        assert_eq!(*answer.run.value().expose(), expected, "{}", answer.script.code());

        let saved = Script::parse(&answer.script.to_string()).unwrap();
        author.write(Brief::revise(&saved, "Shorter")).await.unwrap();
        assert!(!sent(&model).contains("qux") && !sent(&model).contains("zyq"), "{text:?}");
    }
}

#[tokio::test]
async fn a_placeholder_that_was_cut_or_is_no_text_goes_back_to_the_model() {
    for code in [
        "return 'hidden_1_email';",
        "return 'hidden.example';",
        "return { Hidden_2_Text: 1 };",
        "return 'hidden2text';",
        r"return 'a\Hidden_2_Text';",
        "return 'Hidden_7_Text';",
    ] {
        let model =
            Scripted::new([call("commit", code), call("commit", "return 'Hidden_2_Text';")]);
        let script = Author::new(model.clone(), generated())
            .hide("Ilse")
            .write("Is i@example.org Ilse?")
            .await
            .unwrap();
        assert_eq!(script.code(), "return 'Ilse';", "{code}");
        assert!(sent(&model).contains("works only whole"));
    }
}

#[tokio::test]
async fn a_text_is_found_in_any_spelling_and_a_short_one_only_as_a_word() {
    let model = Scripted::commits("return 1;");
    let author = Author::new(model.clone(), generated()).hide("ines garcia").hide("Ann").hide("  ");
    author
        .write("Annual sales of ANN, corp\\ann, ines.garcia and Ine\u{301}s  García's")
        .await
        .unwrap();
    assert!(sent(&model).contains(
        "annual sales of hidden_1_text, corp\\\\hidden_2_text, hidden_3_text and hidden_4_text's"
    ));
}

#[tokio::test]
async fn a_conversation_keeps_hiding_it_in_history_words_and_shared_results() {
    let model = Scripted::new([
        call("commit", "return 'Hidden_1_Text'.toUpperCase() + Math.max(1, 2);"),
        Reply::text("Do you mean Hidden_1_Text?"),
        call("commit", "return 2;"),
    ]);
    let author = Author::new(model.clone(), generated());
    let names = |words: &str| words.split(' ').filter(|it| *it == "Max").map(Into::into).collect();
    let mut session = assistant(author.clone().hide_found_by(names)).share_results().session();
    session.say("Greet Max loudly").await.unwrap();

    let stored: History = serde_json::from_value(json!(session.history())).unwrap();
    let mut session = assistant(author).share_results().resume_session(stored);
    assert!(
        matches!(session.say("Again").await.unwrap(), Response::Words(words) if words == "Do you mean Max?")
    );
    session.say("Yes, max").await.unwrap();
    let sent = sent(&model);
    assert!(sent.contains("math.max(1, 2)"));
    assert!(!sent.replace("math.max", "").contains("max"), "{sent}");
}

#[tokio::test]
async fn an_answer_to_the_models_question_is_hidden_too() {
    let model = Scripted::new([
        Reply::text("Whose orders?"),
        call("commit", "return 'Hidden_1_Email@hidden.example';"),
    ]);
    let author =
        Author::new(model.clone(), generated()).on_question(|_| Some("ilse@example.org".into()));
    let script = author.write("Count the orders").await.unwrap();
    assert_eq!(script.code(), "return 'ilse@example.org';");
    assert!(
        script.request().unwrap().ends_with("ilse@example.org") && !sent(&model).contains("ilse")
    );
}

#[tokio::test]
async fn examples_are_tried_with_the_real_text_and_never_spell_it_out() {
    let model = Scripted::new([
        call("commit", "return [...'Hidden_1_Email@hidden.example'].join(' ');"),
        call("commit", "return input === 'Hidden_1_Email@hidden.example' ? 'free' : 'full';"),
    ]);
    let example = Example::new(json!("ilse@example.org"), json!("free"));
    let brief = Brief::new("ilse@example.org pays nothing")
        .input(json!({ "type": "string" }))
        .example(example.clone());
    let script = Author::new(model.clone(), generated()).write(brief).await.unwrap();
    assert_eq!(script.examples(), [example]);
    assert!(!sent(&model).replace(' ', "").contains("ilse"));
}

#[tokio::test]
async fn a_text_that_is_hidden_later_stays_hidden_in_the_history() {
    let model = Scripted::new(vec![call("commit", "return 1;"); 3]);
    let author = Author::new(model.clone(), generated());
    let mut session = assistant(author.clone()).session();
    session.say("Logins of corp\\nina").await.unwrap();
    for author in [author.clone().hide("Nina"), author] {
        session.set_author(author);
        session.say("Again").await.unwrap();
    }
    assert!(!json!(model.requests()[1..]).to_string().contains("nina"));
}

#[tokio::test]
async fn a_saved_function_does_not_show_what_was_hidden_when_it_was_written() {
    let first = Scripted::commits("return ['Hidden_1_Text', 'Hidden_2_Email@hidden.example'];");
    let saved = Author::new(first, generated())
        .hide("Quill")
        .write("Name Quill and ilse@example.org")
        .await
        .unwrap();
    let sandbox = standin::Sandbox::new()
        .function("names", Script::parse(&saved.to_string()).unwrap())
        .unwrap();
    let model =
        Scripted::new([call("test", "return await api.names();"), call("commit", "return 1;")]);
    Author::new(model.clone(), generated().sandbox(sandbox)).write("Who?").await.unwrap();
    let sent = sent(&model);
    assert!(
        sent.contains("name … and …") && !sent.contains("quill") && !sent.contains("ilse"),
        "{sent}"
    );
}

#[tokio::test]
async fn a_pattern_that_is_built_from_hidden_text_is_escaped_or_doubted() {
    let request = "Find a+b@example.org";
    for (code, doubts) in [
        ("return 'x'.search('Hidden_1_Email@hidden.example');", 0),
        ("const who = 'Hidden_1_Email@hidden.example'; return new RegExp(who, 'i').test('x');", 1),
    ] {
        let script =
            Author::new(Scripted::commits(code), generated()).write(request).await.unwrap();
        assert_eq!(
            (script.doubts().len(), script.code().contains(r"a\\+b")),
            (doubts, doubts == 0),
            "{code}"
        );
    }
}
