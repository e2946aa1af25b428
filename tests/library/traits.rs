//! Traits as services already have them.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};
use standin::{
    ApiError, CallContext, ErrorKind, Live, Mock, Runner, Script, Spec, Table, WriteOutcome,
};

async fn run(live: &Live, code: &str) -> Result<Value, (ErrorKind, String)> {
    let done = Runner::new(live.clone()).allow_writes().run(&Script::new(code)).await;
    done.map(|run| run.into_value().expose())
        .map_err(|it| (it.kind(), it.message().expose().into()))
}

/// It can be serialised, so a `Result` of it could pass for a value.
#[standin::data]
#[derive(Debug, standin::ErrorCodes)]
enum PayError {
    /// The account
    /// is closed.
    #[code]
    AccountClosed {
        account: u32,
    },
    #[code("timeout", unknown_outcome)]
    NoAnswer,
    Database(String),
}

impl std::fmt::Display for PayError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

impl std::error::Error for PayError {}

type Fallible<T> = Result<T, PayError>;
type Receipt = Fallible<u32>;

#[standin::data]
struct SearchResult<T> {
    best: T,
}

#[standin::api]
#[async_trait]
trait Bank: Send + Sync {
    #[write]
    async fn pay(&self, account: u32) -> Receipt;
    #[read]
    async fn balance(&self, account: u32) -> Fallible<u32> {
        self.pay(account).await
    }
    #[read]
    fn search(&self) -> SearchResult<u32>;
    #[skip]
    async fn audit(&self, lines: &mut Vec<String>) {
        lines.clear();
    }
}

struct Teller;

#[async_trait]
impl Bank for Teller {
    async fn pay(&self, account: u32) -> Receipt {
        match account {
            1 => Err(PayError::AccountClosed { account }),
            2 => Err(PayError::NoAnswer),
            3 => Err(PayError::Database("password".into())),
            _ => Ok(7),
        }
    }

    fn search(&self) -> SearchResult<u32> {
        SearchResult { best: 1 }
    }
}

#[tokio::test]
async fn a_result_is_told_by_its_type_and_its_codes_reach_the_script_and_the_types() {
    let bank: Arc<dyn Bank> = Arc::new(Teller);
    bank.audit(&mut Vec::new()).await;
    let live = Live::from_arc(BankApi, bank);
    let code_of = |call: &str| {
        format!(
            "try {{ return await api.{call}; }} catch (error) {{ return [error.code, error.message]; }}"
        )
    };
    assert_eq!(
        run(&live, "return [await api.pay(0), api.search(), Object.keys(api)];").await,
        Ok(json!([7, { "best": 1 }, ["pay", "balance", "search"]]))
    );
    assert_eq!(run(&live, "await api.pay(1); return 'paid';").await.unwrap_err().0, ErrorKind::Api);
    assert_eq!(
        run(&live, &code_of("pay(1)")).await,
        Ok(json!(["account_closed", "AccountClosed { account: 1 }"]))
    );
    assert_eq!(run(&live, &code_of("balance(2)")).await, Ok(json!(["timeout", "NoAnswer"])));
    assert_eq!(
        run(&live, &code_of("balance(3)")).await,
        Ok(json!(["internal", "the method failed"]))
    );
    for call in ["pay(2)", "pay(3)"] {
        assert_eq!(run(&live, &code_of(call)).await.unwrap_err().0, ErrorKind::UnknownOutcome);
    }
    let types = BankApi::spec().typescript();
    assert!(types.contains("@throws {code: \"account_closed\"} The account is closed."), "{types}");
    assert!(
        types.contains("{code: \"timeout\"} (outcome unknown")
            && types.contains("pay(account: number): Promise<number>")
    );
}

#[tokio::test]
async fn the_host_hears_of_an_error_that_the_script_catches() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let own = heard.clone();
    let runner = Runner::new(Live::from_arc(BankApi, Arc::new(Teller))).allow_writes().on_error(
        move |error| {
            assert!(!format!("{error:?}").contains("password"));
            own.lock().unwrap().push((
                error.code.clone(),
                error.cause.clone().expose(),
                error.outcome,
            ));
        },
    );
    let code = "await Promise.allSettled([api.balance(3), api.pay(1)]); return 'fine';";
    runner.run(&Script::new(code)).await.unwrap();
    assert_eq!(
        *heard.lock().unwrap(),
        [
            ("internal".to_owned(), Some("Database(\"password\")".to_owned()), None),
            ("account_closed".to_owned(), None, Some(WriteOutcome::Rejected)),
        ]
    );
}

#[async_trait]
#[standin::api]
trait Greeter: Send + Sync {
    #[read(timeout = "5s")]
    async fn greet(
        &self,
        #[context] context: &CallContext,
        #[validate(length(min = 2))] word: &str,
    ) -> String;
    #[read]
    fn boxed<'a>(&'a self, word: &'a str) -> BoxFuture<'a, Fallible<usize>>;
    #[read]
    fn opaque(&self) -> impl Future<Output = u8> + Send
    where
        Self: Sized;
}

#[async_trait]
impl Greeter for Teller {
    async fn greet(&self, context: &CallContext, word: &str) -> String {
        format!("{word} {}", context.user().unwrap_or("nobody"))
    }

    fn boxed<'a>(&'a self, word: &'a str) -> BoxFuture<'a, Fallible<usize>> {
        Box::pin(async { Ok(word.len()) })
    }

    fn opaque(&self) -> impl Future<Output = u8> + Send {
        std::future::ready(3)
    }
}

#[tokio::test]
async fn futures_are_awaited_however_they_are_written_and_async_hooks_know_the_caller() {
    let live = Live::new(GreeterApi, Teller)
        .before_call_async(async |call, context| {
            tokio::task::yield_now().await;
            match (&*call.method, context.user()) {
                ("opaque", Some("bo")) => Err(ApiError::new("forbidden", "not for bo")),
                _ => Ok(()),
            }
        })
        .after_call_async(async |_, value, _| {
            tokio::task::yield_now().await;
            Ok(value.as_str().map_or(value.clone(), |text| text.to_uppercase().into()))
        });
    let script =
        Script::new("return Promise.all([api.greet('hi'), api.boxed('four'), api.opaque()]);");
    let runner = |user| Runner::new(Live::default()).for_user(user, live.clone());
    assert_eq!(
        *runner("ada").run(&script).await.unwrap().value().expose(),
        json!(["HI ADA", 4, 3])
    );
    assert_eq!(runner("bo").run(&script).await.unwrap_err().code(), Some("forbidden"));
    assert_eq!(run(&live, "return api.greet('h');").await.unwrap_err().0, ErrorKind::Argument);
}

#[standin::data]
#[derive(Clone)]
#[serde(rename_all = "camelCase")]
struct Entry {
    member_id: u32,
    day: u32,
}

/// The books.
#[standin::api]
trait Ledger {
    #[read]
    fn entries(&self, member_id: u32) -> impl Stream<Item = Entry> + Send;
    #[read]
    async fn search(&self, query: &str) -> Fallible<BoxStream<'_, Fallible<Entry>>>;
    #[read]
    fn endless(&self) -> BoxStream<'static, u32>;
    #[read]
    async fn table(&self) -> Fallible<Table<Entry>>;
}

struct Books(Vec<Entry>, Arc<Mutex<Option<usize>>>);

impl Ledger for Books {
    fn entries(&self, member_id: u32) -> impl Stream<Item = Entry> + Send {
        stream::iter(&self.0)
            .filter(move |it| std::future::ready(it.member_id == member_id))
            .map(Entry::clone)
    }

    async fn search(&self, query: &str) -> Fallible<BoxStream<'_, Fallible<Entry>>> {
        let end = (query == "broken").then_some(Err(PayError::NoAnswer));
        match query {
            "closed" => Err(PayError::AccountClosed { account: 1 }),
            _ => Ok(stream::iter(self.0.iter().cloned().map(Ok).chain(end)).boxed()),
        }
    }

    fn endless(&self) -> BoxStream<'static, u32> {
        stream::iter(0..).boxed()
    }

    async fn table(&self) -> Fallible<Table<Entry>> {
        let (rows, asked) = (self.0.clone(), self.1.clone());
        Ok(Table::from_query(move |query| {
            *asked.lock().unwrap() = query.limit;
            stream::iter(rows).map(Ok)
        }))
    }
}

#[tokio::test]
async fn a_method_can_stream_or_be_a_table_with_arguments_of_its_own() {
    let asked = Arc::new(Mutex::new(None));
    let live = Live::new(
        LedgerApi,
        Books((0..3000).map(|day| Entry { member_id: day % 3, day }).collect(), asked.clone()),
    );
    let count = |rows: &str| {
        format!(
            "let count = 0; try {{ for await (const it of api.{rows}) if (++count > 5000) break; }} catch (error) {{ return error.code; }} return count;"
        )
    };
    let mock = Mock::generated(Spec::from_json(&LedgerApi::spec().to_json()).unwrap());
    assert_eq!(mock.spec().typescript(), LedgerApi::spec().typescript());
    for (rows, wanted) in [
        ("entries(1)", json!(1000)),
        ("entries(1, { where: { day: { lt: 10 } } })", json!(3)),
        ("search('all', { limit: 2 })", json!(2)),
        ("search('broken', { limit: 3000 })", json!(3000)),
        ("search('broken')", json!("timeout")),
        ("search('closed')", json!("account_closed")),
        ("endless()", json!(5001)),
    ] {
        assert_eq!(run(&live, &count(rows)).await, Ok(wanted), "{rows}");
        assert!(mock.test(&Script::new(count(rows))).await.unwrap().value().is_u64(), "{rows}");
    }
    let latest = "return api.table({ orderBy: { day: 'desc' }, limit: 2 }).map((it) => it.day);";
    assert_eq!(run(&live, latest).await, Ok(json!([2999, 2998])));
    assert_eq!(*asked.lock().unwrap(), Some(2));
    let members = "const all = new Set(); for await (const it of api.entries(77)) all.add(it.memberId); return all;";
    assert_eq!(*mock.test(&Script::new(members)).await.unwrap().value(), json!([77]));
}

#[test]
fn a_named_apis_doc_stands_on_its_name() {
    let spec = LedgerApi::spec().named("books").merge(&BankApi::spec()).unwrap().named("firm");
    let types = spec.typescript();
    assert!(
        types.contains("\n\ndeclare const api: {\n  firm: {")
            && types.contains("/** The books. */\n    books: {"),
        "{types}"
    );
    assert_eq!(Spec::from_json(&spec.to_json()).unwrap().typescript(), types);
    assert!(spec.markdown().contains("`firm.books`: The books."));
}

#[standin::data]
struct Page<T> {
    items: Vec<T>,
    next: Option<String>,
}

#[standin::data]
struct Member {
    #[schemars(with = "Option<standin::schema::Date>")]
    joined: Option<String>,
}

#[standin::api]
#[allow(dead_code)]
trait Directory {
    #[read]
    fn entries(&self) -> Page<Entry>;
    #[read]
    fn members(&self) -> Page<Member>;
    #[read]
    fn names(&self) -> Page<String>;
}

#[tokio::test]
async fn instances_of_a_generic_type_are_named_after_their_arguments() {
    let types = DirectoryApi::spec().typescript();
    for wanted in [
        "entries(): PageOfEntry;",
        "members(): PageOfMember;",
        "names(): PageOfString;",
        "date as YYYY-MM-DD",
    ] {
        assert!(types.contains(wanted), "{types}");
    }
    assert!(!types.contains("Page2"));
    let older =
        Script::new("const page: Page2 = api.members(); return page.items.map((it) => it.joined);");
    assert_eq!(Mock::generated(DirectoryApi::spec()).verify(&older).await, []);
}

macro_rules! repository {
    ($row:ident, $all:ty) => {
        #[standin::api]
        #[allow(dead_code)]
        trait Repository {
            #[read]
            fn first(&self) -> $row;
            #[write]
            async fn replace(&self, rows: $all) -> $all;
        }
    };
}

repository!(Entry, Vec<Entry>);

#[test]
fn a_macro_can_write_the_trait() {
    assert!(RepositoryApi::spec().typescript().contains("first(): Entry;"));
}

#[derive(Debug, standin::ErrorCodes)]
enum OuterError {
    #[code(transparent)]
    Paying(PayError),
}

#[standin::api]
trait Wrapped {
    #[cfg(not(test))]
    #[read]
    fn absent(&self, it: Missing) -> Missing;
    #[cfg(not(test))]
    #[read]
    fn mode(&self) -> bool;
    #[cfg(test)]
    #[read]
    fn mode(&self, word: Option<&str>, days: Option<&[u32]>, entry: Option<&Entry>) -> String;
    #[write]
    fn close(&self) -> Result<(), Box<OuterError>>;
}

impl Wrapped for Teller {
    fn mode(&self, word: Option<&str>, days: Option<&[u32]>, entry: Option<&Entry>) -> String {
        format!("{word:?} {days:?} {}", entry.is_some())
    }

    fn close(&self) -> Result<(), Box<OuterError>> {
        Err(Box::new(OuterError::Paying(PayError::AccountClosed { account: 1 })))
    }
}

#[tokio::test]
async fn conditional_methods_borrowed_options_and_wrapped_errors_work() {
    let live = Live::new(WrappedApi, Teller);
    assert_eq!(
        run(&live, "return api.mode('a', [1]);").await,
        Ok(json!("Some(\"a\") Some([1]) false"))
    );
    let code = "try { api.close(); } catch (error) { return error.code === 'account_closed'; }";
    assert_eq!(run(&live, code).await, Ok(json!(true)));

    let script =
        standin::Sandbox::new().accept_types(live.spec(), &Script::new(code)).await.unwrap();
    let renamed = live.spec().to_json().to_string().replace("account_closed", "closed");
    let found =
        Mock::generated(Spec::from_json(&renamed.parse().unwrap()).unwrap()).verify(&script).await;
    assert!(found[0].message.ends_with("error.account_closed is gone"));
}

#[tokio::test]
async fn a_runner_can_keep_causes_from_whoever_reads_its_errors() {
    let runner = Runner::new(Live::new(BankApi, Teller)).allow_writes();
    for code in ["await api.balance(3);", "await api.pay(3);"] {
        for (runner, shows) in [(runner.clone(), true), (runner.clone().hide_causes(), false)] {
            let error = runner.run(&Script::new(code)).await.unwrap_err();
            assert_eq!(error.message().expose().contains("password"), shows, "{code}");
        }
    }
}
