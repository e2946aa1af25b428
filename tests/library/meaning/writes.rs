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

#[tokio::test]
async fn no_other_match_and_no_lack_of_rows_lets_a_write_through() {
    let (world, (live, _folder)) = (World::new(), accounts().await);
    let allowed = runner(&world, &live).allow_writes();
    for test in [
        "rows.filter((it) => it.country.includes('United') && means(it.country, 'United'))",
        "rows.filter((it) => means(it.owner, 'Quill') || means(it.status, 'Quill'))",
        "await api.accounts({ where: { status: { means: 'active' }, seats: { gt: 99 } } })",
        "rows.filter((it) => means('staff', it.owner))",
    ] {
        let code =
            format!("const rows = await api.accounts();\nawait api.pay('a', ({test}).length);");
        let error = run(&allowed, &code).await.unwrap_err();
        assert!(!error.to_string().contains("Garc"), "{error}");
        paused(Err(error));
    }
    assert_eq!(world.writes().len(), 0);
}

#[tokio::test]
async fn a_run_is_not_approved_once_its_unmatched_term_has_a_meaning() {
    let (world, (live, _folder)) = (World::new(), accounts().await);
    let (held, _) = paused(run(&runner(&world, &live), PAY).await);
    let planned = run(&runner(&world, &live).dry_run(), PAY).await.unwrap();
    let later = runner(&world, &live).glossary(Glossary::new().means("active", ["A"]));
    for id in [&*held, planned.id().unwrap()] {
        let refusal = later.approve(&world.journal().run(id).unwrap(), "Ada").await.unwrap_err();
        assert!(refusal.to_string().contains("deny it, and run the script again"));
    }
    assert_eq!(world.writes().len(), 0);
}

#[tokio::test]
async fn a_person_is_asked_about_a_scripts_own_test_before_its_writes() {
    let (world, (live, _folder)) = (World::new(), accounts().await);
    let asking = runner(&world, &live)
        .on_approval("Ada", async |_| Decision::Approve)
        .on_unmatched(async |_| Meant::Values(vec!["A".into()]));
    run(&asking, &PAY.replace("!means(it.status, 'active')", "it.status !== 'active'"))
        .await
        .unwrap();
    assert_eq!(world.writes(), ["I 3", "P 5"]);
}
