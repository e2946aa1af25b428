//! The document's operations as methods.

use indexmap::IndexMap;
use reqwest::Method as Verb;
use serde_json::{Value, json};
use url::Url;

use super::style::Style;
use super::{OpenApi, document, paging};
use crate::schema::{Field, Importer, Kind, Rest, Schema, names};
use crate::{Effect, Method, Spec};

const VERBS: [&str; 8] = ["get", "put", "post", "delete", "patch", "head", "options", "query"];
/// Headers that are the client's to set.
const OWN_HEADERS: [&str; 7] = [
    "accept",
    "authorization",
    "content-length",
    "content-type",
    "host",
    "idempotency-key",
    "transfer-encoding",
];

pub(super) struct Operation {
    pub verb: Verb,
    pub server: Option<Url>,
    pub path: String,
    /// By the names that scripts use.
    pub parameters: IndexMap<String, Parameter>,
    pub body: Option<Body>,
    pub accept: Option<String>,
    pub reads: bool,
}

pub(super) struct Parameter {
    pub name: String,
    /// `path`, `query`, `header` or `cookie`.
    pub place: String,
    pub style: Style,
    pub is_number: bool,
    /// Its default, or else its least value.
    pub first: Option<u64>,
}

#[derive(Default)]
pub(super) struct Body {
    pub media: String,
    pub required: bool,
    pub fields: Vec<String>,
    pub styles: IndexMap<String, Style>,
    /// The fields that are files, which scripts give in base64. An empty name is the body itself.
    pub files: Vec<String>,
}

pub(super) struct Reader<'a> {
    source: &'a OpenApi,
    document: &'a Value,
    base: Option<Url>,
    requests: Importer<'a>,
    replies: Importer<'a>,
}

pub(super) fn is_json(media: &str) -> bool {
    let essence = media.split(';').next().unwrap_or_default().trim();
    essence.ends_with("/json") || essence.ends_with("+json") || essence == "*/*"
}

pub(super) fn is_text(media: &str) -> bool {
    media.starts_with("text/")
        || ["xml", "json", "yaml", "html", "diff", "patch"].iter().any(|it| media.contains(it))
}

fn file() -> Schema {
    Schema { doc: Some("A file's content in base64.".into()), ..Kind::String.into() }
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a OpenApi, document: &'a Value, base: Option<Url>) -> Self {
        let mut requests = Importer::new(document);
        let mut replies = Importer::new(document);
        requests.excused = "readOnly";
        replies.excused = "writeOnly";
        Self { source, document, base, requests, replies }
    }

    /// What stands behind any `$ref`s.
    fn follow(&self, mut json: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..32 {
            let Some(pointer) = json["$ref"].as_str() else { return Ok(json) };
            json = self
                .requests
                .target(pointer)
                .ok_or_else(|| format!("{pointer} is not in the document"))?;
        }
        Err("its references go round in a circle".into())
    }

    pub fn read(mut self) -> (Spec, Vec<Operation>, Vec<String>) {
        let mut methods = Vec::new();
        let mut operations = Vec::new();
        let mut warnings = Vec::new();
        for (path, item) in self.document["paths"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(path, _)| !path.starts_with("x-"))
        {
            let Ok(item) = self
                .follow(item)
                .map_err(|why| warnings.push(format!("{path} is left out: {why}")))
            else {
                continue;
            };
            for verb in VERBS.into_iter().filter(|verb| item.get(verb).is_some()) {
                match self.operation(path, verb, item) {
                    Ok((method, operation)) => {
                        methods.push(method);
                        operations.push(operation);
                    }
                    Err(why) => {
                        warnings.push(format!("{} {path} is left out: {why}", verb.to_uppercase()))
                    }
                }
            }
        }
        let mut types = self.replies.finish();
        let renamed = types.absorb(self.requests.finish(), "Input");
        for method in &mut methods {
            method.rename_param_types(&renamed);
        }
        if self.requests.dangling || self.replies.dangling {
            warnings.push("some `$ref`s lead out of the document or nowhere, and count as `any`; bundle it into one file".into());
        }
        (
            Spec::new(document::prose(self.document["info"]["title"].as_str()), methods, types),
            operations,
            warnings,
        )
    }

    fn operation(
        &mut self,
        path: &str,
        verb: &str,
        item: &'a Value,
    ) -> Result<(Method, Operation), String> {
        let json = Some(&item[verb]).filter(|it| it.is_object()).ok_or("it is not an object")?;
        let mut declared = IndexMap::new();
        for parameter in
            [item, json].into_iter().filter_map(|level| level["parameters"].as_array()).flatten()
        {
            let parameter = self.follow(parameter)?;
            let key = parameter["in"]
                .as_str()
                .zip(parameter["name"].as_str())
                .ok_or("a parameter lacks its `name` or `in`")?;
            declared.insert(key, parameter);
        }
        let implied = json!({ "type": "string" });
        for (name, _) in path.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
            declared.entry(("path", name)).or_insert(&Value::Null);
        }
        let mut fields = IndexMap::new();
        let mut parameters = IndexMap::new();
        let body = self.body(json, &declared)?.filter(|_| !matches!(verb, "get" | "head"));
        for (&(place, name), &parameter) in &declared {
            if matches!(place, "body" | "formData") || self.is_the_hosts(place, name) {
                continue;
            }
            let content = parameter["content"].as_object().and_then(|it| it.values().next());
            let schema = content
                .unwrap_or(parameter)
                .get("schema")
                .unwrap_or(if parameter.is_null() { &implied } else { parameter });
            let is_number = self
                .follow(schema)
                .is_ok_and(|it| it["type"] == "integer" || it["type"] == "number");
            let first = self
                .follow(schema)
                .ok()
                .and_then(|it| it["default"].as_u64().or(it["minimum"].as_u64()));
            let mut schema = self.requests.schema(schema);
            schema.doc = document::prose(parameter["description"].as_str()).or(schema.doc);
            let is_taken = |key: &str| fields.contains_key(key) || key == "body" && body.is_some();
            let key = if is_taken(name) {
                names::unique(&format!("{name}_{place}"), is_taken)
            } else {
                name.into()
            };
            fields.insert(
                key.clone(),
                Field { schema, optional: place != "path" && parameter["required"] != true },
            );
            let style = Style::of(
                parameter,
                matches!(place, "query" | "cookie"),
                self.document.get("swagger").is_some(),
            );
            parameters.insert(
                key,
                Parameter { name: name.into(), place: place.into(), style, is_number, first },
            );
        }
        let body = body.map(|(body, schema)| {
            fields.insert("body".into(), Field { schema, optional: !body.required });
            body
        });
        let route = format!("{} {path}", verb.to_uppercase());
        let unnamed = || route.replace('{', " by ");
        let method = Method::new(
            &names::method_name(&json["operationId"].as_str().map_or_else(unnamed, str::to_owned)),
            Effect::Write,
        );
        let reads = matches!(verb, "get" | "head" | "options" | "query")
            || self.source.reads.iter().any(|it| method.matches(it));
        let (result, accept) = self.result(json)?;
        let server = self
            .base
            .clone()
            .or_else(|| document::server(self.source, [json, item, self.document]));
        let verb = verb.to_uppercase().parse().map_err(|_| "its method is unknown")?;
        let operation =
            Operation { verb, server, path: path.into(), parameters, body, accept, reads };
        if paging::is_paged(&operation, json, |reply| self.follow(reply).ok()) {
            let schema = Schema {
                doc: Some("Gets every page, as one result.".into()),
                ..Kind::Boolean.into()
            };
            fields.entry(paging::ALL.into()).or_insert(Field { schema, optional: true });
        }
        let optional = fields.values().all(|field| field.optional);
        let args = Field { schema: Schema::object(fields, Rest::Closed), optional };
        let deprecated = (json["deprecated"] == true).then_some("@deprecated");
        let doc = document::prose(
            [json["summary"].as_str(), json["description"].as_str(), Some(&route), deprecated]
                .into_iter()
                .flatten(),
        );
        let method = method
            .with_effect(if reads { Effect::Read } else { Effect::Write })
            .with_param("args", args)
            .with_result(result)
            .with_doc(doc)
            .with_route(route);
        Ok((method, operation))
    }

    fn is_the_hosts(&self, place: &str, name: &str) -> bool {
        let mut headers =
            OWN_HEADERS.into_iter().chain(self.source.headers.iter().map(|(name, _)| name.trim()));
        place == "header" && headers.any(|it| it.eq_ignore_ascii_case(name))
            || document::key_schemes(self.document).any(|it| it == (place, name))
    }

    fn body(
        &mut self,
        json: &'a Value,
        declared: &IndexMap<(&str, &str), &'a Value>,
    ) -> Result<Option<(Body, Schema)>, String> {
        let request = self.follow(&json["requestBody"])?;
        let rank = |media: &str| {
            [
                is_json(media),
                media.contains("urlencoded"),
                media.starts_with("multipart/"),
                is_text(media),
            ]
            .map(|it| !it)
        };
        let consumes = json["consumes"].as_array().or(self.document["consumes"].as_array());
        let consumed =
            consumes.into_iter().flatten().filter_map(Value::as_str).min_by_key(|it| rank(it));
        let of = |wanted: &'static str| {
            declared
                .iter()
                .filter(move |((place, _), _)| *place == wanted)
                .map(|((_, name), it)| (*name, *it))
        };
        let form: Value;
        let content = request["content"]
            .as_object()
            .and_then(|all| all.iter().min_by_key(|(media, _)| rank(media)));
        let (media, json, required) = match (content, of("body").next(), of("formData").next()) {
            (Some((media, content)), ..) => (media.as_str(), content, request["required"] == true),
            (_, Some((_, parameter)), _) => {
                (consumed.unwrap_or("application/json"), parameter, parameter["required"] == true)
            }
            (.., Some(_)) => {
                let required: Vec<_> = of("formData")
                    .filter(|(_, it)| it["required"] == true)
                    .map(|(name, _)| name)
                    .collect();
                let properties: Value =
                    of("formData").map(|(name, it)| (name, it.clone())).collect();
                let has_file = of("formData").any(|(_, it)| it["type"] == "file")
                    || consumed.is_some_and(|it| it.starts_with("multipart/"));
                form = json!({ "schema": { "properties": properties, "required": required }, "encoding": properties });
                (
                    if has_file {
                        "multipart/form-data"
                    } else {
                        "application/x-www-form-urlencoded"
                    },
                    &form,
                    !required.is_empty(),
                )
            }
            _ => return Ok(None),
        };
        let raw = json["schema"]["$ref"]
            .as_str()
            .and_then(|it| self.requests.target(it))
            .unwrap_or(&json["schema"]);
        let is_file = |it: &Value| {
            it["type"] == "file"
                || it["format"] == "binary"
                || it["contentMediaType"].is_string() && it["contentEncoding"].is_null()
        };
        let properties = || raw["properties"].as_object().into_iter().flatten();
        let style = |(name, it): (&String, &Value)| {
            (name.clone(), Style::of(it, true, self.document.get("swagger").is_some()))
        };
        let mut body = Body {
            media: if media == "*/*" { "application/json" } else { media }.into(),
            required,
            fields: properties().map(|(name, _)| name.clone()).collect(),
            styles: json["encoding"].as_object().into_iter().flatten().map(style).collect(),
            files: Vec::new(),
        };
        let schema = match rank(media) {
            [true, true, false, _] => {
                let mut schema = self.requests.schema(raw);
                for (name, property) in
                    properties().filter(|(_, it)| is_file(it) || is_file(&it["items"]))
                {
                    let Kind::Object(object) = &mut schema.kind else { break };
                    object.fields.entry(name.clone()).and_modify(|it| {
                        it.schema = if is_file(property) { file() } else { Schema::array(file()) }
                    });
                    body.files.push(name.clone());
                }
                schema
            }
            [true, true, true, false] => Kind::String.into(),
            [true, true, true, true] => {
                body.files.push(String::new());
                file()
            }
            _ => self.requests.schema(&json["schema"]),
        };
        Ok(Some((body, schema)))
    }

    /// What any success gives, and the media type to ask for.
    fn result(&mut self, json: &'a Value) -> Result<(Schema, Option<String>), String> {
        let replies = || json["responses"].as_object().into_iter().flatten();
        let has_success = replies().any(|(status, _)| status.starts_with('2'));
        let mut members = Vec::new();
        let mut accept = None;
        for (status, reply) in replies()
            .filter(|(status, _)| status.starts_with('2') || !has_success && *status == "default")
        {
            let reply = self.follow(reply)?;
            let content = reply["content"]
                .as_object()
                .and_then(|all| all.iter().min_by_key(|(media, _)| !is_json(media)));
            let (media, content) = content
                .map_or(("application/json", reply), |(media, content)| (media.as_str(), content));
            let schema = match content.get("schema") {
                _ if !is_json(media) => {
                    if is_text(media) {
                        Kind::String.into()
                    } else {
                        file()
                    }
                }
                Some(schema) if status != "204" => self.replies.schema(schema),
                _ if status == "204" || !members.is_empty() => Kind::Null.into(),
                _ => Schema::default(),
            };
            accept = accept.or((schema.kind != Kind::Null).then(|| media.to_owned()));
            members.push(schema);
        }
        Ok((if members.is_empty() { Schema::default() } else { Schema::union(members) }, accept))
    }
}
