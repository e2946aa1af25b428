//! Errors are told apart by type, and carry their remedy as data.

use standin::model::Scripted;
use standin::{Author, ErrorKind, Reason, Remedy, Runner, Setting};

use crate::fixture::generated;
use crate::writes::{World, paused, run};

#[tokio::test]
async fn not_found_conflict_and_forbidden_are_config_errors_with_a_reason() {
    let world = World::new();
    let (id, _) =
        paused(run(&world.runner(), "await api.pay('a', 1);\nawait api.pay('b', 1);").await);
    let seen = world.journal().run(&id).unwrap();
    let elsewhere = world.runner().with_live(world.live().identity("another bank"));
    paused(world.runner().approve(&seen, "Ada").await);
    for (error, reason) in [
        (world.journal().run("nope").unwrap_err(), Some(Reason::NotFound)),
        (world.runner().approve(&seen, "Ada").await.unwrap_err(), Some(Reason::Conflict)),
        (elsewhere.resume(&id).await.unwrap_err(), Some(Reason::Forbidden)),
        (Runner::new(world.live()).resume(&id).await.unwrap_err(), None),
    ] {
        assert_eq!((error.kind(), error.reason()), (ErrorKind::Config, reason), "{error}");
        assert!(
            !error.to_string().contains("`standin") && !error.to_string().contains(" --"),
            "{error}"
        );
    }
    assert_eq!(world.writes(), ["a 1"]);
}

#[tokio::test]
async fn the_library_words_a_remedy_with_its_own_items() {
    let author = Author::new(Scripted::commits("api.nope()"), generated()).max_turns(1);
    let error = author.write("Count").await.unwrap_err();
    assert_eq!(error.remedy(), Some(&Remedy::Raise(Setting::MaxTurns)));
    assert_eq!(
        error.message().expose(),
        format!("{}; to allow more, raise Author::max_turns", error.problem().expose())
    );
    assert!(!error.problem().expose().contains("max"));
}
