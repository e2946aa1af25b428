//! Tool lists, as MCP servers and OpenAI clients write them, to a spec and back.

use serde_json::{Value, json};

use super::{Delivery, Effect, Field, Kind, Method, Object, Rest, Spec, Types, names};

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
    let none = json!({ "type": "object", "properties": {} });
    let given = ["inputSchema", "parameters", "input_schema"].iter().find_map(|key| tool.get(key));
    let schema = types.import(given.filter(|json| json.is_object()).unwrap_or(&none), "");
    let result = types.import(&tool["outputSchema"], "");
    let optional = match &types.resolve(&schema).kind {
        Kind::Object(object) => object.fields.values().all(|field| field.optional),
        kind => matches!(kind, Kind::Any | Kind::Null),
    };
    let reads = tool["annotations"]["readOnlyHint"] == true;
    let name = names::method_name(tool["name"].as_str()?);
    Some(Method {
        doc: tool["description"].as_str().map(|doc| doc.trim().to_owned()),
        params: Object {
            fields: [("args".to_owned(), Field { schema, optional })].into(),
            rest: Rest::Closed,
        },
        result,
        ..Method::bare(name, if reads { Effect::Read } else { Effect::Write }, Delivery::Promise)
    })
}

impl Spec {
    /// The methods as an OpenAI `tools` array, for plain tool calling. A dot in a name becomes `__`.
    ///
    /// A method whose one argument is an object takes that object's fields; any other takes its
    /// arguments by name.
    pub fn openai_tools(&self) -> Value {
        let tool = |method: &Method| {
            let parameters = match self.lone_object(method) {
                Some(object) => self.standalone(object),
                None => self.standalone(&Kind::Object(method.params.clone()).into()),
            };
            let name = method.name.replace('.', "__");
            let doc = method.doc().unwrap_or_default();
            json!({ "type": "function", "function": { "name": name, "description": doc, "parameters": parameters } })
        };
        self.methods().map(tool).collect()
    }

    /// A method's only argument, if that is an object.
    #[doc(hidden)]
    pub fn lone_object<'s>(&'s self, method: &'s Method) -> Option<&'s super::Schema> {
        let only =
            method.params.fields.values().next().filter(|_| method.params.fields.len() == 1)?;
        Some(self.types().resolve(&only.schema)).filter(|it| matches!(it.kind, Kind::Object(_)))
    }
}
