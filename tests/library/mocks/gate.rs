//! What a model is told of its script's run on the mock.

use serde_json::{Value, json};
use standin::Toolbox;
use standin::model::ToolCall;

use super::{lending, rehearse};

async fn told(tools: &mut Toolbox, tool: &str, arguments: Value) -> String {
    tools.call(&ToolCall::new("1", tool, arguments)).await.unwrap().text
}

async fn commit(code: &str) -> String {
    told(&mut Toolbox::new(lending()), "commit", json!({ "code": code })).await
}

#[tokio::test]
async fn a_guard_costs_no_turn_and_a_crash_that_is_thrown_on_does() {
    let all = "const all = await api.loansSearch({});\n";
    for guard in [
        "if (!all.length) throw new Error('none');\nreturn all[0].title;",
        "const fail = () => { throw 'none'; };\nreturn (all[0] ?? fail()).title;",
        "try { if (!all.length) throw new TypeError('x is not a function'); } catch (error) { throw error; }\nreturn all[0].title;",
    ] {
        assert_eq!(commit(&format!("{all}{guard}")).await, "Committed.", "{guard}");
    }
    for crash in [
        "return all[0].title;",
        "return Promise.resolve().then(() => all[0].title).catch((error) => { throw new Error(error.message); });",
        "try { return all[0].title; } catch (error) { throw new Error(`failed: ${error}`); }",
    ] {
        assert!(commit(&format!("{all}{crash}")).await.contains("when lists are empty"), "{crash}");
    }
}

#[tokio::test]
async fn a_count_of_one_page_goes_back_once_unless_the_request_names_its_size() {
    let code = json!({ "code": "return (await api.loansList({ limit: 20 })).loans.length;" });
    for mut tools in [Toolbox::new(lending()), Toolbox::new(lending()).hide_mock_output()] {
        assert!(told(&mut tools, "commit", code.clone()).await.contains("follow `cursor`"));
        let again = tools.call(&ToolCall::new("2", "commit", code.clone())).await.unwrap();
        assert!(again.script.unwrap().doubts()[0].contains("20 of the 23"));
    }
    let mut tools = Toolbox::new(lending()).brief("Look at the last 20 loans");
    assert_eq!(told(&mut tools, "commit", code).await, "Committed.");
}

const BRANCHES: &str = "const all = await api.loansSearch({});
if (!all.length) await api.loansCreate({ title: 'First' });
for (const { loan_id } of all) await api.cancelLoan({ loan_id });
if (all.length > 1e9) await api.loansCreate({ title: 'Never' });";

#[tokio::test]
async fn a_test_lists_its_calls_and_the_writes_that_no_world_reached() {
    let text = told(&mut Toolbox::new(lending()), "test", json!({ "code": BRANCHES })).await;
    assert!(
        text.contains("- api.cancelLoan({\"loan_id\":\"loan-3\"}), and 15 more of this method"),
        "{text}"
    );
    assert!(text.contains("not tried:\n- line 4: api.loansCreate\n"), "{text}");
    let hidden =
        told(&mut Toolbox::new(lending()).hide_mock_output(), "test", json!({ "code": BRANCHES }))
            .await;
    assert!(!hidden.contains("api."), "{hidden}");

    let rehearsal = rehearse(&lending(), BRANCHES).await;
    assert_eq!(rehearsal.unreached().iter().map(|it| it.line).collect::<Vec<_>>(), [2, 4]);
}

#[tokio::test]
async fn a_model_says_what_a_method_returns_for_one_test() {
    let mut tools = Toolbox::new(lending());
    let code = "return 2 * await api.loansCount({});";
    for (mock, words) in [
        (json!({ "loansCount": 21 }), "Result on the mock: 42"),
        (json!("{\"loansCount\": 4}"), "Result on the mock: 8"),
        (json!(""), "Result on the mock: 36"),
        (json!({ "loansCount": "many" }), "does not fit what api.loansCount returns"),
        (json!("loansCount is 3"), "must be a JSON object"),
    ] {
        let text = told(&mut tools, "test", json!({ "code": code, "mock": mock })).await;
        assert!(text.contains(words), "{mock}: {text}");
    }
}
