use standin::{Decision, Glossary, Meant, RunStatus, Runner};

use super::accounts;
use crate::writes::{World, paused, run};

const PAY: &str = "for (const it of (await api.accounts()).filter((it) => !means(it.status, 'active') && it.status)) await api.pay(it.status!, it.seats);";

fn runner(world: &World, accounts: &standin::Live) -> Runner {
    Runner::new(world.live().merge(accounts.clone()).unwrap()).journal(world.journal())
}

#[tokio::test]
async fn a_write_waits_for_a_term_that_matched_nothing_though_writes_are_allowed() {
    let (world, (live, _folder)) = (World::new(), accounts().await);
    let allowed =
        runner(&world, &live).allow_writes().on_approval("all", async |_| Decision::ApproveMethods);
    let error = run(&allowed, PAY).await.unwrap_err();
    assert_eq!(error.unmatched().expose()[0].term, "active");
    let (id, _) = paused(Err(error));
    assert_eq!(world.writes().len(), 0);

    allowed.approve(&world.journal().run(&id).unwrap(), "Ada").await.unwrap();
    assert_eq!(world.writes().len(), 5);
}

#[tokio::test]
async fn an_answer_replaces_the_run_that_waited() {
    let (world, (live, _folder)) = (World::new(), accounts().await);
    let asking = runner(&world, &live)
        .allow_writes()
        .on_unmatched(async |_| Meant::Values(vec!["A".into()]));
    run(&asking, PAY).await.unwrap();
    assert_eq!(world.writes(), ["I 3", "P 5"]);
    assert!(world.journal().runs().unwrap().iter().all(|it| it.status != RunStatus::Paused));
}

#[tokio::test]
async fn replay_uses_the_meanings_that_the_run_began_with() {
    let (world, (live, _folder)) = (World::new(), accounts().await);
    let first = runner(&world, &live).glossary(Glossary::new().means("active", ["A"]));
    let (id, waiting) = paused(run(&first, PAY).await);
    assert_eq!(waiting, [r#"api.pay("I", 3)"#]);

    let later =
        runner(&world, &live).glossary(Glossary::new().means("active", ["I", "P"])).allow_writes();
    later.approve(&world.journal().run(&id).unwrap(), "Ada").await.unwrap();
    assert_eq!(world.writes(), ["I 3", "P 5"]);
}
