//! The command with a person at a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Output, Stdio};
use std::ptr::{null, null_mut};

use serde_json::json;

use crate::harness::{ACCOUNTS, Folder, SALES};
use crate::server::{Server, completion, tool_call};
use crate::writes::with_bank;

/// In place of an answer, for a text that must only be shown.
const WAIT: &str = "\0";

/// Runs the command, and types each answer once its prompt has appeared.
fn converse(folder: &Folder, arguments: &[&str], dialogue: &[(&str, &str)]) -> Output {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: both descriptors are new, and each gets one owner.
    let (mut ours, theirs) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    let mut command = folder.command(arguments);
    command
        .env("TERM", "xterm")
        .stdin(theirs.try_clone().unwrap())
        .stderr(theirs)
        .stdout(Stdio::piped());
    // SAFETY: both calls are safe after a fork. They make this terminal its own, in place of the test's.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            libc::ioctl(0, libc::TIOCSCTTY, 0);
            Ok(())
        });
    }
    let child = command.spawn().unwrap();
    drop(command);
    for (prompt, answer) in dialogue {
        let mut shown = Vec::new();
        while !shown.ends_with(prompt.as_bytes()) {
            let mut byte = [0];
            ours.read_exact(&mut byte)
                .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&shown)));
            shown.push(byte[0]);
        }
        if *answer != WAIT {
            write!(ours, "{answer}\r").unwrap();
        }
    }
    std::thread::spawn(move || ours.read_to_end(&mut Vec::new()));
    child.wait_with_output().unwrap()
}

#[test]
fn a_person_answers_the_models_question_or_stops() {
    let question = completion(json!({ "content": "Which region?" }));
    let server = Server::start(vec![question.clone(), question, tool_call("commit", "return 7;")]);
    let folder = Folder::new();
    folder.model(&server.url);
    let ask = ["ask", "How many?", "--data", SALES, "-o", "count.ts"];
    let stopped = converse(&folder, &ask, &[("[Y/n]", "y"), ("stops):", "")]);
    assert_eq!((stopped.status.code(), server.requests().len()), (Some(1), 1));

    assert_eq!(converse(&folder, &ask, &[("stops):", "The North")]).stdout, b"7\n");
    assert!(server.requests()[2].1.contains("Which region?\\nAnswer: The North"));
    assert!(folder.read("count.ts").contains("// request: Answer: The North"));
}

#[test]
fn a_bare_approve_shows_the_calls_and_asks() {
    let (folder, bank) = crate::writes::bank();
    let paused = folder.standin(&with_bank(&["run", "pay.ts", "--json"])).json();
    let approve = with_bank(&["approve", paused["run"].as_str().unwrap()]);
    let refused = converse(&folder, &approve, &[("Make 1 call(s)? [y/N]", "n")]);
    assert_eq!((refused.status.code(), bank.requests().len()), (Some(3), 0));
    converse(
        &folder,
        &approve,
        &[
            ("pay (POST /pay): 1 write", WAIT),
            ("[y/N]", "y"),
            ("[l]ater:", "s"),
            (r#"api.pay({"body":{"to":"b"}})"#, WAIT),
            ("[l]ater:", "l"),
        ],
    );
    assert_eq!(bank.requests().len(), 1);
}

#[test]
fn a_person_says_what_a_term_means_once() {
    let folder = Folder::new();
    folder.file("active.ts", crate::meaning::ACTIVE);
    let run = ["run", "active.ts", "--data", ACCOUNTS];
    let dialogue =
        [("mean 'active'? A (3), I (2), P (1), none", WAIT), ("skips:", "B"), ("skips:", "a, P")];
    assert_eq!(converse(&folder, &run, &dialogue).stdout, b"4\n");
    assert!(
        folder
            .read("standin.glossary.toml")
            .ends_with("standin_glossary = 1\n\n[means]\nactive = [\"A\", \"P\"]\n")
    );
    let again = folder.standin(&run);
    assert_eq!((&*again.out, &*again.err), ("4\n", ""));
}

#[test]
fn a_person_is_offered_to_hide_a_name_and_told_in_a_line_what_is_sent() {
    let code =
        "return (await api.accounts()).filter((it) => means(it.owner, 'Hidden_1_Text')).length;";
    let server = Server::start(vec![tool_call("commit", code)]);
    let folder = Folder::new();
    folder.model(&server.url);
    let host = server.url.trim_start_matches("http://");
    let summary = format!("Your question and 6 column names go to {host}; no values.");
    let dialogue = [
        ("\"ines garcia\" is a name in api.accounts. Keep it from the model? [Y/n]", "y"),
        ("\"Quill\" is a name in api.accounts. Keep it from the model? [Y/n]", "n"),
        (&*summary, WAIT),
        ("[Y/n]", "s"),
        ("Has Hidden_1_Text more than Quill?", WAIT),
        ("[Y/n]", "y"),
    ];
    let ask = ["ask", "Has ines garcia more than Quill?", "--data", ACCOUNTS];
    assert_eq!(converse(&folder, &ask, &dialogue).stdout, b"2\n");
    assert!(!server.requests()[0].1.contains("garcia"));
}
