//! `eval`.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};
use standin::eval::{Mode, Score, Task, Verdict};
use standin::model::{AnyModel, Model, Protocol, Reply, Request, Usage};
use standin::{Assistant, Error, ErrorKind, Result, Runner, Script};

use crate::args::Eval;
use crate::authoring;
use crate::output::{Output, note, printable};
use crate::progress::Progress;

pub async fn eval(eval: Eval, output: &Output) -> Result<ExitCode> {
    let mut tasks = Task::load(&eval.tasks)?;
    tasks.retain(|task| {
        eval.only.is_empty() || eval.only.iter().any(|it| *it == task.id || *it == task.level)
    });
    if tasks.is_empty() {
        return Err(Error::new(ErrorKind::Config, "--only names no task's id or level"));
    }
    let mut mode = Mode::default();
    mode.no_check = eval.no_check;
    mode.no_mock = eval.no_mock;
    mode.baseline = eval.baseline;
    let progress = Progress::start("starting");
    let model = if eval.scripts { None } else { Some(open_model(&eval, &progress)?) };
    let record = authoring::record(&eval.authoring)?;
    let mut scores = Vec::new();
    for task in &tasks {
        let mut sources = eval.sources.clone();
        sources.data.extend(task.data.clone());
        let api = sources.open(&eval.sandbox).await?;
        let runner = Runner::new(api.live()?).sandbox(api.sandbox.clone());
        let score = match &model {
            Some(model) => {
                let author = authoring::author(
                    model.clone(),
                    &api,
                    &eval.authoring,
                    record.clone(),
                    &progress,
                )?;
                Assistant::new(author, runner).score(task, mode).await
            }
            None => task.score_script(saved_script(task)?, &runner).await,
        };
        match &score.answer {
            // Every other task would fail the same way.
            Err(error) if error.kind() == ErrorKind::Config => return Err(error.clone()),
            Err(error)
                if score.usage.turns == 0
                    && scores.is_empty()
                    && model.is_some()
                    && !mode.baseline
                    && error.reason() != Some(standin::Reason::PromptTooLong) =>
            {
                return Err(error.clone());
            }
            _ => {}
        }
        progress.aside(|| {
            note(&printable(&format!("{}: {} ({})", task.id, word(score.verdict), score.usage)))
        });
        scores.push((task, score));
    }
    drop(progress);
    let mut levels: Vec<&str> = Vec::new();
    tasks.iter().for_each(|task| {
        levels.extend(
            (!levels.contains(&&*task.level) && !task.level.is_empty()).then_some(&*task.level),
        )
    });
    let mut rows: Vec<Value> = levels
        .iter()
        .map(|level| summary(level, scores.iter().filter(|it| it.0.level == *level)))
        .collect();
    rows.push(summary("all", scores.iter()));
    let details: Vec<Value> = scores.iter().map(|(task, score)| detail(task, score)).collect();
    Ok(output.report("levels", &rows.into(), json!({ "tasks": details })))
}

fn open_model(eval: &Eval, progress: &Progress) -> Result<AnyModel> {
    let name = authoring::model_name(&eval.authoring);
    let model = authoring::open_model(name, &eval.authoring, progress)?;
    match &eval.replies {
        Some(path) => Ok(AnyModel::new(Remembered::open(model, path)?)),
        None => Ok(model),
    }
}

fn saved_script(task: &Task) -> Result<Script> {
    let code = task.script.as_ref().ok_or_else(|| {
        let message =
            format!("the task {} has no `script`; add one, or leave out --scripts", task.id);
        Error::new(ErrorKind::Config, message)
    })?;
    let mut script = Script::new(code);
    script.request = Some(task.request.clone());
    Ok(script)
}

fn word(verdict: Verdict) -> String {
    json!(verdict).as_str().unwrap_or_default().to_owned()
}

fn summary<'a>(level: &str, scores: impl Iterator<Item = &'a (&'a Task, Score)> + Clone) -> Value {
    let count = |verdict| scores.clone().filter(|(_, score)| score.verdict == verdict).count();
    let warned = |verdict| {
        let has_warnings = |score: &Score| !score.warnings.as_ref().expose().is_empty();
        scores.clone().filter(|(_, score)| score.verdict == verdict && has_warnings(score)).count()
    };
    let mut usage = Usage::default();
    scores.clone().for_each(|(_, score)| usage += score.usage);
    let mut row = json!({
        "level": level, "right": count(Verdict::Right), "wrong": count(Verdict::Wrong), "failed": count(Verdict::Failed),
        "right_with_warning": warned(Verdict::Right), "wrong_in_silence": count(Verdict::Wrong) - warned(Verdict::Wrong),
        "turns": usage.turns, "input_tokens": usage.input_tokens, "cached_tokens": usage.cached_tokens,
        "output_tokens": usage.output_tokens, "seconds": (usage.seconds * 10.0).round() / 10.0,
    });
    if let Some(cost) = usage.cost {
        row["cost"] = ((cost * 1e6).round() / 1e6).into();
    }
    row
}

fn detail(task: &Task, score: &Score) -> Value {
    let answer = score.answer.as_ref();
    json!({
        "id": task.id, "level": task.level, "verdict": score.verdict, "expected": task.expected,
        "value": answer.ok().map(|value| value.as_ref().expose()),
        "error": answer.err().map(|error| json!({ "kind": error.kind(), "message": error.message().expose() })),
        "warnings": score.warnings.as_ref().expose(),
        "script": score.script.as_ref().map(standin::Script::code), "usage": score.usage,
    })
}

/// Keeps each reply in a file, and gives it again for the same request, with what it cost the first time.
struct Remembered {
    model: AnyModel,
    path: PathBuf,
    known: HashMap<String, (Reply, Usage)>,
}

impl Remembered {
    fn open(model: AnyModel, path: &Path) -> Result<Self> {
        let text = if path.exists() { standin::text::read(path)? } else { String::new() };
        // A line that an interruption cut short is only asked for again.
        let entries = text
            .lines()
            .filter_map(|line| serde_json::from_str::<(String, Reply, Usage)>(line).ok());
        let known: HashMap<_, _> =
            entries.map(|(request, reply, usage)| (request, (reply, usage))).collect();
        if known.is_empty() && !text.trim().is_empty() {
            return Err(Error::new(
                ErrorKind::Config,
                format!("{} is no file of replies; name another", path.display()),
            ));
        }
        Ok(Self { model, path: path.into(), known })
    }
}

impl Model for Remembered {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let key = self.body(request);
        if let Some((mut reply, usage)) = self.known.get(&key).cloned() {
            reply.usage = usage;
            return Ok(reply);
        }
        let start = std::time::Instant::now();
        let mut reply = self.model.reply(request).await?;
        reply.usage.seconds = start.elapsed().as_secs_f64();
        let file = std::fs::File::options().create(true).append(true).open(&self.path);
        let kept = file.and_then(|mut file| {
            file.write_all(format!("\n{}", json!((key, &reply, reply.usage))).as_bytes())
        });
        kept.map_err(|error| crate::disclosure::unwritable(&self.path, &error))?;
        Ok(reply)
    }

    fn body(&self, request: &Request) -> String {
        self.model.body(request)
    }

    fn protocol(&self) -> Protocol {
        self.model.protocol()
    }

    fn follows_constraints(&self) -> bool {
        self.model.follows_constraints()
    }

    fn name(&self) -> String {
        self.model.name()
    }

    fn is_remote(&self) -> bool {
        self.model.is_remote()
    }
}
