//! A document's operations as a [`Source`].

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::call::Call;
use super::operation::{Described, Operation};
use super::security::Authorization;
use super::send::Client;
use super::{OpenApi, request};
use crate::schema::{Kind, names};
use crate::source::paging::{Known, Pager};
use crate::source::{Arguments, Output};
use crate::{
    ApiError, CallContext, Error, ErrorKind, Method, Remedy, Result, Setting, Source, Spec,
};

pub(super) struct Operations {
    spec: Spec,
    /// By the name of their method.
    operations: HashMap<String, (Operation, Pager)>,
    client: Client,
    /// Whether calls may be signed in a way that the document does not describe.
    may_be_signed_otherwise: bool,
    has_no_credentials: bool,
    has_signed_in: AtomicBool,
}

impl Operations {
    pub fn new(
        source: &OpenApi,
        identity: &str,
        title: Option<String>,
        described: Described,
    ) -> Result<Self> {
        let (mut methods, operations): (Vec<Method>, Vec<Operation>) =
            described.operations.into_iter().unzip();
        let mut taken = HashSet::new();
        for method in &mut methods {
            method.name = names::unique(&method.name, |name| taken.contains(name));
            taken.insert(method.name.clone());
        }
        source.paging.expect_to_fit(&methods)?;
        let client = Client::new(source)?;
        let mut by_name = HashMap::new();
        for (method, operation) in methods.iter_mut().zip(operations) {
            client
                .signed(&operation.signature, None)
                .map_err(|error| Error::config(error.message()))?;
            let in_path = operation.parameters.iter().filter(|(_, it)| it.place == "path");
            let known = Known {
                source: identity,
                identifiers: in_path.map(|(key, _)| key.as_str()).collect(),
                has_link: operation.has_link,
                max_bytes: source.max_reply,
            };
            let pager = Pager::new(method, &described.types, &source.paging, &known)?;
            by_name.insert(method.name().into(), (operation, pager));
        }
        let base = source.base_url.as_deref().and_then(crate::web::url);
        let has_key_in_url =
            base.is_some_and(|it| it.query().is_some() || !it.username().is_empty());
        Ok(Self {
            spec: Spec::new(title, methods, described.types),
            operations: by_name,
            client,
            may_be_signed_otherwise: source.credentials.is_anonymous
                || has_key_in_url
                || !source.headers.is_empty(),
            has_no_credentials: source.secrets.is_empty(),
            has_signed_in: AtomicBool::new(false),
        })
    }
}

impl Source for Operations {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn validate(&self, method: &Method, arguments: &Arguments) -> Result<(), ApiError> {
        let fields = arguments.get("args").and_then(Value::as_object);
        let (operation, _) = &self.operations[method.name()];
        request::build(operation, fields.unwrap_or(&Arguments::new())).map(drop)
    }

    async fn check_credentials(&self, method: &Method) -> Result<()> {
        let (operation, _) = &self.operations[method.name()];
        // It needs none, and is of no use without the others.
        let gives_no_data = operation.gives_tokens && self.has_no_credentials;
        let lacking = operation.signature.lacking.as_deref();
        let lacking = lacking.or(gives_no_data.then_some("an OAuth client or a bearer token"));
        if let Some(needs) = lacking.filter(|_| !self.may_be_signed_otherwise) {
            return Err(Error::config(needs).with_remedy(Remedy::Set(Setting::Credentials)));
        }
        if let Some(Authorization::Token(grant)) = &operation.signature.authorization
            && !self.has_signed_in.load(Ordering::Relaxed)
        {
            // The scopes may be those of a method that no script will call.
            let refusal = self.client.tokens.get(&self.client, grant, None).await.err();
            if let Some(refusal) = refusal.filter(|it| !it.is_about_scopes) {
                return Err(Error::new(ErrorKind::Source, refusal.message));
            }
            self.has_signed_in.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let (operation, pager) = &self.operations[method.name()];
        let mut call =
            Call { client: &self.client, operation, method, spec: &self.spec, context, here: None };
        let value = pager.call(&mut call, arguments, context).await?;
        if !value.is_null() && method.result().kind != Kind::Null {
            self.spec.warn_of_result(method.name(), &value, context);
        }
        Ok(value.into())
    }
}
