//! `worker`, `batch` and `schedule`.

use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};
use standin::{Cluster, Isolation, Result, Runner, Spec, Workers};

use crate::args::batch::Batch;
use crate::args::cluster::{Schedule, Worker};
use crate::args::{Running, SandboxFlags};
use crate::batch::{function, inputs};
use crate::config;
use crate::output::{Output, note, printable};
use crate::running::{configured, journal, shared_journal};
use crate::sources::Api;

const MAX_BATCH: usize = 100_000;

async fn connect() -> Result<Cluster> {
    let queue =
        crate::environment::variable("STANDIN_QUEUE").filter(|_| shared_journal().is_some());
    let queue = queue.ok_or_else(|| config("workers need STANDIN_QUEUE, a name of your choice, and STANDIN_JOURNAL, a postgres:// URL"))?;
    Cluster::connect(journal()?, &queue).await
}

pub async fn runner(api: &Api) -> Result<Runner> {
    if api.is_cut && api.spec.methods().len() == 0 {
        return Err(config(
            "--read-only, --include and --exclude must leave a method; give the API's shape with --spec",
        ));
    }
    let runner = connect().await?.runner(api.spec.clone());
    // With real sources here, the workers must have the same.
    Ok(api
        .live()
        .ok()
        .filter(|live| live.spec().methods().len() > 0)
        .map_or(runner.clone(), |live| runner.with_live(live)))
}

pub async fn worker(flags: Worker) -> Result<ExitCode> {
    let cluster = connect().await?;
    let api = flags.sources.shape(&flags.sandbox).await?;
    let sandbox = match flags.sandbox.names_a_place() {
        true => api.sandbox.clone(),
        false => api
            .sandbox
            .clone()
            .isolation(Isolation::Process(Workers::this_program()?.at_most(flags.runs))),
    };
    let runner =
        configured(Runner::new(api.live()?).sandbox(sandbox), &flags.running, &api.folder)?;
    let stop = crate::serve::stop_signal();
    note("waiting for runs");
    cluster.work(runner, flags.runs, stop).await.map(|()| ExitCode::SUCCESS)
}

/// The workers check the script, so no shape is needed here.
fn sender(cluster: &Cluster, running: &Running, sandbox: &SandboxFlags) -> Result<Runner> {
    if sandbox.is_strict() {
        return Err(config("the workers check the script, so give --strict to `standin worker`"));
    }
    configured(cluster.runner(Spec::default()).sandbox(sandbox.sandbox()?), running, Path::new(""))
}

/// `batch` when there are workers.
pub async fn batch(flags: Batch, output: &Output) -> Result<ExitCode> {
    if flags.keep_reads || flags.pace.runs.is_some() {
        return Err(config(
            "--keep-reads and --runs are for a batch on this machine; unset STANDIN_QUEUE to have one",
        ));
    }
    // All are read before any is queued.
    let lines = inputs::read(&flags.inputs, MAX_BATCH)?;
    let inputs: Vec<Value> = lines
        .iter()
        .map(inputs::Line::input)
        .collect::<Result<_>>()
        .map_err(|error| inputs::refuse(&flags.inputs, error.problem().expose()))?;
    let cluster = connect().await?;
    let script = function(&flags.function)?;
    let runner = sender(&cluster, &flags.running, &flags.sandbox)?;
    let mut ids = Vec::new();
    let mut code = ExitCode::SUCCESS;
    for input in &inputs {
        let queued = runner.enqueue(&script, Some(input)).await;
        let id = queued.inspect_err(|_| {
            note(&format!("the first {} inputs were queued, and go on", ids.len()))
        })?;
        if !flags.wait {
            code = output.either(json!({ "run": id }), &id);
        }
        ids.push(id);
    }
    let lines = Output::new(true, Default::default());
    for id in ids.iter().filter(|_| flags.wait) {
        let own = runner
            .outcome(id)
            .await
            .map_or_else(|error| lines.failure(&error), |run| lines.run(&run));
        code = if code == ExitCode::SUCCESS { own } else { code };
    }
    Ok(code)
}

pub async fn schedule(flags: Schedule, output: &Output) -> Result<ExitCode> {
    let cluster = connect().await?;
    match (&flags.name, flags.function.zip(flags.cron)) {
        (Some(name), Some((script, cron))) => {
            let runner = sender(&cluster, &flags.running, &flags.sandbox)?;
            cluster
                .schedule(name, &cron, &runner, &function(&script)?, flags.input.as_ref())
                .await?;
        }
        (Some(name), None) => cluster.unschedule(name).await?,
        (None, _) => {}
    }
    let names = cluster.schedules()?;
    let text = printable(&match &flags.name {
        Some(name) if flags.remove => format!("removed {name}"),
        Some(name) => format!(
            "scheduled {name}; a worker checks its script at each run, which `standin runs` lists"
        ),
        None if names.is_empty() => "there are no schedules".into(),
        None => names.join("\n"),
    });
    Ok(output.either(json!({ "schedules": names }), &text))
}
