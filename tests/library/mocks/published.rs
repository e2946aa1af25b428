//! Properties of the mock over published OpenAPI documents, which `STANDIN_DOCUMENTS` holds.

use serde_json::{Map, Value, json};
use standin::{Mock, Script, Spec};

use crate::large::{documents, published};

/// Makes the calls in `input`, and gives each one's reply or its error.
const CALL_EACH: &str = "const outcomes = [];
    for (const [name, args] of input as any) outcomes.push(await (api as any)[name](args).then((reply) => ({ reply }), (error) => ({ error: error.code })));
    return outcomes;";

struct Document {
    name: String,
    /// As a spec file.
    json: Value,
    mock: Mock,
}

impl Document {
    async fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for entry in std::fs::read_dir(documents()).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let spec = published(&name).await;
            all.push(Self { name, json: spec.to_json(), mock: Mock::generated(spec) });
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        assert!(!all.is_empty());
        all
    }

    fn methods(&self) -> &[Value] {
        self.json["methods"].as_array().unwrap()
    }

    /// Arguments for each method, from a mock of an API whose results have their types.
    async fn arguments(&self, seed: u64) -> Vec<Value> {
        let twin = |(index, method): (usize, &Value)| {
            let result = json!({ "prefixItems": [method["params"][0]["schema"]], "type": "array" });
            json!({ "name": format!("m{index}"), "effect": "read", "returns": "value", "result": result })
        };
        let methods: Vec<Value> = self.methods().iter().enumerate().map(twin).collect();
        let spec = Spec::from_json(
            &json!({ "standin": 1, "methods": methods, "$defs": self.json["$defs"] }),
        );
        let code = Script::new("return Object.values(api).map((method: any) => method()[0]);");
        let made = Mock::generated(spec.unwrap()).seed(seed).test(&code).await.unwrap();
        made.value().as_array().unwrap().clone()
    }

    async fn call(&self, calls: Value, seed: u64) -> Vec<Value> {
        let rehearsal =
            self.mock.clone().seed(seed).test_with(&Script::new(CALL_EACH), &calls).await;
        rehearsal
            .unwrap_or_else(|error| panic!("{}: {error}", self.name))
            .value()
            .as_array()
            .unwrap()
            .clone()
    }
}

/// A method's required arguments, its body, and a page size that keeps lists short.
fn fewest(method: &Value, arguments: &Value) -> Map<String, Value> {
    let required = method["params"][0]["schema"]["required"].as_array().unwrap();
    let mut arguments = arguments.as_object().unwrap().clone();
    arguments.retain(|name, _| name == "body" || required.contains(&json!(name)));
    for size in ["per_page", "limit", "PageSize"] {
        if method["params"][0]["schema"]["properties"][size]["type"] == "integer" {
            arguments.insert(size.into(), 2.into());
        }
    }
    arguments
}

#[tokio::test]
#[ignore = "needs published documents"]
async fn every_reply_fits_its_schema_whatever_was_called_before() {
    for document in Document::all().await {
        let methods = document.methods();
        let results: Vec<Value> =
            methods.iter().map(|it| json!({ "properties": { "reply": it["result"] } })).collect();
        let schema = json!({ "prefixItems": results, "$defs": document.json["$defs"] });
        let validator = jsonschema::draft202012::options()
            .should_validate_formats(true)
            .build(&schema)
            .unwrap();
        for seed in [1, 2] {
            let arguments = document.arguments(seed).await;
            let call = |(method, all): (&Value, &Value)| {
                let mut given = fewest(method, all);
                // The second round has every filter too.
                for (name, value) in all
                    .as_object()
                    .unwrap()
                    .iter()
                    .filter(|(name, _)| seed == 2 && *name != "allPages")
                {
                    given.entry(name).or_insert(value.clone());
                }
                json!([method["name"], given])
            };
            let calls: Vec<Value> = methods.iter().zip(&arguments).map(call).collect();
            let mut outcomes = Vec::new();
            for neighbours in calls.chunks(25) {
                outcomes.extend(document.call(neighbours.into(), seed).await);
            }
            let replies = outcomes.iter().filter(|it| it.get("reply").is_some()).count();
            println!("{}, seed {seed}: {replies} replies to {} calls", document.name, calls.len());
            let outcomes = Value::from(outcomes);
            let misfit = |it: jsonschema::ValidationError| {
                format!("{} {:.300}", it.instance_path(), it.to_string())
            };
            let misfits: Vec<String> =
                validator.iter_errors(&outcomes).take(5).map(misfit).collect();
            assert!(misfits.is_empty(), "{}, seed {seed}: {misfits:#?}", document.name);
            // The others are refused, as for a record that the call before has deleted.
            assert!(
                2 * replies >= calls.len(),
                "{}, seed {seed}: {replies} replies",
                document.name
            );
        }
    }
}

/// The record in a reply.
fn unwrapped(reply: &Value) -> &Value {
    reply.get("data").filter(|it| it.is_object()).unwrap_or(reply)
}

/// What a user would pass as the parameter `name`, to fetch a record.
fn identifier(name: &str, record: &Value) -> Option<Value> {
    let snake_case = heck::ToSnakeCase::to_snake_case(name);
    let last_word = snake_case.rsplit('_').next()?;
    let fields = [&snake_case, last_word, "id", "sid", "slug", "name", "key", "number", "token"];
    fields
        .into_iter()
        .find_map(|field| record.get(field).filter(|it| it.is_string() || it.is_number()))
        .cloned()
}

/// Creates a record and fetches it. They must agree on every plain field that both have, and on two at least.
async fn round_trip(
    document: &Document,
    create: (&Value, &Value),
    fetch: (&Value, &Value),
    name: &str,
) -> Result<(), String> {
    let given = fewest(create.0, create.1);
    let creation = json!([create.0["name"], given]);
    let outcome = document.call(json!([creation]), 1).await.remove(0);
    let reply = unwrapped(outcome.get("reply").ok_or(format!("it was refused: {outcome}"))?);
    let body = given.get("body").unwrap_or(&Value::Null);
    let (record, id) = [reply, body]
        .into_iter()
        .find_map(|it| Some((it, identifier(name, it)?)))
        .ok_or("it gives no id")?;
    let mut asked = fewest(fetch.0, fetch.1);
    asked.iter_mut().for_each(|(name, value)| *value = given.get(name).unwrap_or(value).clone());
    let wants_text = asked[name].is_string();
    asked[name] = if wants_text && !id.is_string() { id.to_string().into() } else { id };
    let outcome = document.call(json!([creation, [fetch.0["name"], asked]]), 1).await.remove(1);
    let fetched =
        unwrapped(outcome.get("reply").ok_or(format!("its fetch was refused: {outcome}"))?);
    let plain =
        record.as_object().into_iter().flatten().filter(|(_, it)| it.is_string() || it.is_number());
    let shared: Vec<_> = plain.filter(|(field, _)| fetched.get(field).is_some()).collect();
    match shared.iter().find(|(field, value)| fetched[field] != **value) {
        Some((field, value)) => Err(format!("`{field}` was {value} and is {}", fetched[field])),
        None if shared.len() < 2 => Err("there is too little to compare".into()),
        None => Ok(()),
    }
}

#[tokio::test]
#[ignore = "needs published documents"]
async fn what_was_created_can_be_fetched() {
    let mut held = 0;
    let mut resources = 0;
    for document in Document::all().await {
        let arguments = document.arguments(1).await;
        let methods: Vec<(&Value, &Value)> = document.methods().iter().zip(&arguments).collect();
        let path = |method: &Value, verb: &str| {
            Some(method["route"].as_str()?.strip_prefix(verb)?.trim_end_matches(".json").to_owned())
        };
        let mut own = [0, 0];
        // A resource is a path that takes a POST, with a GET at one more parameter.
        for &fetch in &methods {
            let Some(item) = path(fetch.0, "GET ") else { continue };
            let Some((collection, name)) =
                item.strip_suffix('}').and_then(|it| it.rsplit_once("/{"))
            else {
                continue;
            };
            let Some(&create) =
                methods.iter().find(|it| path(it.0, "POST ").as_deref() == Some(collection))
            else {
                continue;
            };
            own[1] += 1;
            match round_trip(&document, create, fetch, name).await {
                Ok(()) => own[0] += 1,
                Err(why) => println!("  {collection}: {why:.200}"),
            }
        }
        println!("{}: {} of {}", document.name, own[0], own[1]);
        held += own[0];
        resources += own[1];
    }
    println!("in all: {held} of {resources}");
    assert!(resources > 0 && 10 * held >= 8 * resources, "{held} of {resources}");
}
