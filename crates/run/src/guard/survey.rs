//! Tells the user of values that a script looked for and the data never holds. Blind code is
//! wrong in silence that way more often than in any other.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::{Value, json};

use super::policy::{Policy, Verdict};
use crate::check::{Comparison, Relation};
use crate::sandbox::Prepared;
use crate::source::{Arguments, Batch, Output, RunContext, Test};
use crate::spec::{Kind, Method};
use crate::{Effect, Spec};

/// For all of a run's looking. What is not settled by then is not reported.
const TIME: Duration = Duration::from_secs(10);
const MAX_WARNINGS: usize = 5;
/// Distinct values among which the nearest are sought.
const MAX_SEEN: usize = 50_000;

/// The tables that the host may read for its own checks.
struct Tables<'a> {
    spec: &'a Spec,
    policy: &'a Policy,
    context: &'a Arc<RunContext>,
    methods: Vec<usize>,
}

pub(crate) async fn absent_values(
    spec: &Spec,
    policy: &Policy,
    context: &Arc<RunContext>,
    prepared: &Prepared,
) -> Vec<String> {
    // The warnings quote values, so only what the script could have read unasked is looked at.
    let may_read = |&index: &usize| {
        let method = spec.method(index);
        policy.routes.get(index).is_some_and(|route| {
            method.effect == Effect::Read
                && route.is_plain_data()
                && policy.verdict(route, method) == Verdict::Go
        })
    };
    let methods = prepared.methods.iter().filter_map(|name| spec.find(name)).filter(may_read);
    let tables = Tables { spec, policy, context, methods: methods.collect() };
    let mut warnings = Vec::new();
    let mut asked = HashSet::new();
    if tables.methods.is_empty() {
        return warnings;
    }
    let work = async {
        for sought in prepared.comparisons.iter().filter(|it| is_guess(it)) {
            let Comparison { field, value, relation, tidying, .. } = sought;
            if warnings.len() < MAX_WARNINGS && asked.insert((field, value, relation, tidying)) {
                let warning = survey(&tables, sought).await;
                warnings.extend(warning.filter(|it| !warnings.contains(it)));
            }
        }
    };
    _ = tokio::time::timeout(TIME, work).await;
    warnings
}

/// Tests for a missing value, a zero or a bound are expected to find nothing at times.
fn is_guess(comparison: &Comparison) -> bool {
    comparison.relation != Relation::Orders
        && match &comparison.value {
            Value::String(text) => !matches!(text.trim(), "" | "NA" | "N/A" | "null" | "-" | ","),
            Value::Number(number) => number.as_f64() != Some(0.0),
            _ => false,
        }
}

async fn survey(tables: &Tables<'_>, sought: &Comparison) -> Option<String> {
    let test = Test::equals(&sought.value);
    let mut search = Search { sought, test, seen: HashSet::new(), found: false };
    let mut holder = None;
    for &index in &tables.methods {
        let method = tables.spec.method(index);
        if sought
            .owner
            .as_deref()
            .is_some_and(|owner| !tables.spec.types().reached([&method.result]).contains(owner))
        {
            continue;
        }
        let before = search.seen.len();
        let direct = direct_query(tables.spec, method, sought);
        if let Some(arguments) = direct.clone() {
            search.read(tables, index, arguments, usize::MAX).await?;
        }
        // With the value known to be absent, the rest is only a search for its neighbours.
        let batches = if direct.is_some() { 100 } else { usize::MAX };
        search.read(tables, index, Arguments::new(), batches).await?;
        holder = holder.or((search.seen.len() > before).then_some(method.name()));
    }
    let method = holder?;
    let Comparison { field, value, relation, .. } = sought;
    let verb = match relation {
        Relation::StartsWith => "never starts with",
        Relation::Contains => "never contains",
        _ => "is never",
    };
    let column = format!("{method}.{field}");
    let plain = column.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '_' | '-'));
    let column = if plain { column } else { format!("'{}'", column.replace('\'', "'\\''")) };
    Some(format!(
        "`{field}` of api.{method} {verb} {value}, which the script looks for; the nearest values are {}. Name the right one in the request, or share them all with --reveal {column}",
        search.nearest().join(", ")
    ))
}

/// A `where` that a database can answer from an index.
fn direct_query(spec: &Spec, method: &Method, sought: &Comparison) -> Option<Arguments> {
    let types = spec.types();
    let Kind::Object(row) = &types.resolve(method.row()?).kind else { return None };
    let kind = if sought.value.is_string() { Kind::String } else { Kind::Number };
    let column = types.alternatives(&row.fields.get(&sought.field)?.schema);
    let query = json!({ "where": { &sought.field: sought.value }, "limit": 1 });
    // `where` also finds a date in other spellings, and `===` does not.
    let exact =
        sought.relation == Relation::Equals && Test::equals(&sought.value).widened().is_none();
    let fits =
        (exact || sought.relation == Relation::Selects) && column.iter().any(|it| it.kind == kind);
    fits.then(|| Arguments::from_iter([("query".into(), query)]))
}

struct Search<'a> {
    sought: &'a Comparison,
    test: Test,
    seen: HashSet<Value>,
    found: bool,
}

fn text(value: &Value) -> std::borrow::Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

impl Search<'_> {
    /// Gives none once there is nothing to report: the value is found, or the data unreadable.
    async fn read(
        &mut self,
        tables: &Tables<'_>,
        method: usize,
        arguments: Arguments,
        batches: usize,
    ) -> Option<()> {
        let field = &self.sought.field;
        if self.found {
            return None;
        }
        let route = &tables.policy.routes[method];
        let call =
            route.prepare(tables.spec.method(method), arguments, tables.context, None).ok()?;
        match crate::host::attempt(tables.spec, method, call).await.ok()? {
            Output::Value(value) => Batch::of(vec![value]).each(field, &mut |it| self.see(it)),
            Output::Rows(rows) => {
                let mut rows = rows.take(batches);
                while !self.found
                    && let Some(batch) = rows.next().await
                {
                    batch.ok()?.each(field, &mut |it| self.see(it));
                }
            }
            _ => return None,
        }
        (!self.found).then_some(())
    }

    fn see(&mut self, cell: &Value) {
        if self.found || self.seen.contains(cell) {
            return;
        }
        let held = self.sought.tidying.apply(&text(cell));
        let wanted = text(&self.sought.value);
        let numbers = || held.trim().parse::<f64>().is_ok_and(|held| wanted.parse() == Ok(held));
        self.found = match self.sought.relation {
            Relation::StartsWith => held.starts_with(&*wanted),
            Relation::Contains => held.contains(&*wanted),
            Relation::Selects => self.test.passes(cell) || numbers(),
            _ => held == wanted || numbers(),
        };
        if self.seen.len() < MAX_SEEN {
            self.seen.insert(cell.clone());
        }
    }

    fn nearest(&self) -> Vec<String> {
        let short = |value| text(value).to_lowercase().chars().take(60).collect::<String>();
        let wanted = short(&self.sought.value);
        let distance = |held| match (Value::as_f64(held), self.sought.value.as_f64()) {
            (Some(held), Some(wanted)) => (held - wanted).abs(),
            _ => -strsim::jaro_winkler(&short(held), &wanted),
        };
        let mut ranked: Vec<_> =
            self.seen.iter().map(|it| (distance(it), it.to_string())).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        ranked.iter().take(3).map(|(_, shown)| crate::text::clip(shown, 80)).collect()
    }
}
