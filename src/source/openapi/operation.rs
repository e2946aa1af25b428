//! The document's operations as methods.

use indexmap::IndexMap;
use reqwest::Method as Verb;
use serde_json::{Value, json};
use url::Url;

use super::body::Body;
use super::media::{Expected, is_json, is_json_sequence, is_text};
use super::security::{Security, Signature};
use super::style::Style;
use super::{OpenApi, document};
use crate::schema::{Field, Importer, Kind, Rest, Schema, Types, names};
use crate::{Effect, Method};

/// The warnings about single operations that are shown.
const MAX_WARNINGS: usize = 10;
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
    pub expected: Expected,
    pub reads: bool,
    pub signature: Signature,
    /// Whether its reply is declared to have a `Link` header.
    pub has_link: bool,
    /// Whether it is where tokens are given out.
    pub gives_tokens: bool,
}

pub(super) struct Parameter {
    pub name: String,
    /// `path`, `query`, `querystring`, `header` or `cookie`.
    pub place: String,
    pub style: Style,
}

/// An operation's parameters, by their place and their name.
pub(super) type Declared<'a> = IndexMap<(&'a str, &'a str), &'a Value>;

pub(super) struct Reader<'a> {
    source: &'a OpenApi,
    pub document: &'a Value,
    base: Option<Url>,
    security: Security<'a>,
    pub requests: Importer<'a>,
    replies: Importer<'a>,
    warnings: Vec<String>,
}

/// All that a document describes.
pub(super) struct Described {
    pub operations: Vec<(Method, Operation)>,
    pub types: Types,
    pub warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a OpenApi, document: &'a Value, base: Option<Url>) -> crate::Result<Self> {
        let mut requests = Importer::new(document);
        let mut replies = Importer::new(document);
        requests.excused = "readOnly";
        replies.excused = "writeOnly";
        let security = Security::new(source, document)?;
        Ok(Self { source, document, base, security, requests, replies, warnings: Vec::new() })
    }

    pub fn follow(&self, json: &'a Value) -> Result<&'a Value, String> {
        document::follow(self.document, json)
    }

    pub fn read(mut self) -> crate::Result<Described> {
        let mut operations = Vec::new();
        let paths = self.document["paths"].as_object().into_iter().flatten();
        for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
            let item = match self.follow(item) {
                Ok(item) => item,
                Err(why) => {
                    self.warnings.push(format!("{path} is left out: {why}"));
                    continue;
                }
            };
            let usual =
                VERBS.iter().filter_map(|verb| Some((verb.to_uppercase(), item.get(verb)?)));
            let others = item["additionalOperations"].as_object().into_iter().flatten();
            for (verb, json) in usual.chain(others.map(|(verb, json)| (verb.clone(), json))) {
                let read = self
                    .follow(json)
                    .and_then(|json| Ok((json, self.operation(path, &verb, item, json)?)));
                match read {
                    Ok((json, (method, mut operation))) => {
                        operation.signature = self.security.of(json, operation.server.as_ref())?;
                        operations.push((method, operation));
                    }
                    Err(why) => self.warnings.push(format!("{verb} {path} is left out: {why}")),
                }
            }
        }
        let mut types = self.replies.finish();
        let renamed = types.absorb(self.requests.finish(), "Input");
        for (method, _) in &mut operations {
            method.rename_param_types(&renamed);
        }
        let mut warnings = self.warnings;
        if let more @ 1.. = warnings.len().saturating_sub(MAX_WARNINGS) {
            warnings.truncate(MAX_WARNINGS);
            warnings.push(format!("{more} more operations are left out, or not read in full"));
        }
        if self.requests.dangling || self.replies.dangling {
            warnings.push("some `$ref`s in the document lead nowhere, and count as `any`".into());
        }
        Ok(Described { operations, types, warnings })
    }

    fn operation(
        &mut self,
        path: &'a str,
        verb: &str,
        item: &'a Value,
        json: &'a Value,
    ) -> Result<(Method, Operation), String> {
        if !json.is_object() {
            return Err("it is not an object".into());
        }
        let mut declared = IndexMap::new();
        let lists = [self.follow(&item["parameters"])?, self.follow(&json["parameters"])?];
        for parameter in lists.into_iter().filter_map(Value::as_array).flatten() {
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
        let mut body = self.body(json, &declared)?;
        let route = format!("{verb} {path}");
        // Documents give these a body by mistake too, so a script need not pass it.
        if let Some((own, schema)) = body.as_mut().filter(|_| matches!(verb, "GET" | "HEAD")) {
            own.required = false;
            if matches!(&schema.kind, Kind::Object(it) if it.fields.is_empty() && !matches!(it.rest, Rest::Of(_)))
            {
                body = None;
            } else if declared.keys().any(|&(place, name)| name == "body" && place != "body") {
                self.warnings.push(format!(
                    "the body of {route} is not sent, since a parameter has its name"
                ));
                body = None;
            }
        }
        for (&(place, name), &parameter) in &declared {
            if matches!(place, "body" | "formData") || self.is_the_hosts(place, name) {
                continue;
            }
            let content = parameter["content"].as_object().and_then(|it| it.values().next());
            let content = content.map(|it| self.follow(it)).transpose()?;
            let schema = content
                .unwrap_or(parameter)
                .get("schema")
                .unwrap_or(if parameter.is_null() { &implied } else { parameter });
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
            parameters.insert(key, Parameter { name: name.into(), place: place.into(), style });
        }
        let body = body.map(|(body, schema)| {
            fields.insert("body".into(), Field { schema, optional: !body.required });
            body
        });
        let unnamed = || route.replace('{', " by ");
        let method = Method::new(
            &names::method_name(&json["operationId"].as_str().map_or_else(unnamed, str::to_owned)),
            Effect::Write,
        );
        let reads = matches!(verb, "GET" | "HEAD" | "OPTIONS" | "QUERY")
            || self.source.reads.iter().any(|it| method.matches(it));
        let successes = self.successes(json)?;
        let (result, expected) = self.result(&route, &successes)?;
        let server = self
            .base
            .clone()
            .or_else(|| document::server(self.source, [json, item, self.document]));
        let headers =
            successes.iter().filter_map(|(_, reply)| reply["headers"].as_object()).flatten();
        let operation = Operation {
            verb: verb.parse().map_err(|_| "its method is unknown")?,
            server,
            path: path.into(),
            parameters,
            body,
            expected,
            reads,
            signature: Signature::default(),
            has_link: headers.into_iter().any(|(name, _)| name.eq_ignore_ascii_case("link")),
            gives_tokens: self.security.is_token_path(path),
        };
        let optional = fields.values().all(|field| field.optional);
        let args = Field { schema: Schema::object(fields, Rest::Closed), optional };
        let deprecated = (json["deprecated"] == true).then_some("@deprecated");
        let doc = document::prose(
            [json["summary"].as_str(), json["description"].as_str(), Some(&route), deprecated]
                .into_iter()
                .flatten(),
        );
        let mut method = method
            .with_effect(if reads { Effect::Read } else { Effect::Write })
            .with_param("args", args)
            .with_result(result)
            .with_doc(doc)
            .with_route(route);
        method.is_imported = true;
        Ok((method, operation))
    }

    fn is_the_hosts(&self, place: &str, name: &str) -> bool {
        let mut headers =
            OWN_HEADERS.into_iter().chain(self.source.headers.iter().map(|(name, _)| name.trim()));
        place == "header" && headers.any(|it| it.eq_ignore_ascii_case(name))
            || self.security.has_key_in(place, name)
    }

    /// The replies that are a success, each with its status.
    fn successes(&self, json: &'a Value) -> Result<Vec<(&'a str, &'a Value)>, String> {
        let all = self.follow(&json["responses"])?;
        let replies = || all.as_object().into_iter().flatten();
        let has_success = replies().any(|(status, _)| status.starts_with('2'));
        let is_success =
            |status: &str| status.starts_with('2') || !has_success && status == "default";
        let successes = replies().filter(|(status, _)| is_success(status));
        successes.map(|(status, reply)| Ok((status.as_str(), self.follow(reply)?))).collect()
    }

    /// What any success gives, and what to ask for.
    fn result(
        &mut self,
        route: &str,
        successes: &[(&str, &'a Value)],
    ) -> Result<(Schema, Expected), String> {
        let mut members = Vec::new();
        let mut expected = Expected::default();
        for &(status, reply) in successes {
            let contents = reply["content"].as_object().into_iter().flatten();
            let (media, content) = match contents.min_by_key(|(media, _)| !is_json(media)) {
                Some((media, content)) => (media.as_str(), self.follow(content)?),
                None => ("application/json", reply),
            };
            let schema = match (content.get("schema"), content.get("itemSchema")) {
                (_, Some(item)) if is_json_sequence(media) => {
                    expected.is_sequence = true;
                    Schema::array(self.replies.schema(item))
                }
                (_, item) if !is_json(media) => {
                    let form = if is_text(media) { "text" } else { "base64" };
                    self.warnings.extend(item.map(|_| {
                        format!("{route} gives a stream of {media}, which a script gets whole, as {form}, once it has ended")
                    }));
                    let doc = (!is_text(media)).then(|| "A file's content in base64.".into());
                    Schema { doc, ..Kind::String.into() }
                }
                (Some(schema), _) if status != "204" => self.replies.schema(schema),
                _ if status == "204" || !members.is_empty() => Kind::Null.into(),
                _ => Schema::default(),
            };
            expected.media =
                expected.media.or((schema.kind != Kind::Null).then(|| media.to_owned()));
            members.push(schema);
        }
        Ok((if members.is_empty() { Schema::default() } else { Schema::union(members) }, expected))
    }
}
