//! The command that carries on a run which this command has left waiting.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

use crate::args::Arguments;

/// They say how this command runs, and not what it runs against.
const NOT_REPEATED: [&str; 6] = ["dry_run", "yes", "revision", "json", "means", "glossary"];

/// Stands for a secret in a printed command.
pub const HIDDEN: &str = "***";

/// A write that is sent with such a credential could end its run for good.
pub fn expect_nothing_hidden() -> standin::Result<()> {
    if std::env::args_os().any(|word| word.to_string_lossy().contains(HIDDEN)) {
        return Err(crate::config("a flag still has *** in place of its value; fill that in"));
    }
    Ok(())
}

/// `standin approve …` with this command's sources and limits, ready for a shell.
pub fn approve(id: &str, revision: usize) -> String {
    approve_after(std::env::args_os().collect(), id, revision)
}

fn approve_after(given: Vec<OsString>, id: &str, revision: usize) -> String {
    let program =
        given.first().and_then(|it| Path::new(it).file_name()).map(|it| it.to_string_lossy());
    let mut words = vec![quoted(program.as_deref().unwrap_or("standin"))];
    words.push(format!("approve {id} --revision {revision}"));
    let mut command = Arguments::command();
    command.build();
    let matches = command.clone().try_get_matches_from(&given).ok();
    let own = matches.as_ref().and_then(|it| it.subcommand());
    let (Some((_, own)), Some(approve)) = (own, command.find_subcommand("approve")) else {
        return words.join(" ");
    };
    // The order of sources decides the names of methods that clash.
    let mut flags: Vec<(usize, String)> = Vec::new();
    for argument in approve.get_arguments() {
        let name = argument.get_id().as_str();
        let is_given = own.ids().any(|it| it == name)
            && own.value_source(name) == Some(clap::parser::ValueSource::CommandLine);
        let Some(long) = argument.get_long().filter(|_| is_given && !NOT_REPEATED.contains(&name))
        else {
            continue;
        };
        let values = own.get_raw(name).into_iter().flatten();
        for (index, value) in own.indices_of(name).into_iter().flatten().zip(values) {
            let value = quoted(&without_secrets(long, &value.to_string_lossy()));
            flags.push((
                index,
                match argument.get_action().takes_values() {
                    true if value.starts_with('-') => format!("--{long}={value}"),
                    true => format!("--{long} {value}"),
                    false => format!("--{long}"),
                },
            ));
        }
    }
    flags.sort();
    words.extend(flags.into_iter().map(|(_, flag)| flag));
    words.join(" ")
}

/// Standard error often ends up in a log. `${NAME}` holds no secret, and stays.
fn without_secrets(flag: &str, value: &str) -> String {
    if flag == "header" && !value.contains("${") {
        return format!("{}: ***", value.split(':').next().unwrap_or_default());
    }
    let mut words = Vec::new();
    let mut follows_secret_flag = false;
    for word in value.split(' ') {
        words.push(if follows_secret_flag { "***".into() } else { without_credentials(word) });
        follows_secret_flag = word.starts_with('-') && !word.contains('=') && names_a_secret(word);
    }
    words.join(" ")
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    ["auth", "key", "token", "secret", "password", "sig"].iter().any(|it| name.contains(it))
}

/// A URL's password, and the value of each `name=value` whose name sounds like a secret's.
fn without_credentials(word: &str) -> String {
    let mut word = word.to_owned();
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some(at) = rest.split(['/', '?']).next().and_then(|authority| authority.rfind('@'))
        && let (user, host) = (&rest[..at], &rest[at + 1..])
        && !user.contains("${")
    {
        let name = user.split_once(':').map(|(name, _)| format!("{name}:")).unwrap_or_default();
        word = format!("{scheme}://{name}***@{host}");
    }
    let hide = |part: &str| match part.split_once('=') {
        Some((name, value)) if names_a_secret(name) && !value.contains("${") => {
            format!("{name}=***{}", if part.ends_with('&') { "&" } else { "" })
        }
        _ => part.into(),
    };
    word.split_inclusive(['?', '&']).map(hide).collect()
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,+@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[test]
fn the_approve_command_has_the_sources_and_limits_and_no_secret() {
    let after = |words: &[&str]| approve_after(words.iter().map(Into::into).collect(), "ID", 4);
    assert_eq!(
        after(&[
            "/bin/standin",
            "ask",
            "Pay",
            "--data",
            "my b.csv",
            "--dry-run",
            "--model",
            "m",
            "--timeout=5",
            "--data",
            "a's.csv",
            "--read-only"
        ]),
        r"standin approve ID --revision 4 --data 'my b.csv' --timeout 5 --data 'a'\''s.csv' --read-only"
    );
    let secrets = [
        "standin",
        "run",
        "a.ts",
        "--data",
        "postgres://u:hunter2@db/x?password=hunter2&a=b",
        "--header",
        "X: hunter2",
        "--mcp",
        "server --api-key hunter2 TOKEN=hunter2",
    ];
    let shown = after(&secrets);
    assert!(!shown.contains("hunter2") && shown.contains("u:***@db/x?password=***&a=b"), "{shown}");
}
