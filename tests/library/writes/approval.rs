//! What waits, and what an approval lets through.

use std::sync::{Arc, Mutex};

use serde_json::json;
use standin::source::Data;
use standin::{Decision, ErrorKind, Live, Rule, RunStatus, Runner};

use super::{World, failed, paused, run, value};

#[tokio::test]
async fn writes_that_start_together_wait_together_and_replay_keeps_their_order() {
    let world = World::new();
    let code = "let n = 0;\nconst pay = async (to: string, ms: number) => api.pay(to, (await api.balance(ms)) + n++);\n\
        const first = await Promise.all([pay('slow', 200), pay('quick', 0)]);\napi.note('done');\nreturn first;";
    let (id, waiting) = paused(run(&world.runner(), code).await);
    assert_eq!(waiting, [r#"api.pay("quick", 5)"#, r#"api.pay("slow", 6)"#]);
    world.books.lock().unwrap().balance = 900;
    let seen = world.journal().run(&id).unwrap();
    assert_eq!(paused(world.approve(&id).await).1, [r#"api.note("done")"#]);
    failed(world.runner().approve(&seen, "Ada").await, ErrorKind::Config);
    assert_eq!(value(world.approve(&id).await), json!([2, 1]));
    assert_eq!(
        (world.writes(), world.books.lock().unwrap().reads),
        (vec!["quick 5".into(), "slow 6".into(), "done".into()], 2)
    );
    let record = world.journal().run(&id).unwrap();
    assert!(
        record.summary.status == RunStatus::Ok
            && record.calls[2].approved.as_ref().unwrap().0 == "Ada"
    );
}

#[tokio::test]
async fn no_timer_catch_or_finally_gets_past_a_pause() {
    for code in [
        "await Promise.race([api.pay('a', 1), new Promise((go) => setTimeout(go, 1))]).then((it) => it ?? api.note('gave up'));",
        "try { await api.pay('a', 1); } catch { api.note('caught'); }",
        "api.pay('a', 1);\nreturn 1;",
    ] {
        let world = World::new();
        let (id, waiting) = paused(run(&world.runner(), code).await);
        assert_eq!((waiting.len(), world.writes().len()), (1, 0));
        value(world.approve(&id).await);
        assert_eq!(world.writes(), ["a 1"]);
    }
}

#[tokio::test]
async fn an_approver_is_asked_in_place_and_needs_no_journal() {
    let code =
        "for (const to of 'abc') await api.pay(to, await api.balance(0));\napi.note('done');";
    for (decisions, writes) in [
        ([Decision::Approve, Decision::Deny], 1),
        ([Decision::ApproveMethods, Decision::Approve], 4),
    ] {
        let (world, left) = (World::new(), Arc::new(Mutex::new(decisions.into_iter())));
        let runner = Runner::new(world.live())
            .on_approval("Ada", move |_| std::future::ready(left.lock().unwrap().next().unwrap()));
        let done = run(&runner, code).await.map(drop).map_err(|it| (it.kind(), it.wrote()));
        assert_eq!(
            (done.err(), world.writes().len()),
            ((writes == 1).then_some((ErrorKind::Denied, true)), writes)
        );
        assert!(world.books.lock().unwrap().reads <= 3);
    }
}

#[tokio::test]
async fn rules_allow_ask_and_deny() {
    let world = World::new();
    let live = world.live().rule("*", Rule::Allow).rule("bal*", Rule::Ask).rule("note", Rule::Deny);
    let runner = world.runner().with_live(live);
    value(run(&runner, "api.pay('a', 1)").await);
    paused(run(&runner.clone().allow_writes(), "api.balance(0)").await);
    failed(run(&runner.allow_writes(), "api.note('a')").await, ErrorKind::Denied);
    assert_eq!(world.writes(), ["a 1"]);
}

#[tokio::test]
async fn a_plan_lets_through_exactly_its_writes_once_each() {
    let world = World::new();
    let code = "await api.pay(`${Date.now()} ${Math.random()}`, 1);\nfor (let n = await api.balance(0); n > 3; n--) await api.pay('b', 2);";
    let plan = run(&world.runner().dry_run(), code).await.unwrap();
    let calls = plan.planned().unwrap().expose();
    assert_eq!((calls.len(), world.writes().len()), (3, 0));
    world.books.lock().unwrap().balance = 6;
    std::thread::sleep(std::time::Duration::from_millis(3));
    let record = world.journal().run(plan.id().unwrap()).unwrap();
    assert_eq!(
        paused(world.runner().allow_writes().approve(&record, "Ada").await).1,
        [r#"api.pay("b", 2)"#]
    );
    assert_eq!(
        world.writes(),
        [format!("{} 1", calls[0].args[0].as_str().unwrap()), "b 2".into(), "b 2".into()]
    );
}

async fn with_table(world: &World, rows: usize, bank: Live) -> Runner {
    let path = world.folder.path().join("people.csv");
    std::fs::write(
        &path,
        (0..rows).fold("id,name\n".to_owned(), |text, id| {
            text + &format!("{id},person {}\n", id + rows)
        }),
    )
    .unwrap();
    world.runner().with_live(Data::new(path).open().await.unwrap().merge(bank).unwrap())
}

#[tokio::test]
async fn data_waits_before_it_goes_to_a_remote_source_that_is_not_trusted() {
    let (world, code) = (World::new(), "api.balance((await api.people())[0].id)");
    let guarded = with_table(&world, 3, world.live().remote()).await;
    value(
        run(&guarded, "[await api.balance(0), await api.balance(0), (await api.people()).length]")
            .await,
    );
    assert!(!world.path().exists());
    assert_eq!(paused(run(&guarded, code).await).1, ["api.balance(0)"]);
    assert_eq!(
        value(run(&with_table(&world, 3, world.live().remote().trusted()).await, code).await),
        5
    );
}

#[tokio::test]
async fn a_pause_in_the_middle_of_a_table_reads_on_unless_the_table_has_changed() {
    let world = World::new();
    let code = "let n = 0;\nfor await (const it of api.people()) if (n++ === 1) await api.pay(it.name, 1);\nreturn n;";
    for (rows_later, expected) in [(20_000, Ok(json!(20_000))), (20_001, Err(ErrorKind::Drift))] {
        let (id, _) = paused(run(&with_table(&world, 20_000, world.live()).await, code).await);
        let done = with_table(&world, rows_later, world.live())
            .await
            .approve(&world.journal().run(&id).unwrap(), "Ada")
            .await;
        assert_eq!(done.map(|it| it.into_value().expose()).map_err(|it| it.kind()), expected);
    }
}

#[tokio::test]
async fn a_summary_from_before_a_pause_is_replayed_and_a_later_one_is_fresh() {
    let world = World::new();
    let code = "const later = api.people();
        const [{ count }] = api.people().summarize({ count: true });
        await api.pay('a', count);
        return [count, later.summarize({ count: true })[0].count];";
    let (id, _) = paused(run(&with_table(&world, 30, world.live()).await, code).await);
    let runner = with_table(&world, 40, world.live()).await;
    assert_eq!(
        value(runner.approve(&world.journal().run(&id).unwrap(), "Ada").await),
        json!([30, 40])
    );
    assert_eq!(world.writes(), ["a 30"]);
}

#[tokio::test]
async fn a_run_is_carried_on_only_as_it_began() {
    let world = World::new();
    let with_fee =
        |fee: u32| world.runner().sandbox(standin::Sandbox::new().global("fee", &fee).unwrap());
    let (id, _) = paused(run(&with_fee(1), "api.pay('a', fee)").await);
    let record = world.journal().run(&id).unwrap();
    failed(
        with_fee(1)
            .with_live(world.live().identity("another tenant"))
            .approve(&record, "Ada")
            .await,
        ErrorKind::Config,
    );
    failed(with_fee(99).approve(&record, "Ada").await, ErrorKind::Drift);
    assert!(world.writes().is_empty() && world.journal().owned_by("Bo").run(&id).is_err());
    value(with_fee(1).approve(&record, "Ada").await);
    assert_eq!(world.writes(), ["a 1"]);
}
