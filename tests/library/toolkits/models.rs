//! Skills, `ai` and agents.

use serde_json::{Value, json};
use standin::model::{Model, Reply, Request, Scripted};
use standin::toolkit::{Agent, Ai, Files, Notes, Toolkit};
use standin::{Assistant, Author, ErrorKind, Journal, Runner, Script, Server, Toolbox};

use super::{answer, ask, folder, thrown};
use crate::fixture::{SECRET, generated, runner};
use crate::writes::{failed, paused, run, value};

const ORIGIN: &str = "return (await api.orders())[0]?.['Origin state'] ?? '';";

/// A scripted model that counts as remote, and uses 100 tokens a reply.
struct Far(Scripted);

impl Model for Far {
    async fn reply(&self, request: &Request) -> standin::Result<Reply> {
        let mut reply = self.0.reply(request).await?;
        reply.usage.input_tokens = 100;
        Ok(reply)
    }
}

fn seen(model: &Scripted) -> String {
    json!(model.requests()).to_string()
}

#[tokio::test]
async fn a_skills_summary_is_in_the_prompt_and_its_sections_come_by_search() {
    let root = folder(&[
        (
            "vat/SKILL.md",
            "---\r\nname: vat-rules\r\ndescription: >-\r\n  Taxes: when and\r\n  how much\r\n---\r\n# Rates\r\nUse 19 percent.\r\n# Exemptions\r\nBooks pay none.",
        ),
        ("tone/SKILL.md", "Write briefly.\r\r# Greetings\rNever say hi."),
    ]);
    let search = |query| Reply::call("search", json!({ "query": query }));
    let model = Scripted::new([
        search("exemption for books"),
        search("tone"),
        Reply::call("commit", json!({ "code": ORIGIN })),
    ]);
    let author = Author::new(model.clone(), Toolbox::new(generated()).skills(root.path()).unwrap());
    assert_eq!(
        *Assistant::new(author, runner().0).ask("Where from?").await.unwrap().run.value().expose(),
        SECRET
    );
    let turns: Vec<String> = model.requests().iter().map(|it| json!(it).to_string()).collect();
    assert!(
        ["- vat-rules: Taxes: when and how much", "- tone: Write briefly.", r#""name":"search""#]
            .iter()
            .all(|it| turns[0].contains(it)),
        "{}",
        turns[0]
    );
    assert!(
        !turns[0].contains("Books")
            && turns[1].contains("Books pay none.")
            && !turns[1].contains("19 percent")
            && turns[2].contains("Never say hi.")
    );
    assert!(
        Toolbox::new(generated())
            .skills(folder(&[]).path())
            .unwrap_err()
            .to_string()
            .contains("SKILL.md")
    );
}

#[tokio::test]
async fn the_second_model_reads_real_text_and_must_keep_to_the_form() {
    let replies = [
        "Maybe spam, maybe ham",
        "**Not spam**.",
        r#"{"age":"old"}"#,
        "```json\n{\"age\": 7}\n```",
        "<think>hm</think> Short.",
    ];
    let (root, model) = (folder(&[("a.txt", SECRET)]), Scripted::new(replies.map(Reply::text)));
    let kit = Files::new(root.path())
        .open()
        .unwrap()
        .merge(Ai::new(model.clone()).open().unwrap())
        .unwrap();
    let code = "const text = await api.files.read('a.txt');
        const schema = { type: 'object', properties: { age: { type: 'integer' } }, required: ['age'] };
        return [await api.ai.classify(text, ['spam', 'not spam', 'ham']), (await api.ai.extract(text, schema)).age.toFixed(), await api.ai.summarise(text)];";
    assert_eq!(
        value(ask(&kit, Runner::new(kit.live()), code).await),
        json!(["not spam", "7", "Short."])
    );
    assert!(seen(&model).contains(SECRET) && model.requests().iter().all(|it| it.tools.is_empty()));
    assert!(
        kit.mock().test(&Script::new(code)).await.unwrap().value()[0]
            .as_str()
            .unwrap()
            .ends_with("am")
    );
    for (call, code) in [
        ("classify('x', ['a', 'b'])", "no_answer"),
        ("extract('x', { age: 1 })", "schema"),
        ("summarise('x'.repeat(6e5))", "too_large"),
    ] {
        assert_eq!(thrown(&kit, &format!("ai.{call}")).await, code);
    }
}

#[tokio::test]
async fn a_remote_model_gets_private_text_only_after_approval() {
    let (root, model) = (folder(&[("a.txt", SECRET)]), Scripted::new([Reply::text("Short.")]));
    let (ai, journal) =
        (Ai::new(Far(model.clone())).open().unwrap(), Journal::sqlite(root.path().join(".runs")));
    failed(
        Runner::new(ai.live())
            .run_with(&Script::new("return api.ai.summarise(input);"), &json!(SECRET))
            .await,
        ErrorKind::Denied,
    );
    let kit = Files::new(root.path()).open().unwrap().merge(ai).unwrap();
    let runner = Runner::new(kit.live()).journal(journal.clone());
    let (id, _) = paused(
        ask(&kit, runner.clone(), "return api.ai.summarise(await api.files.read('a.txt'));").await,
    );
    assert!(model.requests().is_empty());
    assert_eq!(value(runner.approve(&journal.run(&id).unwrap(), "Ada").await), "Short.");
}

fn clerk(model: &Scripted) -> Agent {
    Agent::new(
        Assistant::new(Author::new(Far(model.clone()), generated()), runner().0),
        "Knows the shop.",
    )
    .read_only()
}

#[tokio::test]
async fn an_agent_answers_and_its_answer_does_not_go_back_to_its_model() {
    let model = Scripted::commits(ORIGIN);
    let kit = clerk(&model).open().unwrap().named("clerk");
    assert!(kit.mock().spec().typescript().contains("Knows the shop."));
    assert_eq!(
        value(ask(&kit, Runner::new(kit.live()), "return api.clerk.ask('Where from?');").await),
        SECRET
    );
    failed(
        ask(
            &kit,
            Runner::new(kit.live()),
            "return api.clerk.ask('About ' + await api.clerk.ask('Where from?'));",
        )
        .await,
        ErrorKind::Denied,
    );
    assert!(!seen(&model).contains(SECRET));
    assert_eq!(
        thrown(
            &clerk(&Scripted::commits("await api.place(1, [{ sku: 'a' }]);")).open().unwrap(),
            "agent.ask('Order')"
        )
        .await,
        "agent"
    );
}

#[tokio::test]
async fn depth_requests_and_tokens_are_bounded() {
    let count = "let n = 0; try { for (; n < 99; n++) await api.agent.ask('Again'); } catch (error) { return [n, error.code]; }";
    let counted = async |agent: Agent| {
        value(run(&Runner::new(agent.open().unwrap().live()).allow_writes(), count).await)
    };
    let model = Scripted::commits(ORIGIN);
    assert_eq!(counted(clerk(&model).max_requests(2)).await, json!([2, "limit"]));
    assert_eq!(counted(clerk(&model).max_tokens(300)).await, json!([3, "limit"]));
    let stubborn = Scripted::commits("nonsense(");
    assert_eq!(
        (counted(clerk(&stubborn).max_tokens(300)).await, stubborn.requests().len()),
        (json!([0, "agent"]), 3)
    );

    let above = |kit: Toolkit| {
        let author =
            Author::new(Scripted::commits("return api.agent.ask('Pass it on');"), kit.mock());
        Agent::new(Assistant::new(author, Runner::new(kit.live())), "").open().unwrap()
    };
    let three = above(above(clerk(&model).open().unwrap()));
    assert_eq!(answer(&three, "return api.agent.ask('Where from?');").await, SECRET);
    let error = failed(
        run(&Runner::new(above(three).live()), "return api.agent.ask('Where from?');").await,
        ErrorKind::Api,
    );
    assert!(error.message().expose().contains("max_depth"));
}

async fn serve(kit: impl FnOnce(&str) -> Toolkit, code: &str) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let kit = kit(&url);
    let server = Server::new(kit.mock(), Runner::new(kit.live()))
        .author(Author::new(Scripted::commits(code), kit.mock()));
    tokio::spawn(
        server
            .without_workers()
            .token("key")
            .named_token("Ada", "ada")
            .http(listener, std::future::pending()),
    );
    url
}

#[tokio::test]
async fn an_agent_can_be_a_server_and_one_that_asks_itself_stops() {
    let root = folder(&[("a.txt", SECRET)]);
    let url =
        serve(|_| Files::new(root.path()).open().unwrap(), "return api.files.read('a.txt');").await;
    assert_eq!(
        answer(&Agent::remote(&url, "key", "").open().unwrap(), "return api.agent.ask('Read it');")
            .await,
        SECRET
    );
    assert_eq!(
        thrown(&Agent::remote(&url, "wrong", "").open().unwrap(), "agent.ask('Read it')").await,
        401
    );

    let own = |url: &str| Agent::remote(url, "key", "").read_only().open().unwrap();
    let url =
        serve(own, "try { return 1 + await api.agent.ask('Again'); } catch { return 1; }").await;
    assert_eq!(answer(&own(&url), "return api.agent.ask('Again');").await, 3);
}

#[tokio::test]
async fn a_server_keeps_notes_apart_by_token_and_session() {
    let url = serve(|_| Notes::new().open().unwrap(), "return api.notes.set('n', 1);").await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let post = async |token: &str, path: &str, body: Value| -> Value {
        client
            .post(format!("{url}/api/{path}"))
            .bearer_auth(token)
            .json(&body)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap()
    };
    let session = post("key", "sessions", json!({})).await["session"].clone();
    let mut before = Vec::new();
    for (token, session) in
        [("key", &Value::Null), ("ada", &Value::Null), ("key", &session), ("key", &session)]
    {
        before.push(
            post(token, "ask", json!({ "request": "Note it", "session": session })).await["value"]
                .clone(),
        );
    }
    assert_eq!(json!(before), json!([null, null, null, 1]));
}

#[tokio::test]
async fn a_reply_that_only_names_a_label_is_asked_for_again() {
    let model = Scripted::new(["This is not billing.", "Not billing", "login"].map(Reply::text));
    let kit = Ai::new(model.clone()).open().unwrap();
    assert_eq!(
        answer(&kit, "return api.ai.classify('Help', ['billing', 'login']);").await,
        "login"
    );
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn each_api_is_sent_its_structured_output_until_it_refuses() {
    use standin::model::{OpenAiApi, Remote};

    use crate::server::{Server, completion};

    let said = r#"{"label":"b"}"#;
    let chat = completion(json!({ "content": said }));
    let ok = |reply: Value| (200, "", reply.to_string());
    let responses = ok(
        json!({ "status": "completed", "output": [{ "type": "message", "content": [{ "type": "output_text", "text": said }] }] }),
    );
    let anthropic =
        ok(json!({ "content": [{ "type": "text", "text": said }], "stop_reason": "end_turn" }));
    let openai = || Remote::new("openai:m").unwrap();
    let twice =
        "return [await api.ai.classify('x', ['a', 'b']), await api.ai.classify('y', ['a', 'b'])];";
    for (model, reply, place) in [
        (openai(), chat, "/response_format/json_schema/schema"),
        (openai().api(OpenAiApi::Responses), responses, "/text/format/schema"),
        (Remote::new("anthropic:m").unwrap(), anthropic, "/output_config/format/schema"),
    ] {
        for refuses in [false, true] {
            let refusal = refuses.then(|| {
                (400, "", r#"{"error":{"message":"This type is unavailable"}}"#.to_owned())
            });
            let server = Server::start(refusal.into_iter().chain([reply.clone()]).collect());
            let kit =
                Ai::new(model.clone().key("k").base_url(&server.url).unwrap()).open().unwrap();
            assert_eq!(answer(&kit, twice).await, json!(["b", "b"]));
            let schema = |(_, body): &(String, String)| {
                serde_json::from_str::<Value>(body).unwrap().pointer(place).cloned()
            };
            let sent: Vec<_> = server.requests().iter().map(schema).collect();
            let label = json!({ "label": { "type": "string", "enum": ["a", "b"] } });
            let closed = Some(
                json!({ "type": "object", "properties": label, "required": ["label"], "additionalProperties": false }),
            );
            assert_eq!(
                sent,
                if refuses { vec![closed, None, None] } else { vec![closed; 2] },
                "{place}"
            );
        }
    }
}

#[tokio::test]
async fn an_agent_with_a_result_schema_is_typed_mocked_and_checked() {
    let schema = json!({ "type": "object", "properties": { "count": { "type": "integer" } }, "required": ["count"] });
    let counting = "return { count: (await api.orders()).length };";
    let code = "return (await api.agent.ask('How many?')).count.toFixed();";
    let model = Scripted::commits(counting);
    let kit = clerk(&model).result(schema.clone()).open().unwrap();
    assert!(kit.mock().test(&Script::new(code)).await.unwrap().value().is_string());
    failed(
        run(&Runner::new(kit.live()), "return (await api.agent.ask('x')).total;").await,
        ErrorKind::Type,
    );
    assert!(answer(&kit, code).await.is_string() && seen(&model).contains("count: number"));
    assert!(clerk(&model).result(json!({ "count": 1 })).open().is_err());

    let url =
        serve(|_| Notes::new().open().unwrap(), "return { count: api.notes.keys().length };").await;
    assert_eq!(
        answer(&Agent::remote(&url, "key", "").result(schema.clone()).open().unwrap(), code).await,
        "0"
    );
    let careless =
        crate::server::Server::start(vec![(200, "", r#"{"status":"ok","value":"three"}"#.into())]);
    let kit = Agent::remote(&careless.url, "key", "").result(schema).open().unwrap();
    let error = failed(run(&Runner::new(kit.live()).allow_writes(), code).await, ErrorKind::Value);
    assert!(error.wrote() && careless.requests()[0].1.contains("\"output\""));
}

#[test]
fn a_skill_includes_the_guides_that_it_links_and_no_data() {
    let root = folder(&[
        (
            "skills/vat/SKILL.md",
            "See [rates](more/all%20rates.md#top), `forms.md`, [rows](rows.csv), [mine](../../private.md), [gone](gone.md), [web](https://a.test/b.md).",
        ),
        (
            "skills/vat/more/all rates.md",
            "# Reduced\nBooks pay seven. [Back](../SKILL.md) [Code](round.ts)",
        ),
        ("skills/vat/more/round.ts", "const bankers = 1;"),
        ("skills/vat/forms.md", "Use the quarterly one."),
        ("skills/vat/unlinked.md", SECRET),
        ("skills/vat/rows.csv", SECRET),
        ("private.md", SECRET),
    ]);
    let tools = Toolbox::new(generated()).skills(root.path().join("skills")).unwrap();
    for (query, found) in [
        ("books", "## vat: more/all rates.md > Reduced\nBooks pay seven."),
        ("bankers", "const bankers"),
        ("forms.md", "quarterly"),
    ] {
        assert!(tools.search_skills(query).unwrap().contains(found), "{query}");
    }
    assert_eq!(tools.search_skills(SECRET).unwrap(), "");
    let [table, outside, gone] = tools.skill_warnings() else {
        panic!("{:?}", tools.skill_warnings())
    };
    assert!(
        table.contains("rows.csv") && outside.contains("outside") && gone.contains("no such file")
    );
}
