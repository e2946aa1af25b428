//! The watch for a table's `where`. The source did that test, so the script met no other value, and
//! the host looks at the column itself.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::policy::{Policy, Verdict};
use crate::meaning::{Relation, Report, Selection, Vocabulary, Watch, WatchSetup, spelling};
use crate::source::{Arguments, Batch, Output, RunContext, Test};
use crate::{Column, Effect, Spec};

/// For all of a run's looking. What is not settled by then is not reported.
const TIME: Duration = Duration::from_secs(10);
/// Batches, of about 1,000 rows, that are read for the values to offer in place of an absent one.
const FOR_OTHER_VALUES: usize = 100;
/// The same for other spellings of one that is there.
const FOR_SPELLINGS: usize = 20;

pub(crate) struct Survey<'a> {
    pub spec: &'a Spec,
    pub policy: &'a Policy,
    pub context: &'a Arc<RunContext>,
    pub setup: &'a WatchSetup,
}

impl Survey<'_> {
    /// Adds to a run's report what is to be said of its selections.
    pub async fn complete(&self, report: &mut Report) {
        let selections = std::mem::take(&mut report.selections);
        let columns: IndexSet<&Column> = selections.iter().map(|it| &it.column).collect();
        let work = async {
            for column in columns {
                let own: Vec<_> = selections.iter().filter(|it| it.column == *column).collect();
                if let Some(more) = self.look_at(column, &own).await {
                    report.unmatched.extend(more.unmatched);
                    report.warnings.extend(more.warnings);
                    report.evidence.terms.extend(more.evidence.terms);
                }
            }
        };
        _ = tokio::time::timeout(TIME, work).await;
    }

    /// None if there is nothing to say, or the column cannot be read.
    async fn look_at(&self, column: &Column, selections: &[&Selection]) -> Option<Report> {
        let terms = || selections.iter().flat_map(|it| &it.values);
        let mut found = Vec::new();
        let mut lacks_one = false;
        for term in terms() {
            let query = json!({ "where": { &column.name: term }, "limit": 1 });
            let cells = self.cells(column, query, 1).await?;
            lacks_one |= cells.is_empty();
            found.extend(cells);
        }
        let is_a_word =
            |term: &Value| term.as_str().is_some_and(|it| it.contains(char::is_alphabetic));
        // A function is called too often to read a table for its spellings each time.
        if !lacks_one && (self.setup.has_input || !terms().any(is_a_word)) {
            return None;
        }
        let batches = if lacks_one { FOR_OTHER_VALUES } else { FOR_SPELLINGS };
        let mut cells = self.cells(column, json!({}), batches).await?;
        found.retain(|cell| !cells.contains(cell));
        cells.splice(0..0, found);
        Some(judged(self.setup, column, selections, cells))
    }

    /// The report quotes values, so only what the script could have read unasked is looked at.
    async fn cells(&self, column: &Column, query: Value, batches: usize) -> Option<Vec<Value>> {
        let index = self.spec.find(&column.method)?;
        let method = self.spec.method(index);
        let may_read = |route: &&super::Route| {
            method.effect == Effect::Read
                && route.is_plain_data()
                && self.policy.verdict(route, method) == Verdict::Go
        };
        let route = self.policy.routes.get(index).filter(may_read)?;
        let arguments = Arguments::from_iter([("query".into(), query)]);
        let call = route.prepare(method, arguments, self.context, None).ok()?;
        let Output::Rows(rows) = crate::host::attempt(self.spec, index, call).await.ok()? else {
            return None;
        };
        let mut cells = Vec::new();
        let mut rows = rows.take(batches);
        while let Some(batch) = rows.next().await {
            batch.ok()?.each(&column.name, &mut |cell| cells.push(cell.clone()));
        }
        Some(cells)
    }
}

/// What the watch would have said, had the script made these tests on these cells.
fn judged(
    setup: &WatchSetup,
    column: &Column,
    selections: &[&Selection],
    cells: Vec<Value>,
) -> Report {
    let text = |term: &Value| spelling(term).unwrap_or_default().into_owned();
    let terms = || selections.iter().flat_map(|it| &it.values);
    let words: IndexSet<String> =
        [column.name.clone()].into_iter().chain(terms().map(text)).collect();
    let numbers = terms().filter_map(Value::as_f64).map(|number| (column.name.clone(), number));
    let texts = (0..words.len()).collect();
    let mut watch = Watch::new(setup.clone());
    watch.learn(Vocabulary { words, texts, numbers: numbers.collect(), uses_means: false });
    let batch = Batch::of_cells(vec![column.name.clone()], cells);
    watch.see_batch(&column.method, &batch);
    let distinct: IndexSet<&Value> = batch.cells.iter().collect();
    for Selection { values, .. } in selections {
        let relation = if values[0].is_number() { Relation::Number } else { Relation::Equals };
        let Some(test) = watch.open(relation, &Vec::from_iter(values.iter().map(text))) else {
            continue;
        };
        let tests: Vec<Test> = values.iter().map(Test::equals).collect();
        for cell in &distinct {
            watch.meet(test, &text(cell), tests.iter().position(|it| it.passes(cell)));
        }
    }
    watch.report()
}
