//! Worker processes. They need a program to be the worker, so the library's side is tested here too.

use std::path::PathBuf;
use std::time::Duration;

use standin::{ErrorKind, Isolation, Limits, Live, Runner, Sandbox, Script, Workers};

use crate::cases::{self, assert_none};
use crate::harness::{Folder, SALES};

const STANDIN: &str = env!("CARGO_BIN_EXE_standin");
const STUCK: &str =
    "await api.look(false);\nArray.prototype.reverse.call({ length: 2 ** 53 - 1 });";

#[standin::api]
trait Watch {
    /// The worker's id, its environment and its status. It can also be killed.
    #[read]
    async fn look(&self, kill: bool) -> (u32, String, String);
}

/// The file in which the worker's command has left its process id.
struct Watcher(PathBuf);

impl Watch for Watcher {
    async fn look(&self, kill: bool) -> (u32, String, String) {
        tokio::time::sleep(Duration::from_millis(1)).await;
        let id = std::fs::read_to_string(&self.0).unwrap().trim().to_owned();
        if kill {
            std::process::Command::new("sh").args(["-c", "kill -KILL $0", &id]).status().unwrap();
        }
        let read = |name| std::fs::read_to_string(format!("/proc/{id}/{name}")).unwrap_or_default();
        (id.parse().unwrap(), read("environ"), read("status"))
    }
}

struct Pool(Folder, Workers);

impl Pool {
    fn new() -> Self {
        let folder = Folder::new();
        let file = folder.0.path().join("id");
        let words = [
            "sh",
            "-c",
            "echo $$ > \"$0\"; unset PWD SHLVL _; exec \"$@\"",
            file.to_str().unwrap(),
            STANDIN,
        ];
        let workers = Workers::command(words);
        Self(folder, workers)
    }

    async fn run(&self, code: &str, seconds: u64) -> standin::Result<standin::Run> {
        let mut limits = Limits::default();
        (limits.time, limits.memory) = (Duration::from_secs(seconds), 32 << 20);
        let sandbox = Sandbox::new().limits(limits).isolation(Isolation::Process(self.1.clone()));
        Runner::new(Live::new(WatchApi, Watcher(self.0.0.path().join("id"))))
            .sandbox(sandbox)
            .run(&Script::new(code))
            .await
    }

    fn last_worker_lives(&self) -> bool {
        let id = std::fs::read_to_string(self.0.0.path().join("id")).unwrap();
        std::path::Path::new(&format!("/proc/{}", id.trim())).exists()
    }
}

#[tokio::test]
async fn every_case_gives_the_same_in_a_worker() {
    let (pool, mut failures) = (Pool::new(), Vec::new());
    for case in cases::SANDBOX.into_iter().flat_map(cases::read) {
        failures.extend(case.judge(
            pool.run(&case.code, if case.code.contains("Limits::time") { 1 } else { 60 }).await,
        ));
    }
    assert_none(&failures);
}

#[tokio::test]
async fn a_worker_is_kept_and_has_no_environment_and_a_filter_on_its_calls() {
    let pool = Pool::new();
    let look = async || pool.run("api.look(false)", 60).await.unwrap().into_value().expose();
    let (first, second) = (look().await, look().await);
    assert_eq!((&first[0], first[1].as_str()), (&second[0], Some("")));
    assert!(first[2].as_str().unwrap().contains("Seccomp:\t2"));
}

#[tokio::test]
async fn nothing_of_a_stuck_script_lives_past_its_deadline_or_its_future() {
    let pool = Pool::new();
    assert_eq!(pool.run(STUCK, 1).await.unwrap_err().kind(), ErrorKind::Limit);
    assert!(!pool.last_worker_lives());
    assert!(tokio::time::timeout(Duration::from_secs(2), pool.run(STUCK, 600)).await.is_err());
    assert!(!pool.last_worker_lives());
    assert_eq!(*pool.run("1", 60).await.unwrap().value().expose(), 1);
}

#[tokio::test]
async fn a_worker_that_dies_fails_one_run_and_keeps_its_logs() {
    let pool = Pool::new();
    let error =
        pool.run("console.log('so far');\nawait api.look(true);\nreturn 1;", 60).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.logs().expose()),
        (ErrorKind::Exception, &["so far".to_owned()][..])
    );
    assert_eq!(*pool.run("1", 60).await.unwrap().value().expose(), 1);
}

#[test]
fn the_command_is_its_own_worker_and_explains_one_that_does_not_start() {
    let folder = Folder::new();
    folder.file("a.ts", "(await api.sales()).length");
    let with = |verb, flags: &[&str]| {
        folder.standin(&[&[verb, "a.ts", "--data", SALES, "--json"], flags].concat())
    };
    assert_eq!(with("run", &["--isolation", "process"]).json()["value"], 40);
    for verb in ["check", "run"] {
        with(verb, &["--worker", "sh -c 'echo no image >&2'"])
            .assert_failed(2, "config", "no image");
        with(verb, &["--worker", "no-such-program"]).assert_failed(2, "config", "no-such-program");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_runs_in_a_container_that_cannot_see_the_data() {
    let folder = Folder::new();
    folder
        .file("a.ts", "(await api.sales()).length")
        .file("stuck.ts", STUCK.lines().nth(1).unwrap());
    let worker = format!(
        "bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 --ro-bind '{STANDIN}' /standin /standin"
    );
    let run = |file| {
        folder.standin(&[
            "run",
            file,
            "--data",
            SALES,
            "--json",
            "--timeout",
            "2",
            "--worker",
            &worker,
        ])
    };
    assert_eq!(run("a.ts").json()["value"], 40, "{:?}", run("a.ts"));
    run("stuck.ts").assert_failed(1, "limit", "--timeout");
}
