//! Who may call what, and whose access and functions a run keeps.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use standin::model::Scripted;
use standin::source::Data;
use standin::{
    Assistant, Author, CallContext, Effect, ErrorKind, Handler, Live, Mock, Reason, Response, Rule,
    Runner, Sandbox, Script,
};

use crate::writes::{World, failed, paused, run, value};

const PAY: &str = "return await api.pay('a', 1);";

#[tokio::test]
async fn no_warning_quotes_a_table_that_the_script_may_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("salaries.csv");
    std::fs::write(&file, "name,paid\nOkoro,03/04/2024\nSousa,05/06/2024\n").unwrap();
    let live = Data::new(&file).open().await.unwrap();
    let mention = "if (Date.now() < 0) return (await api.salaries()).filter((it) => it.name === 'Zed');\nreturn 1;";
    let read = "return await api.salaries({ where: { name: 'Zed', paid: { ne: null } } });";
    let warnings = async |live: Live| {
        let runner = Runner::new(live);
        assert_eq!(run(&runner, mention).await.unwrap().warnings().expose().len(), 0);
        match run(&runner, read).await {
            Ok(done) => done.warnings().expose().join("\n"),
            Err(error) => error.warnings().expose().join("\n"),
        }
    };

    let open = warnings(live.clone()).await;
    assert!(open.contains("Okoro") && open.contains("03/04/2024"), "{open}");
    assert_eq!(warnings(live.clone().rule("salaries", Rule::Deny)).await, "");
    assert_eq!(warnings(live.clone().rule("salaries", Rule::Ask)).await, "");
    let masked = live.after_call(|_, rows| {
        *rows = json!([]);
        Ok(())
    });
    assert!(!warnings(masked).await.contains("Okoro"));
}

#[tokio::test]
async fn a_rule_fits_either_spelling_and_one_that_fits_nothing_is_reported() {
    let world = World::new();
    for pattern in ["claw_back", "clawBack", "claw-back", "claw_*"] {
        let live = world.live().rule(pattern, Rule::Deny);
        assert!(live.warnings().expose().is_empty(), "{pattern}");
        failed(
            run(&Runner::new(live).allow_writes(), "await api.clawBack(1, 'a');").await,
            ErrorKind::Denied,
        );
    }
    let misspelt = Runner::new(world.live().rule("balanse", Rule::Deny));
    let done = run(&misspelt, "return api.balance(0);").await.unwrap();
    assert!(
        done.warnings().expose()[0]
            .contains("fits no method, and does nothing; did you mean \"balance\"")
    );
}

#[tokio::test]
async fn a_users_run_goes_on_only_with_that_users_access() {
    let (ada, bo) = (World::new(), World::new());
    let base = Runner::new(Live::default()).journal(ada.journal());
    let (id, _) = paused(run(&base.for_user("ada", ada.live()), PAY).await);
    let record = ada.journal().run(&id).unwrap();
    for other in [base.for_user("bo", bo.live()), base.with_live(bo.live())] {
        assert_eq!(
            other.approve(&record, "Bo").await.unwrap_err().reason(),
            Some(Reason::Forbidden)
        );
        assert_eq!(
            other.allow_writes().resume(&id).await.unwrap_err().reason(),
            Some(Reason::Forbidden)
        );
    }
    value(base.for_user(record.user.as_ref().unwrap(), ada.live()).approve(&record, "Bo").await);
    assert_eq!((ada.writes().len(), bo.writes().len()), (1, 0));
}

#[tokio::test]
async fn a_run_that_goes_on_with_another_unnamed_live_says_so() {
    let (ada, bo) = (World::new(), World::new());
    let own = ada.runner();
    for (approver, warnings) in [(own.clone(), 0), (own.with_live(bo.live()), 1)] {
        let (id, _) = paused(run(&own, PAY).await);
        let done = approver.approve(&ada.journal().run(&id).unwrap(), "Bo").await.unwrap();
        let told = done.warnings().expose().iter().filter(|it| it.contains("Runner::for_user"));
        assert_eq!(told.count(), warnings);
    }
}

#[tokio::test]
async fn cached_reads_stay_with_their_user_and_their_conversation() {
    let calls = Arc::new(AtomicU32::new(0));
    let next = Handler::with_context("next", Effect::Read, move |(): (), context: CallContext| {
        let text = format!("{} {}", context.user().unwrap_or("-"), calls.fetch_add(1, SeqCst));
        async move { Ok(text) }
    });
    let live = Live::from_handlers([next]).unwrap().cache_reads(Duration::from_secs(600));
    let runner = Runner::new(live.clone());
    for (user, expected) in [("ada", "ada 0"), ("bo", "bo 1"), ("ada", "ada 0")] {
        assert_eq!(
            value(run(&runner.for_user(user, live.clone()), "return api.next();").await),
            expected
        );
    }
    let author = Author::new(
        Scripted::commits("return await api.next();"),
        Mock::generated(live.spec().clone()),
    );
    let assistant = Assistant::new(author, runner);
    let mut sessions = [assistant.session(), assistant.session()];
    for (session, expected) in [(0, "- 2"), (1, "- 3"), (0, "- 2")] {
        let Response::Answer(answer) = sessions[session].say("Next").await.unwrap() else {
            panic!()
        };
        assert_eq!(answer.run.value().expose(), expected);
    }
}

#[tokio::test]
async fn a_paused_run_keeps_the_functions_that_it_began_with() {
    let world = World::new();
    let with_fee = |cents: u32| {
        let fee = Sandbox::new().function("fee", Script::new(format!("return {cents};"))).unwrap();
        world
            .runner()
            .sandbox(fee.function("charge", Script::new("return await api.fee();")).unwrap())
    };
    let code = "await api.pay('a', 1);\nawait api.pay('b', await api.charge());";
    let (id, _) = paused(run(&with_fee(2), code).await);
    value(with_fee(900).allow_writes().resume(&id).await);
    assert_eq!(world.writes(), ["a 1", "b 2"]);

    let (id, _) = paused(run(&with_fee(3), code).await);
    value(world.runner().allow_writes().resume(&id).await);
    assert_eq!(world.writes()[3], "b 3");
}

#[tokio::test]
async fn before_call_sees_each_call_that_is_made_once_and_no_other() {
    let world = World::new();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let live = world.live().rule("note", Rule::Deny).before_call(move |call| {
        log.lock().unwrap().push(call.method.clone());
        Ok(())
    });
    let runner = Runner::new(live).journal(world.journal());
    run(&runner.clone().dry_run(), PAY).await.unwrap();
    let (id, _) =
        paused(run(&runner, "await api.balance(0);\nawait api.pay('a', 1);\napi.note('x');").await);
    assert_eq!(*seen.lock().unwrap(), ["balance"]);
    failed(runner.approve(&world.journal().run(&id).unwrap(), "Ada").await, ErrorKind::Denied);
    assert_eq!(*seen.lock().unwrap(), ["balance", "pay"]);
}

#[tokio::test]
async fn a_paused_run_keeps_its_helpers_too() {
    let world = World::new();
    let with = |payee: &str| {
        let helpers = Sandbox::new().helpers(&format!("function payee() {{ return '{payee}'; }}"));
        world.runner().sandbox(helpers.unwrap())
    };
    let (id, _) =
        paused(run(&with("b"), "await api.pay('a', 1);\nawait api.pay(payee(), 2);").await);
    value(with("other").allow_writes().resume(&id).await);
    assert_eq!(world.writes(), ["a 1", "b 2"]);
}
