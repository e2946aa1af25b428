//! An outcome or a recorded run as the page shows it: the value in parts, and the writes as tables.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::remedy;
use super::request::RequestContext;
use crate::report::CallTable;
use crate::{
    ApiCall, CallRecord, Effect, Error, Remedy, Result, RunRecord, RunStatus, Unmatched,
    WriteOutcome,
};

fn calls_in(list: &Value) -> Vec<ApiCall> {
    serde_json::from_value(list.clone()).unwrap_or_default()
}

/// The page asks about a term, in place of showing its warning.
fn link_warnings_to_terms(outcome: &mut Value) {
    for term in outcome.get_mut("unmatched").and_then(Value::as_array_mut).into_iter().flatten() {
        term["warning"] =
            json!(serde_json::from_value(term.clone()).ok().as_ref().map(Unmatched::warning));
    }
}

/// What became of a write, for its row.
fn note_on(write: &CallRecord) -> String {
    let fate = match write.outcome {
        _ if write.undone => "undone".into(),
        Some(WriteOutcome::Applied) => "made".into(),
        _ => write.result.as_ref().and_then(Value::as_str).unwrap_or("not sent").to_owned(),
    };
    match &write.approved {
        Some((by, _)) if write.outcome == Some(WriteOutcome::Applied) => {
            format!("{fate}; approved by {by}")
        }
        _ => fate,
    }
}

impl RequestContext {
    /// Calls as tables, with a note on each.
    fn listed(&self, calls: &[ApiCall], notes: Vec<String>) -> Value {
        json!({ "count": calls.len(), "tables": CallTable::all_of(calls, self.current.live().spec()), "notes": notes })
    }

    /// The runs that stopped half-way, but for this one.
    async fn earlier_runs(&self, own: Option<&str>) -> Vec<RunRecord> {
        let mut runs = self.with_journal(|it| it.stopped_half_way()).await.unwrap_or_default();
        runs.retain(|run| Some(&*run.summary.id) != own);
        runs
    }

    /// Finishes an outcome for whoever asked.
    pub async fn present(&self, mut outcome: Value) -> Result<Value> {
        let id = outcome["run"].as_str().map(str::to_owned);
        if !self.options.for_page {
            let waiting = calls_in(&outcome["writes"]);
            if let Some(warnings) =
                outcome["warnings"].as_array_mut().filter(|_| !waiting.is_empty())
            {
                let earlier = self.earlier_runs(id.as_deref()).await;
                warnings.extend(
                    earlier
                        .iter()
                        .filter_map(|it| it.warning_of_repeats(&waiting))
                        .map(Value::from),
                );
            }
            return Ok(outcome);
        }
        link_warnings_to_terms(&mut outcome);
        let value = outcome["value"].take();
        let is_an_empty_plan = outcome["status"] == "planned" && outcome["writes"] == json!([]);
        if is_an_empty_plan {
            outcome["status"] = "ok".into();
        }
        if outcome["status"] == "ok" && outcome["text"].is_null() {
            outcome["answer"] = self.keep_answer(None, value).await?;
        }
        let waiting = outcome["writes"].take();
        // The run has happened, so its outcome is told even if the journal is out of reach.
        if let Some(id) = id
            && let Ok(record) = self.record(&id).await
        {
            self.add_record(&mut outcome, &record).await;
        } else {
            outcome["made"] = self.listed(&calls_in(&outcome["made"]), Vec::new());
            outcome["waiting"] = self.listed(&calls_in(&waiting), Vec::new());
        }
        Ok(outcome)
    }

    /// A recorded run, in the shape of an outcome.
    pub async fn present_record(&self, mut record: RunRecord) -> Result<Value> {
        let mut outcome = json!({
            "logs": record.logs, "warnings": record.warnings, "unmatched": record.unmatched, "script": record.script, "hidden": record.hidden,
        });
        link_warnings_to_terms(&mut outcome);
        if let Some((kind, problem)) = record.error.clone() {
            outcome["error"] =
                remedy::error_json(&Error::new(kind, problem).with_remedy(record.remedy.clone()));
        }
        if record.summary.status == RunStatus::Ok {
            let id = Some(record.summary.id.clone());
            outcome["answer"] = self.keep_answer(id, record.value.take()).await?;
        }
        self.add_record(&mut outcome, &record).await;
        Ok(outcome)
    }

    async fn add_record(&self, outcome: &mut Value, record: &RunRecord) {
        let summary = &record.summary;
        let writes = || record.calls.iter().filter(|it| it.call.effect != Effect::Read);
        let with_notes = |records: Vec<&CallRecord>| {
            let calls: Vec<ApiCall> = records.iter().map(|it| it.call.clone()).collect();
            self.listed(&calls, records.into_iter().map(note_on).collect())
        };
        let is_waiting = |it: &CallRecord| it.result.is_none() && record.waiting.contains(&it.call);
        let is_unmade = |it: &&CallRecord| {
            matches!(it.outcome, Some(WriteOutcome::NotSent | WriteOutcome::Rejected))
                && !is_waiting(it)
        };
        let unknown = writes().filter(|it| it.outcome == Some(WriteOutcome::Unknown));
        let unknown = unknown.map(|it| json!({ "call": it.id, "write": self.listed(std::slice::from_ref(&it.call), Vec::new()) }));
        let unmade = writes().filter(is_unmade).map(|it| (it.call.clone(), note_on(it)));
        let unreached = record.unreached.iter().map(|call| (call.clone(), "not sent".to_owned()));
        let (unmade, why_unmade): (Vec<ApiCall>, Vec<String>) = unmade.chain(unreached).unzip();
        let has_undo = |it: &CallRecord| {
            let method = self.current.live().spec().get(&it.call.method);
            it.outcome == Some(WriteOutcome::Applied)
                && !it.undone
                && method.is_some_and(|it| it.undo.is_some())
        };

        let suspects = if record.waiting.is_empty() { &record.made } else { &record.waiting };
        let mut earlier = if suspects.is_empty() {
            Vec::new()
        } else {
            self.earlier_runs(Some(&summary.id)).await
        };
        // What has been made can repeat only what came before it.
        earlier.retain(|run| !record.waiting.is_empty() || run.summary.started < summary.started);
        let mut firsts = HashMap::new();
        let repeat_note =
            |(index, call): (usize, &ApiCall)| match *firsts.entry(call.text()).or_insert(index) {
                _ if earlier.iter().any(|run| run.has_made(call)) => "made before".into(),
                first if first < index => format!("the same as {}", first + 1),
                _ => String::new(),
            };
        let repeats = earlier.iter().filter_map(|run| {
            Some(json!({ "run": run.summary.id, "warning": run.warning_of_repeats(suspects)? }))
        });
        let can_be_raised = matches!(record.remedy, Some(Remedy::RaiseAndResume { .. }));
        let fields = json!({
            "run": summary.id,
            "status": summary.status,
            "revision": record.revision,
            "summary": summary,
            "input": record.input,
            "progress": summary.progress(),
            "is_half_way": summary.is_half_way(),
            "undone_by": record.undone_by,
            "waiting": self.listed(&record.waiting, record.waiting.iter().enumerate().map(repeat_note).collect()),
            "repeats": repeats.collect::<Value>(),
            "made": with_notes(writes().filter(|it| it.outcome == Some(WriteOutcome::Applied)).collect()),
            "unmade": self.listed(&unmade, why_unmade),
            "unknown": unknown.collect::<Value>(),
            "can_resume": summary.status == RunStatus::Interrupted || can_be_raised,
            "can_undo": record.ended.is_some() && summary.reverses.is_none() && writes().any(has_undo),
        });
        for (name, value) in fields.as_object().into_iter().flatten() {
            outcome[name] = value.clone();
        }
    }
}
