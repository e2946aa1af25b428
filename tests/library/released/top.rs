//! What `standin` has released.

use super::*;

mod of_answer {
    use super::*;
    fn traits(this: Answer) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn fields(Answer { script, run, usage, words, .. }: Answer) -> (Script, Run, model::Usage, Option<Private<String>>,) { (script, run, usage, words,) }
}

mod of_assistant {
    use super::*;
    fn traits(this: Assistant) -> impl Send + Sync + Unpin + Clone + Debug { this }
    async fn score(this: &Assistant, task: &eval::Task, mode: eval::Mode) -> eval::Score { <Assistant>::score(this, task, mode).await }
    fn session(this: &Assistant) -> Session { <Assistant>::session(this) }
    fn resume_session(this: &Assistant, history: History) -> Session { <Assistant>::resume_session(this, history) }
    fn new(author: Author, runner: Runner) -> Assistant { <Assistant>::new(author, runner) }
    fn repair(this: Assistant, times: usize) -> Assistant { <Assistant>::repair(this, times) }
    fn on_script(this: Assistant, review: impl Fn(&Script) -> Result<()> + Send + Sync + 'static) -> Assistant { <Assistant>::on_script(this, review) }
    fn share_results(this: Assistant) -> Assistant { <Assistant>::share_results(this) }
    fn in_words(this: Assistant) -> Assistant { <Assistant>::in_words(this) }
    fn with_live(this: &Assistant, live: Live) -> Assistant { <Assistant>::with_live(this, live) }
    async fn ask(this: &Assistant, request: impl Into<Brief>) -> Result<Answer> { <Assistant>::ask(this, request).await }
    async fn ask_with(this: &Assistant, brief: Brief, input: &Value) -> Result<Answer> { <Assistant>::ask_with(this, brief, input).await }
}

mod of_history {
    use super::*;
    fn traits(this: History) -> impl Send + Sync + Unpin + Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + FromIterator<Turn> { this }
    fn turns(this: &History) -> &[Turn] { <History>::turns(this) }
    fn push(this: &mut History, turn: Turn) { <History>::push(this, turn) }
    fn load(path: impl AsRef<Path>) -> Result<History> { <History>::load(path) }
    fn save(this: &History, path: impl AsRef<Path>) -> Result<()> { <History>::save(this, path) }
}

mod of_response {
    use super::*;
    fn traits(this: Response) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn variants(this: Response) { match this { Response::Words(value) => is::<String>(value), Response::Answer(value) => is::<Box<Answer>>(value), _ => {} } }
}

mod of_session {
    use super::*;
    fn traits(this: Session) -> impl Send + Sync + Unpin + Clone + Debug { this }
    async fn say(this: &mut Session, request: &str) -> Result<Response> { <Session>::say(this, request).await }
    fn warnings(this: &Session) -> &[String] { <Session>::warnings(this) }
    fn history(this: &Session) -> &History { <Session>::history(this) }
}

mod of_turn {
    use super::*;
    fn traits(this: Turn) -> impl Send + Sync + Unpin + Clone + PartialEq + Serialize + DeserializeOwned + Debug { this }
    fn fields(Turn { request, script, words, .. }: Turn) -> (String, Option<String>, Option<String>,) { (request, script, words,) }
    fn script(request: &str, code: &str) -> Turn { <Turn>::script(request, code) }
    fn words(request: &str, words: &str) -> Turn { <Turn>::words(request, words) }
}

mod of_author {
    use super::*;
    fn traits(this: Author) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn function<'a, In: JsonSchema, Out: JsonSchema>(this: &'a Author, request: &str) -> FunctionBrief<'a, In, Out> { <Author>::function(this, request) }
    fn new(model: impl model::Model, tools: impl Into<Toolbox>) -> Author { <Author>::new(model, tools) }
    fn context_budget(this: Author, context_budget: usize) -> Author { <Author>::context_budget(this, context_budget) }
    fn agreement(this: Author, drafts: usize) -> Author { <Author>::agreement(this, drafts) }
    fn prices(this: Author, prices: model::Prices) -> Author { <Author>::prices(this, prices) }
    fn max_turns(this: Author, max_turns: usize) -> Author { <Author>::max_turns(this, max_turns) }
    fn on_event(this: Author, listener: impl Fn(&AuthorEvent) + Send + Sync + 'static) -> Author { <Author>::on_event(this, listener) }
    fn on_question(this: Author, answer: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Author { <Author>::on_question(this, answer) }
    async fn write(this: &Author, request: impl Into<Brief>) -> Result<Script> { <Author>::write(this, request).await }
}

mod of_author_event {
    use super::*;
    fn traits(this: AuthorEvent) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn variants(this: AuthorEvent) { match this { AuthorEvent::Asking { turn, request, .. } => is::<(usize, model::Request,)>((turn, request,)), AuthorEvent::Replied { reply, .. } => is::<(model::Reply,)>((reply,)), AuthorEvent::Examined { step, code, problem, .. } => is::<(Step, String, Option<String>,)>((step, code, problem,)), AuthorEvent::Finished { usage, .. } => is::<(model::Usage,)>((usage,)), _ => {} } }
}

mod of_brief {
    use super::*;
    fn traits(this: Brief) -> impl Send + Sync + Unpin + Clone + Debug + Default + From<String> + From<&'static str> { this }
    fn new(request: impl Into<String>) -> Brief { <Brief>::new(request) }
    fn revise(script: &Script, change: &str) -> Brief { <Brief>::revise(script, change) }
    fn input(this: Brief, schema: Value) -> Brief { <Brief>::input(this, schema) }
    fn output(this: Brief, schema: Value) -> Brief { <Brief>::output(this, schema) }
    fn example(this: Brief, example: Example) -> Brief { <Brief>::example(this, example) }
}

mod of_function_brief {
    use super::*;
    fn traits(this: FunctionBrief<'static, u8, u8>) -> impl Send + Sync + Unpin + Debug { this }
    fn example<In: Serialize, Out: Serialize>(this: FunctionBrief<'_, In, Out>, input: In, output: Out) -> FunctionBrief<'_, In, Out> { <FunctionBrief<'_, In, Out>>::example(this, input, output) }
    fn held_out<In: Serialize, Out: Serialize>(this: FunctionBrief<'_, In, Out>, input: In, output: Out) -> FunctionBrief<'_, In, Out> { <FunctionBrief<'_, In, Out>>::held_out(this, input, output) }
}

mod of_prompts {
    use super::*;
    fn traits(this: Prompts) -> impl Send + Sync + Unpin + Clone + Default + Debug { this }
    fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> { <Prompts>::built_in() }
    fn with(this: Prompts, name: &str, template: &str) -> Result<Prompts> { <Prompts>::with(this, name, template) }
    fn from_folder(folder: impl AsRef<Path>) -> Result<Prompts> { <Prompts>::from_folder(folder) }
}

mod of_step {
    use super::*;
    fn traits(this: Step) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize { this }
    fn variants(this: Step) { match this { Step::Check => {} Step::Test => {} Step::Commit => {} Step::Search => {} _ => {} } }
    fn name(this: Step) -> &'static str { <Step>::name(this) }
}

mod of_tool_answer {
    use super::*;
    fn traits(this: ToolAnswer) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn fields(ToolAnswer { text, script, problem, .. }: ToolAnswer) -> (String, Option<Script>, Option<String>,) { (text, script, problem,) }
}

mod of_toolbox {
    use super::*;
    fn traits(this: Toolbox) -> impl Send + Sync + Unpin + Clone + From<Mock> + Debug { this }
    fn skills(this: Toolbox, folder: impl AsRef<Path>) -> Result<Toolbox> { <Toolbox>::skills(this, folder) }
    fn new(mock: Mock) -> Toolbox { <Toolbox>::new(mock) }
    fn guide(this: Toolbox, guide: &str) -> Toolbox { <Toolbox>::guide(this, guide) }
    fn prompts(this: Toolbox, prompts: Prompts) -> Toolbox { <Toolbox>::prompts(this, prompts) }
    fn types_budget(this: Toolbox, types_budget: usize) -> Toolbox { <Toolbox>::types_budget(this, types_budget) }
    fn hide_mock_output(this: Toolbox) -> Toolbox { <Toolbox>::hide_mock_output(this) }
    fn on_event(this: Toolbox, listener: impl Fn(&AuthorEvent) + Send + Sync + 'static) -> Toolbox { <Toolbox>::on_event(this, listener) }
    fn brief(this: Toolbox, brief: impl Into<Brief>) -> Toolbox { <Toolbox>::brief(this, brief) }
    fn instructions(this: &Toolbox) -> Result<String> { <Toolbox>::instructions(this) }
    fn definitions(this: &Toolbox) -> Result<Vec<model::Tool>> { <Toolbox>::definitions(this) }
    async fn call(this: &mut Toolbox, call: &model::ToolCall) -> Result<ToolAnswer> { <Toolbox>::call(this, call).await }
}

#[cfg(feature = "temporal")] mod of_cluster {
    use super::*;
    fn traits(this: Cluster) -> impl Send + Sync + Unpin + Clone + Debug { this }
    async fn connect(journal: Journal, queue: &str) -> Result<Cluster> { <Cluster>::connect(journal, queue).await }
    fn runner(this: &Cluster, spec: Spec) -> Runner { <Cluster>::runner(this, spec) }
    async fn work(this: &Cluster, runner: Runner, runs: usize, shutdown: impl Future<Output = ()> + Send + 'static) -> Result<()> { <Cluster>::work(this, runner, runs, shutdown).await }
    async fn schedule(this: &Cluster, name: &str, cron: &str, runner: &Runner, script: &Script, input: Option<&Value>) -> Result<()> { <Cluster>::schedule(this, name, cron, runner, script, input).await }
    fn schedules(this: &Cluster) -> Result<Vec<String>> { <Cluster>::schedules(this) }
    async fn unschedule(this: &Cluster, name: &str) -> Result<()> { <Cluster>::unschedule(this, name).await }
}

mod of_diagnostic {
    use super::*;
    fn traits(this: Diagnostic) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + Display { this }
    fn fields(Diagnostic { severity, kind, message, place, span, .. }: Diagnostic) -> (Severity, ErrorKind, String, Place, Range<usize>,) { (severity, kind, message, place, span,) }
    fn is_error(this: &Diagnostic) -> bool { <Diagnostic>::is_error(this) }
    fn excerpt(this: &Diagnostic, code: &str, file: &str, colour: bool) -> String { <Diagnostic>::excerpt(this, code, file, colour) }
}

mod of_severity {
    use super::*;
    fn traits(this: Severity) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned { this }
    fn variants(this: Severity) { match this { Severity::Error => {} Severity::Warning => {} _ => {} } }
}

mod of_draft {
    use super::*;
    fn traits(this: Draft) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Eq + Serialize { this }
    fn fields(Draft { code, problem, .. }: Draft) -> (String, String,) { (code, problem,) }
}

mod of_error {
    use super::*;
    fn traits(this: Error) -> impl Send + Sync + Unpin + Clone + Display + Debug + std::error::Error { this }
    fn new(kind: ErrorKind, message: impl Into<String>) -> Error { <Error>::new(kind, message) }
    fn kind(this: &Error) -> ErrorKind { <Error>::kind(this) }
    fn message(this: &Error) -> Private<&str> { <Error>::message(this) }
    fn place(this: &Error) -> Option<Place> { <Error>::place(this) }
    fn diagnostics(this: &Error) -> &[Diagnostic] { <Error>::diagnostics(this) }
    fn logs(this: &Error) -> Private<&[String]> { <Error>::logs(this) }
    fn warnings(this: &Error) -> Private<&[String]> { <Error>::warnings(this) }
    fn wrote(this: &Error) -> bool { <Error>::wrote(this) }
    fn run(this: &Error) -> Option<&str> { <Error>::run(this) }
    fn waiting(this: &Error) -> Private<&[ApiCall]> { <Error>::waiting(this) }
    fn text(this: &Error) -> Private<Option<&str>> { <Error>::text(this) }
    fn draft(this: &Error) -> Private<Option<&Draft>> { <Error>::draft(this) }
    fn is_refusal(this: &Error) -> bool { <Error>::is_refusal(this) }
}

mod of_error_kind {
    use super::*;
    fn traits(this: ErrorKind) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Hash + Serialize + DeserializeOwned { this }
    fn variants(this: ErrorKind) { match this { ErrorKind::Syntax => {} ErrorKind::Type => {} ErrorKind::Exception => {} ErrorKind::Argument => {} ErrorKind::Api => {} ErrorKind::Value => {} ErrorKind::Limit => {} ErrorKind::Drift => {} ErrorKind::Denied => {} ErrorKind::Paused => {} ErrorKind::UnknownOutcome => {} ErrorKind::Model => {} ErrorKind::Source => {} ErrorKind::Config => {} _ => {} } }
}

mod of_place {
    use super::*;
    fn traits(this: Place) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Serialize + DeserializeOwned { this }
    fn fields(Place { line, column }: Place) -> (u32, u32,) { (line, column,) }
}

use standin::Result as _;

fn event_stream<E: Clone + Send + 'static>() -> (impl Fn(&E) + Send + Sync + 'static, impl Stream<Item = E> + Send + Unpin) { standin::event_stream() }

mod of_function {
    use super::*;
    fn traits(this: Function<u8, u8>) -> impl Send + Sync + Unpin + From<Script> + Clone + Debug { this }
    fn parse<In, Out>(text: &str) -> Result<Function<In, Out>> { <Function<In, Out>>::parse(text) }
    fn load<In, Out>(path: impl AsRef<Path>) -> Result<Function<In, Out>> { <Function<In, Out>>::load(path) }
    fn script<In, Out>(this: &Function<In, Out>) -> &Script { <Function<In, Out>>::script(this) }
}

fn idempotency_key() -> Option<String> { standin::idempotency_key() }

fn api_bound<A: Api<u8>>() {}

mod of_api_call {
    use super::*;
    fn traits(this: ApiCall) -> impl Send + Sync + Unpin + Clone + PartialEq + Serialize + DeserializeOwned + Debug { this }
    fn fields(ApiCall { method, effect, args, route, .. }: ApiCall) -> (String, Effect, Vec<Value>, Option<String>,) { (method, effect, args, route,) }
    fn text(this: &ApiCall) -> String { <ApiCall>::text(this) }
}

mod of_api_error {
    use super::*;
    fn traits(this: ApiError) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Eq + Display + From<std::io::Error> { this }
    fn new(code: impl Into<String>, message: impl Into<String>) -> ApiError { <ApiError>::new(code, message) }
    fn unknown_outcome(message: impl Into<String>) -> ApiError { <ApiError>::unknown_outcome(message) }
    fn with_cause(this: ApiError, cause: impl Display) -> ApiError { <ApiError>::with_cause(this, cause) }
    fn with_status(this: ApiError, status: u16) -> ApiError { <ApiError>::with_status(this, status) }
    fn code(this: &ApiError) -> &str { <ApiError>::code(this) }
    fn message(this: &ApiError) -> &str { <ApiError>::message(this) }
}

mod of_handler {
    use super::*;
    fn traits(this: Handler) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new<A, R, F>(name: &str, effect: Effect, work: impl Fn(A) -> F + Send + Sync + 'static) -> Handler where A: DeserializeOwned + JsonSchema + Send + 'static, R: Serialize + JsonSchema, F: Future<Output = Result<R, ApiError>> + Send + 'static { <Handler>::new(name, effect, work) }
    fn schemas(this: Handler, argument: Value, result: Value) -> Handler { <Handler>::schemas(this, argument, result) }
    fn doc(this: Handler, doc: &str) -> Handler { <Handler>::doc(this, doc) }
    fn timeout(this: Handler, timeout: Duration) -> Handler { <Handler>::timeout(this, timeout) }
    fn coerce(this: Handler) -> Handler { <Handler>::coerce(this) }
}

mod of_isolation {
    use super::*;
    fn traits(this: Isolation) -> impl Send + Sync + Unpin + Clone + Debug + Default { this }
    fn variants(this: Isolation) { match this { Isolation::Thread => {} Isolation::Process(value) => is::<Workers>(value), _ => {} } }
}

mod of_sandbox {
    use super::*;
    fn traits(this: Sandbox) -> impl Send + Sync + Unpin + Clone + Debug + Default { this }
    fn api_name(this: Sandbox, name: &str) -> Result<Sandbox> { <Sandbox>::api_name(this, name) }
    fn global<T: Serialize + JsonSchema>(this: Sandbox, name: &str, value: &T) -> Result<Sandbox> { <Sandbox>::global(this, name, value) }
    fn global_json(this: Sandbox, name: &str, value: Value, schema: Value) -> Result<Sandbox> { <Sandbox>::global_json(this, name, value, schema) }
    fn helpers(this: Sandbox, typescript: &str) -> Result<Sandbox> { <Sandbox>::helpers(this, typescript) }
    fn function(this: Sandbox, name: &str, script: Script) -> Result<Sandbox> { <Sandbox>::function(this, name, script) }
    fn functions(this: Sandbox, folder: impl AsRef<Path>) -> Result<Sandbox> { <Sandbox>::functions(this, folder) }
    fn spec(this: &Sandbox, api: &Spec) -> Spec { <Sandbox>::spec(this, api) }
    fn new() -> Sandbox { <Sandbox>::new() }
    fn limits(this: Sandbox, limits: Limits) -> Sandbox { <Sandbox>::limits(this, limits) }
    fn isolation(this: Sandbox, isolation: Isolation) -> Sandbox { <Sandbox>::isolation(this, isolation) }
    fn timezone(this: Sandbox, name: &str) -> Result<Sandbox> { <Sandbox>::timezone(this, name) }
    fn tsc(this: Sandbox, program: impl AsRef<Path>) -> Result<Sandbox> { <Sandbox>::tsc(this, program) }
    async fn check(this: &Sandbox, spec: &Spec, code: &str) -> Vec<Diagnostic> { <Sandbox>::check(this, spec, code).await }
}

mod of_workers {
    use super::*;
    fn traits(this: Workers) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn this_program() -> Result<Workers> { <Workers>::this_program() }
    fn command(words: impl IntoIterator<Item = impl Into<OsString>>) -> Workers { <Workers>::command(words) }
    fn env(this: Workers, name: impl Into<OsString>, value: impl Into<OsString>) -> Workers { <Workers>::env(this, name, value) }
    fn at_most(this: Workers, workers: usize) -> Workers { <Workers>::at_most(this, workers) }
    fn reuse(this: Workers, jobs: usize) -> Workers { <Workers>::reuse(this, jobs) }
}

fn serve_if_worker() { standin::serve_if_worker() }

mod of_limits {
    use super::*;
    fn traits(this: Limits) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned + Default { this }
    fn fields(Limits { time, memory, stack, script_size, script_depth, calls, concurrency, calls_in_flight, log_size, result_size, .. }: Limits) -> (Duration, usize, usize, usize, usize, usize, usize, usize, usize, usize,) { (time, memory, stack, script_size, script_depth, calls, concurrency, calls_in_flight, log_size, result_size,) }
}

mod of_mock {
    use super::*;
    fn traits(this: Mock) -> impl Send + Sync + Unpin + Clone + Debug { this }
    async fn verify(this: &Mock, script: &Script) -> Vec<Diagnostic> { <Mock>::verify(this, script).await }
    fn new<A: Api<Service>, Service: Send + Sync + 'static>(api: A, make: impl Fn() -> Service + Send + Sync + 'static) -> Mock { <Mock>::new(api, make) }
    fn from_handlers<H: IntoIterator<Item = Handler>>(make: impl Fn() -> H + Send + Sync + 'static) -> Result<Mock> { <Mock>::from_handlers(make) }
    fn generated(spec: Spec) -> Mock { <Mock>::generated(spec) }
    fn merge(this: Mock, other: Mock) -> Result<Mock> { <Mock>::merge(this, other) }
    fn named(this: Mock, name: &str) -> Mock { <Mock>::named(this, name) }
    fn only(this: Mock, keep: impl FnMut(&Method) -> bool) -> Mock { <Mock>::only(this, keep) }
    fn seed(this: Mock, seed: u64) -> Mock { <Mock>::seed(this, seed) }
    fn sandbox(this: Mock, sandbox: Sandbox) -> Mock { <Mock>::sandbox(this, sandbox) }
    fn today(this: Mock, date: &str) -> Result<Mock> { <Mock>::today(this, date) }
    fn spec(this: &Mock) -> &Spec { <Mock>::spec(this) }
    async fn test(this: &Mock, script: &Script) -> Result<Rehearsal> { <Mock>::test(this, script).await }
    async fn test_with(this: &Mock, script: &Script, input: &Value) -> Result<Rehearsal> { <Mock>::test_with(this, script, input).await }
}

mod of_rehearsal {
    use super::*;
    fn traits(this: Rehearsal) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn value(this: &Rehearsal) -> &Value { <Rehearsal>::value(this) }
    fn logs(this: &Rehearsal) -> &[String] { <Rehearsal>::logs(this) }
    fn calls(this: &Rehearsal) -> &[ApiCall] { <Rehearsal>::calls(this) }
    fn warnings(this: &Rehearsal) -> &[String] { <Rehearsal>::warnings(this) }
}

mod of_private {
    use super::*;
    fn traits(this: Private<u8>) -> impl Send + Sync + Unpin + Clone + Copy + Default + Debug { this }
    fn new<T>(value: T) -> Private<T> { <Private<T>>::new(value) }
    fn expose<T>(this: Private<T>) -> T { <Private<T>>::expose(this) }
    fn as_ref<T>(this: &Private<T>) -> Private<&T> { <Private<T>>::as_ref(this) }
    fn map<T, U>(this: Private<T>, change: impl FnOnce(T) -> U) -> Private<U> { <Private<T>>::map(this, change) }
}

mod of_call_record {
    use super::*;
    fn traits(this: CallRecord) -> impl Send + Sync + Unpin + Clone + Serialize + Debug { this }
    fn fields(CallRecord { id, call, state, approved, sent, resolved, result, .. }: CallRecord) -> (u64, ApiCall, CallState, Option<(String, String)>, Option<String>, Option<(String, String)>, Option<Value>,) { (id, call, state, approved, sent, resolved, result,) }
}

mod of_call_state {
    use super::*;
    fn traits(this: CallState) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize { this }
    fn variants(this: CallState) { match this { CallState::Pending => {} CallState::Unknown => {} CallState::Ok => {} CallState::Failed => {} _ => {} } }
}

mod of_decision {
    use super::*;
    fn traits(this: Decision) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq { this }
    fn variants(this: Decision) { match this { Decision::Approve => {} Decision::ApproveMethods => {} Decision::Deny => {} Decision::Later => {} _ => {} } }
}

mod of_journal {
    use super::*;
    fn traits(this: Journal) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn function(this: &Journal, name: &str) -> Result<Option<Script>> { <Journal>::function(this, name) }
    fn new(store: impl JournalStore) -> Journal { <Journal>::new(store) }
    fn sqlite(path: impl Into<PathBuf>) -> Journal { <Journal>::sqlite(path) }
    fn postgres(url: &str) -> Result<Journal> { <Journal>::postgres(url) }
    fn keep_for(this: Journal, keep: Duration) -> Journal { <Journal>::keep_for(this, keep) }
    fn owned_by(this: &Journal, owner: &str) -> Journal { <Journal>::owned_by(this, owner) }
    fn runs(this: &Journal) -> Result<Vec<RunSummary>> { <Journal>::runs(this) }
    fn run(this: &Journal, id: &str) -> Result<RunRecord> { <Journal>::run(this, id) }
    fn deny(this: &Journal, id: &str, by: &str) -> Result<RunRecord> { <Journal>::deny(this, id, by) }
    fn resolve(this: &Journal, id: &str, call: Option<u64>, resolution: Resolution, by: &str) -> Result<RunRecord> { <Journal>::resolve(this, id, call, resolution, by) }
    fn prune(this: &Journal, age: Duration) -> Result<usize> { <Journal>::prune(this, age) }
}

struct WholeJournalStore;
impl JournalStore for WholeJournalStore {
    fn append(&self, run: &str, after: usize, entries: &[String], summary: &str) -> Result<bool> { todo!() }
    fn entries(&self, run: &str) -> Result<Vec<String>> { todo!() }
    fn summaries(&self) -> Result<Vec<String>> { todo!() }
    fn remove(&self, run: &str) -> Result<()> { todo!() }
    fn claim(&self, run: &str) -> Result<Option<Box<dyn Send>>> { todo!() }
}

mod of_live {
    use super::*;
    fn traits(this: Live) -> impl Send + Sync + Unpin + Clone + Default + Debug { this }
    fn cache_reads(this: Live, time: Duration) -> Live { <Live>::cache_reads(this, time) }
    fn before_call(this: Live, hook: impl Fn(&ApiCall) -> std::result::Result<(), ApiError> + Send + Sync + 'static) -> Live { <Live>::before_call(this, hook) }
    fn after_call(this: Live, hook: impl Fn(&ApiCall, &mut Value) -> std::result::Result<(), ApiError> + Send + Sync + 'static) -> Live { <Live>::after_call(this, hook) }
    fn new<A: Api<Service>, Service: Send + Sync + 'static>(api: A, service: Service) -> Live { <Live>::new(api, service) }
    fn from_handlers(handlers: impl IntoIterator<Item = Handler>) -> Result<Live> { <Live>::from_handlers(handlers) }
    fn only(this: Live, keep: impl FnMut(&Method) -> bool) -> Live { <Live>::only(this, keep) }
    fn with_result(this: Live, method: &str, schema: &Value) -> Live { <Live>::with_result(this, method, schema) }
    fn named(this: Live, name: &str) -> Live { <Live>::named(this, name) }
    fn identity(this: Live, identity: &str) -> Live { <Live>::identity(this, identity) }
    fn remote(this: Live) -> Live { <Live>::remote(this) }
    fn remote_model(this: Live) -> Live { <Live>::remote_model(this) }
    fn trusted(this: Live) -> Live { <Live>::trusted(this) }
    fn rule(this: Live, pattern: &str, rule: Rule) -> Live { <Live>::rule(this, pattern, rule) }
    fn undo(this: Live, pattern: &str, typescript: &str) -> Live { <Live>::undo(this, pattern, typescript) }
    fn warnings(this: &Live) -> Private<&[String]> { <Live>::warnings(this) }
    fn merge(this: Live, other: Live) -> Result<Live> { <Live>::merge(this, other) }
    fn spec(this: &Live) -> &Spec { <Live>::spec(this) }
}

mod of_resolution {
    use super::*;
    fn traits(this: Resolution) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn variants(this: Resolution) { match this { Resolution::Applied(value) => is::<Option<Value>>(value), Resolution::NotApplied => {} _ => {} } }
}

mod of_rule {
    use super::*;
    fn traits(this: Rule) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned { this }
    fn variants(this: Rule) { match this { Rule::Allow => {} Rule::Ask => {} Rule::Deny => {} _ => {} } }
}

mod of_run {
    use super::*;
    fn traits(this: Run) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn value(this: &Run) -> Private<&Value> { <Run>::value(this) }
    fn into_value(this: Run) -> Private<Value> { <Run>::into_value(this) }
    fn logs(this: &Run) -> Private<&[String]> { <Run>::logs(this) }
    fn id(this: &Run) -> Option<&str> { <Run>::id(this) }
    fn planned(this: &Run) -> Option<Private<&[ApiCall]>> { <Run>::planned(this) }
    fn warnings(this: &Run) -> Private<&[String]> { <Run>::warnings(this) }
}

mod of_run_event {
    use super::*;
    fn traits(this: RunEvent) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn variants(this: RunEvent) { match this { RunEvent::Started => {} RunEvent::Calling { method, effect, .. } => is::<(String, Effect,)>((method, effect,)), RunEvent::Called { method, ok, time, .. } => is::<(String, bool, Duration,)>((method, ok, time,)), RunEvent::Finished { error, time, .. } => is::<(Option<ErrorKind>, Duration,)>((error, time,)), _ => {} } }
}

mod of_run_record {
    use super::*;
    fn traits(this: RunRecord) -> impl Send + Sync + Unpin + Clone + Serialize + Debug { this }
    fn fields(RunRecord { summary, revision, script, input, sources, calls, waiting, ended, value, error, logs, warnings, undoes, undone_by, .. }: RunRecord) -> (RunSummary, usize, String, Option<Value>, Vec<String>, Vec<CallRecord>, Vec<ApiCall>, Option<String>, Value, Option<(ErrorKind, String)>, Vec<String>, Vec<String>, Option<String>, Vec<String>,) { (summary, revision, script, input, sources, calls, waiting, ended, value, error, logs, warnings, undoes, undone_by,) }
}

mod of_run_status {
    use super::*;
    fn traits(this: RunStatus) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned { this }
    fn variants(this: RunStatus) { match this { RunStatus::Queued => {} RunStatus::Running => {} RunStatus::Paused => {} RunStatus::Planned => {} RunStatus::Interrupted => {} RunStatus::UnknownOutcome => {} RunStatus::Ok => {} RunStatus::Failed => {} _ => {} } }
}

mod of_run_summary {
    use super::*;
    fn traits(this: RunSummary) -> impl Send + Sync + Unpin + Clone + Debug + Serialize + DeserializeOwned { this }
    fn fields(RunSummary { id, status, started, request, owner, .. }: RunSummary) -> (String, RunStatus, String, Option<String>, Option<String>,) { (id, status, started, request, owner,) }
}

mod of_runner {
    use super::*;
    fn traits(this: Runner) -> impl Send + Sync + Unpin + Clone + Debug { this }
    #[cfg(feature = "temporal")] async fn enqueue(this: &Runner, script: &Script, input: Option<&Value>) -> Result<String> { <Runner>::enqueue(this, script, input).await }
    async fn outcome(this: &Runner, id: &str) -> Result<Run> { <Runner>::outcome(this, id).await }
    async fn approve(this: &Runner, seen: &RunRecord, by: &str) -> Result<Run> { <Runner>::approve(this, seen, by).await }
    async fn resume(this: &Runner, id: &str) -> Result<Run> { <Runner>::resume(this, id).await }
    async fn undo(this: &Runner, id: &str, by: &str) -> Result<Run> { <Runner>::undo(this, id, by).await }
    fn new(live: Live) -> Runner { <Runner>::new(live) }
    fn allow_writes(this: Runner) -> Runner { <Runner>::allow_writes(this) }
    fn journal(this: Runner, journal: Journal) -> Runner { <Runner>::journal(this, journal) }
    fn record_all(this: Runner) -> Runner { <Runner>::record_all(this) }
    fn on_approval<F>(this: Runner, name: &str, approver: impl Fn(Vec<ApiCall>) -> F + Send + Sync + 'static) -> Runner where F: Future<Output = Decision> + Send + 'static { <Runner>::on_approval(this, name, approver) }
    fn dry_run(this: Runner) -> Runner { <Runner>::dry_run(this) }
    fn sandbox(this: Runner, sandbox: Sandbox) -> Runner { <Runner>::sandbox(this, sandbox) }
    fn with_live(this: &Runner, live: Live) -> Runner { <Runner>::with_live(this, live) }
    fn cache_reads(this: Runner) -> Runner { <Runner>::cache_reads(this) }
    fn on_event(this: Runner, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Runner { <Runner>::on_event(this, listener) }
    async fn run(this: &Runner, script: &Script) -> Result<Run> { <Runner>::run(this, script).await }
    async fn run_with(this: &Runner, script: &Script, input: &Value) -> Result<Run> { <Runner>::run_with(this, script, input).await }
    async fn call<In: Serialize, Out: DeserializeOwned>(this: &Runner, function: &Function<In, Out>, input: &In) -> Result<Private<Out>> { <Runner>::call(this, function, input).await }
}

mod of_example {
    use super::*;
    fn traits(this: Example) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq + Serialize + DeserializeOwned { this }
    fn fields(Example { input, output, held_out, .. }: Example) -> (Value, Value, bool,) { (input, output, held_out,) }
    fn new(input: Value, output: Value) -> Example { <Example>::new(input, output) }
}

mod of_script {
    use super::*;
    fn traits(this: Script) -> impl Send + Sync + Unpin + Clone + Debug + Default + PartialEq + Display { this }
    fn new(code: impl Into<String>) -> Script { <Script>::new(code) }
    fn parse(text: &str) -> Result<Script> { <Script>::parse(text) }
    fn load(path: impl AsRef<Path>) -> Result<Script> { <Script>::load(path) }
    fn find(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> { <Script>::find(folder) }
    fn save(this: &Script, path: impl AsRef<Path>) -> Result<()> { <Script>::save(this, path) }
    fn with_input(this: Script, schema: Value) -> Script { <Script>::with_input(this, schema) }
    fn input(this: &Script) -> Option<&Value> { <Script>::input(this) }
    fn output(this: &Script) -> Option<&Value> { <Script>::output(this) }
    fn examples(this: &Script) -> &[Example] { <Script>::examples(this) }
    fn code(this: &Script) -> &str { <Script>::code(this) }
    fn source(this: &Script) -> &str { <Script>::source(this) }
    fn request(this: &Script) -> Option<&str> { <Script>::request(this) }
    fn doubts(this: &Script) -> &[String] { <Script>::doubts(this) }
}

mod of_server {
    use super::*;
    fn traits(this: Server) -> impl Send + Sync + Unpin + Debug { this }
    fn new(tools: impl Into<Toolbox>, runner: Runner) -> Server { <Server>::new(tools, runner) }
    fn author(this: Server, author: Author) -> Server { <Server>::author(this, author) }
    fn token(this: Server, secret: &str) -> Server { <Server>::token(this, secret) }
    fn named_token(this: Server, name: &str, secret: &str) -> Server { <Server>::named_token(this, name, secret) }
    fn host(this: Server, name: &str) -> Server { <Server>::host(this, name) }
    fn functions(this: Server, folder: impl Into<PathBuf>) -> Server { <Server>::functions(this, folder) }
    fn shared(this: Server) -> Server { <Server>::shared(this) }
    fn share_results(this: Server) -> Server { <Server>::share_results(this) }
    fn repair(this: Server, times: usize) -> Server { <Server>::repair(this, times) }
    fn without_workers(this: Server) -> Server { <Server>::without_workers(this) }
    fn queue(this: Server, requests: usize) -> Server { <Server>::queue(this, requests) }
    fn memory_budget(this: Server, bytes: usize) -> Server { <Server>::memory_budget(this, bytes) }
    async fn http(this: Server, listener: TcpListener, shutdown: impl Future<Output = ()> + Send + 'static) -> Result<()> { <Server>::http(this, listener, shutdown).await }
    async fn stdio(this: Server) -> Result<()> { <Server>::stdio(this).await }
}

mod of_effect {
    use super::*;
    fn traits(this: Effect) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned { this }
    fn variants(this: Effect) { match this { Effect::Read => {} Effect::Write => {} Effect::WriteWithApproval => {} _ => {} } }
}

mod of_method {
    use super::*;
    fn traits(this: Method) -> impl Send + Sync + Unpin + Clone + Debug + PartialEq { this }
    fn name(this: &Method) -> &str { <Method>::name(this) }
    fn doc(this: &Method) -> Option<&str> { <Method>::doc(this) }
    fn effect(this: &Method) -> Effect { <Method>::effect(this) }
    fn matches(this: &Method, pattern: &str) -> bool { <Method>::matches(this, pattern) }
}

mod of_spec {
    use super::*;
    fn traits(this: Spec) -> impl Send + Sync + Unpin + Clone + Debug + Default { this }
    fn excerpt(this: &Spec, query: &str) -> String { <Spec>::excerpt(this, query) }
    fn markdown(this: &Spec) -> String { <Spec>::markdown(this) }
    fn typescript(this: &Spec) -> String { <Spec>::typescript(this) }
    fn to_json(this: &Spec) -> Value { <Spec>::to_json(this) }
    fn from_json(json: &Value) -> Result<Spec> { <Spec>::from_json(json) }
    fn search<'a>(this: &'a Spec, query: &str) -> Vec<&'a Method> { <Spec>::search(this, query) }
    fn openai_tools(this: &Spec) -> Value { <Spec>::openai_tools(this) }
    fn methods(this: &Spec) -> impl ExactSizeIterator<Item = &Method> { <Spec>::methods(this) }
    fn merge(this: &Spec, other: &Spec) -> Result<Spec> { <Spec>::merge(this, other) }
    fn named(this: &Spec, name: &str) -> Spec { <Spec>::named(this, name) }
    fn only(this: &Spec, keep: impl FnMut(&Method) -> bool) -> Spec { <Spec>::only(this, keep) }
    fn with_input(this: &Spec, schema: &Value) -> Spec { <Spec>::with_input(this, schema) }
    fn with_output(this: &Spec, schema: &Value) -> Spec { <Spec>::with_output(this, schema) }
    fn with_result(this: &Spec, method: &str, schema: &Value) -> Spec { <Spec>::with_result(this, method, schema) }
}

use standin::api as _;

use standin::data as _;

use standin::serde_json as _;

use standin::validator as _;
