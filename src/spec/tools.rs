//! Tool lists, as MCP servers and OpenAI clients write them, to a spec.

use serde_json::{Value, json};

use super::{Delivery, Effect, Field, Importer, Kind, Method, Object, Rest, Spec, Types, names};

pub(super) fn read(json: &Value) -> Result<Spec, String> {
    let list =
        [json, &json["tools"], &json["result"]["tools"]].into_iter().find_map(Value::as_array);
    let list = list.ok_or(
        "this is not the output of `standin spec`, an MCP `tools/list` result or an OpenAI `tools` array",
    )?;
    let mut types = Types::default();
    let read = |(index, tool): (usize, &Value)| {
        method(tool.get("function").unwrap_or(tool), &mut types)
            .ok_or_else(|| format!("tool number {} has no \"name\"", index + 1))
    };
    let methods = list.iter().enumerate().map(read).collect::<Result<_, _>>()?;
    Ok(Spec::new(None, methods, types))
}

fn method(tool: &Value, types: &mut Types) -> Option<Method> {
    let mut import = |json: &Value| {
        let (mut schema, own) = Importer::whole(json);
        schema.rename(&types.absorb(own, ""));
        schema
    };
    let none = json!({ "type": "object", "properties": {} });
    let given = ["inputSchema", "parameters", "input_schema"].iter().find_map(|key| tool.get(key));
    let schema = import(given.filter(|json| json.is_object()).unwrap_or(&none));
    let result = import(&tool["outputSchema"]);
    let optional = match &types.resolve(&schema).kind {
        Kind::Object(object) => object.fields.values().all(|field| field.optional),
        kind => *kind == Kind::Any,
    };
    let reads = tool["annotations"]["readOnlyHint"] == true;
    Some(Method {
        name: names::method_name(tool["name"].as_str()?),
        doc: tool["description"].as_str().map(|doc| doc.trim().to_owned()),
        effect: if reads { Effect::Read } else { Effect::Write },
        delivery: Delivery::Promise,
        params: Object {
            fields: [("args".to_owned(), Field { schema, optional })].into(),
            rest: Rest::Closed,
        },
        result,
        timeout: None,
    })
}
