//! A call, as hooks, approvers and people see it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Arguments;
use crate::{Effect, Method};

/// One call of a method. In a real run its arguments may be real data, so `Debug` leaves them out.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApiCall {
    /// The method's name on `api`.
    pub method: String,
    /// What the method does.
    pub effect: Effect,
    /// The arguments, in their order.
    pub args: Vec<Value>,
    /// Where it goes over HTTP, such as `POST /pay`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
}

impl ApiCall {
    #[doc(hidden)]
    pub fn new(method: &Method, arguments: &Arguments) -> Self {
        let names = method.params.fields.keys();
        let count =
            names.clone().rposition(|name| arguments.contains_key(name)).map_or(0, |last| last + 1);
        let args = names
            .take(count)
            .map(|name| arguments.get(name).cloned().unwrap_or_default())
            .collect();
        Self::positional(method, args)
    }

    /// A saved function counts as a read, since the calls that it makes are judged one by one.
    #[doc(hidden)]
    pub fn positional(method: &Method, args: Vec<Value>) -> Self {
        let effect = if method.javascript.is_some() { Effect::Read } else { method.effect };
        Self { method: method.name.clone(), effect, args, route: method.route.clone() }
    }

    /// The call as a script would write it.
    pub fn text(&self) -> String {
        format!(
            "api.{}({})",
            self.method,
            self.args.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
        )
    }
}

impl std::fmt::Debug for ApiCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "api.{}(..)", self.method)
    }
}
