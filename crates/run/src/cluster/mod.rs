//! Runs as Temporal workflows. The journal has their data, and Temporal decides who carries them when.

mod enqueue;
mod worker;
mod workflow;

use std::sync::Arc;

use futures_util::future::select;
use serde_json::Value;
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::schedules::{CreateScheduleOptions, ScheduleAction, ScheduleSpec};
use temporalio_client::{Client, ClientOptions, Connection, WorkflowStartOptions};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::sync::oneshot;

use crate::journal::{KeyValueStore, SharedFunctions, blocking};
use crate::source::{Arguments, Output};
use crate::{
    ApiError, CallContext, Error, ErrorKind, Journal, Live, Method, Reason, Remedy, Result, Runner,
    Script, Source, Spec,
};
pub(crate) use enqueue::enqueue;
use workflow::{Firing, HEARTBEAT, RunFlow, SCHEDULES, Work};

/// Machines that share a journal and a Temporal task queue. Those that ask need only a [`Spec`], and those that work no model.
///
/// ```no_run
/// # async fn both(live: standin::Live, script: standin::Script) -> standin::Result<()> {
/// use standin::{Cluster, Journal, Runner};
///
/// let cluster = Cluster::connect(Journal::postgres("postgres://localhost/standin")?, "shop").await?;
/// // On a machine that asks:
/// let run = cluster.runner(live.spec().clone()).run(&script).await?;
/// // On one that has the data:
/// cluster.work(Runner::new(live), 16, std::future::pending()).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Cluster {
    client: Client,
    journal: Journal,
    queue: String,
}

fn failed(doing: &str, error: &dyn std::error::Error) -> Error {
    let cause = std::iter::successors(Some(error), |&it| it.source()).last().unwrap_or(error);
    Error::new(ErrorKind::Source, format!("cannot {doing}: {cause}"))
}

/// The API of a machine that only hands runs over.
struct Elsewhere(Spec);

impl Source for Elsewhere {
    fn spec(&self) -> Spec {
        self.0.clone()
    }

    async fn call(&self, _: &Method, _: Arguments, _: &CallContext) -> Result<Output, ApiError> {
        Err(ApiError::fatal(Error::config("only the workers have the real API")))
    }
}

async fn with_store<T: Send + 'static>(
    journal: &Journal,
    work: impl FnOnce(&dyn KeyValueStore) -> Result<T> + Send + 'static,
) -> Result<T> {
    let store = journal.key_value_store()?;
    blocking(move || work(&*store)).await
}

impl Cluster {
    /// Connects as Temporal's own tools do: by `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE`, `TEMPORAL_API_KEY` and the like.
    pub async fn connect(journal: Journal, queue: &str) -> Result<Self> {
        with_store(&journal, |store| store.keys(SCHEDULES)).await?;
        let unreachable = |error: &dyn std::error::Error| {
            failed("reach Temporal, whose address is TEMPORAL_ADDRESS", error)
        };
        let (connection, options) =
            ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
                .map_err(|it| unreachable(&it))?;
        let connection = Connection::connect(connection).await.map_err(|it| unreachable(&it))?;
        Ok(Self {
            client: Client::new(connection, options).map_err(|it| unreachable(&it))?,
            journal,
            queue: queue.into(),
        })
    }

    /// A runner whose runs the workers carry, under their own limits and rules. Every run is recorded, with its value.
    ///
    /// After [`with_live`](Runner::with_live), the workers must have the same sources, and keep to their rules too.
    pub fn runner(&self, spec: Spec) -> Runner {
        let mut runner = Runner::new(
            Live::from_source(Elsewhere(spec)).identity(&format!("the workers of {}", self.queue)),
        )
        .journal(self.journal.clone());
        let cluster = self.clone();
        runner.live.is_elsewhere = true;
        runner.queue = Some(Arc::new(move |id| Box::pin(cluster.clone().signal(id))));
        runner
    }

    async fn signal(self, id: String) -> Result<()> {
        let options =
            WorkflowStartOptions::new(&self.queue, format!("standin-run:{}:{id}", self.queue))
                .build();
        let sent = self
            .client
            .signal_with_start_workflow(RunFlow::run, id, RunFlow::carry_on, (), options)
            .await;
        sent.map(drop).map_err(|error| failed("signal Temporal", &error))
    }

    /// Carries up to `runs` runs at once with this runner, until `shutdown` is ready and those under way have stopped.
    pub async fn work(
        &self,
        runner: Runner,
        runs: usize,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        if runner.is_dry {
            return Err(Error::new(
                ErrorKind::Config,
                "a worker has no dry run of its own; ask for one where the run is started",
            ));
        }
        let work = Work {
            functions: SharedFunctions::new(runner.sandbox.clone()),
            runner: runner.journal(self.journal.clone()),
            sender: self.runner(Spec::default()),
        };
        let cluster = self.clone();
        let tokio = tokio::runtime::Handle::current();
        let (tell, told) = oneshot::channel();
        let (_wanted, dropped) = oneshot::channel::<()>();
        let stop = async move { _ = select(Box::pin(shutdown), dropped).await };
        // The SDK's worker cannot move between threads.
        let thread = std::thread::Builder::new().name("standin-temporal".into());
        thread
            .spawn(move || tell.send(tokio.block_on(cluster.poll(work, runs, stop))).is_ok())
            .map_err(|error| failed("start a worker", &error))?;
        told.await.map_err(|error| failed("keep the worker going", &error))?
    }

    async fn poll(
        self,
        work: Work,
        runs: usize,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        let unfit = |error: &dyn std::error::Error| failed("work for Temporal", error);
        let slots = |count: usize| FixedSizeSlotSupplier::new(count.clamp(1, 10_000));
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(slots(runs))
            .workflow_task_slot_supplier(slots(100));
        let tuner = tuner
            .local_activity_task_slot_supplier(slots(1))
            .nexus_task_slot_supplier(slots(1))
            .build();
        let options = WorkerOptions::new(self.queue)
            .tuner(tuner)
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .register_activities(work);
        let options = options
            .register_workflow::<RunFlow>()
            .and_then(|it| it.register_workflow::<Firing>())
            .map_err(|it| unfit(&it))?;
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(|it| unfit(&it))?;
        let mut worker =
            Worker::new(&runtime, self.client, options.build()).map_err(|it| unfit(&it))?;
        let shut_down = worker.shutdown_handle();
        tokio::spawn(async move {
            stop.await;
            shut_down();
        });
        worker.run().await.map_err(|it| unfit(&it))
    }

    /// Has `runner` queue a script at the times of a `cron` line such as `0 7 * * MON` (in UTC) or `@every 10m`.
    ///
    /// Temporal is told only the name and the times. A run starts even if the last has not ended.
    pub async fn schedule(
        &self,
        name: &str,
        cron: &str,
        runner: &Runner,
        script: &Script,
        input: Option<&Value>,
    ) -> Result<()> {
        let id = self.schedule_id(name);
        let key = id.clone();
        let template = enqueue::template(runner, script, input);
        let taken = format!("there is a schedule {name:?} already; unschedule it first");
        with_store(&self.journal, move |store| match store.get(SCHEDULES, &key)? {
            Some(_) => Err(Error::because(Reason::Conflict, taken)),
            None => store.put(SCHEDULES, &key, &template, u32::MAX),
        })
        .await?;
        let action = ScheduleAction::start_workflow(Firing::run, id.clone(), &self.queue, &id);
        let options = CreateScheduleOptions::builder()
            .action(action)
            .spec(ScheduleSpec::builder().cron_strings(vec![cron.into()]).build());
        if let Err(error) = self.client.create_schedule(&id, options.build()).await {
            _ = with_store(&self.journal, move |store| store.delete(SCHEDULES, &id)).await;
            return Err(failed("make the schedule", &error));
        }
        Ok(())
    }

    /// The names of the schedules.
    pub fn schedules(&self) -> Result<Vec<String>> {
        let all = self.journal.database()?.keys(SCHEDULES)?;
        let start = self.schedule_id("");
        Ok(all.iter().filter_map(|(id, _)| Some(id.strip_prefix(&start)?.into())).collect())
    }

    /// Removes a schedule. Runs that it has started go on.
    pub async fn unschedule(&self, name: &str) -> Result<()> {
        let id = self.schedule_id(name);
        let key = id.clone();
        // Without its script, a firing does nothing.
        let was_there =
            with_store(&self.journal, move |store| store.delete(SCHEDULES, &key)).await?;
        match self.client.get_schedule_handle(id).delete(Default::default()).await {
            Ok(()) => Ok(()),
            Err(error) if was_there => Err(failed("remove the schedule from Temporal", &error)),
            Err(_) => {
                Err(Error::because(Reason::NotFound, format!("there is no schedule {name:?}"))
                    .with_remedy(Remedy::ListSchedules))
            }
        }
    }

    fn schedule_id(&self, name: &str) -> String {
        format!("standin:{}:{name}", self.queue)
    }
}

impl std::fmt::Debug for Cluster {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cluster").field("queue", &self.queue).finish_non_exhaustive()
    }
}
