//! Remedies in the command's words: its flags and subcommands.

use standin::{Diagnostic, Error, Remedy, Setting};

pub fn message(error: &Error) -> String {
    with_remedy(error.problem().expose(), error.remedy())
}

/// The same diagnostic with its remedy as part of its message.
pub fn worded(found: &Diagnostic) -> Diagnostic {
    let mut worded = found.clone();
    worded.message = with_remedy(&found.message, worded.remedy.take().as_ref());
    worded
}

pub fn with_remedy(problem: &str, remedy: Option<&Remedy>) -> String {
    match remedy {
        Some(remedy) => format!("{problem}; {}", words(remedy)),
        None => problem.into(),
    }
}

pub fn words(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Raise(setting) => format!("to allow more, raise {}", flag(*setting)),
        Remedy::Set(Setting::Trusted) => {
            "set `trusted` for it in standin.toml, or use --yes".into()
        }
        Remedy::Set(Setting::Credentials) => {
            "use --header, or give its source `bearer`, `basic`, `api_key` or `oauth` in standin.toml; if a proxy adds them, set `anonymous = true` there".into()
        }
        Remedy::SignIn => "sign in with `standin login` and the same sources, or give a token with --header".into(),
        Remedy::Set(setting) => format!("use {}", flag(*setting)),
        Remedy::RaiseAndResume { setting, run } => format!(
            "running it again would repeat its writes, so carry it on with `standin resume {run}` and a higher {}",
            flag(*setting)
        ),
        Remedy::ListRuns => "`standin runs` lists them".into(),
        Remedy::ShowRun(id) => format!("`standin runs {id}` shows it"),
        Remedy::Decide(id) => format!("use `standin approve {id}` or `standin deny {id}`"),
        Remedy::Resume(id) => format!("`standin resume {id}` carries it on"),
        Remedy::Resolve(id) => {
            format!(
                "then say so with `standin resolve {id} --applied` or `--not-applied`, and --call N if there are several"
            )
        }
        Remedy::StartWorker(id) => {
            format!("start one with `standin worker`, and see `standin runs {id}`")
        }
        Remedy::ReviseScript => "`standin write --update FILE` has a model revise it".into(),
        Remedy::AcceptTypes => {
            "review the script, and then run `standin check FILE --accept`".into()
        }
        Remedy::ShowTypes => "`standin types` lists them".into(),
        Remedy::ListSchedules => "`standin schedule` lists them".into(),
        Remedy::NameTable { name, table } => {
            format!("api.{table} fits the script, so give its file that name: --data {name}=FILE")
        }
        other => other.to_string(),
    }
}

fn flag(setting: Setting) -> String {
    let flag = match setting {
        Setting::Time => "--timeout",
        Setting::Memory => "--memory",
        Setting::Stack => "--stack",
        Setting::ScriptSize => "--max-script",
        Setting::ScriptDepth => "--max-depth",
        Setting::Calls => "--max-calls",
        Setting::CallsInFlight => "--max-in-flight",
        Setting::LogSize => "--max-logs",
        Setting::ResultSize => "--max-result",
        Setting::MaxTurns => "--max-turns",
        Setting::ModelTimeout => "--model-timeout",
        Setting::MemoryBudget => "--memory-budget",
        Setting::Isolation => "--isolation process",
        Setting::AllowWrites => "--yes",
        Setting::Input => "--input",
        Setting::Call => "--call",
        Setting::Spec => "--spec",
        Setting::BaseUrl => "--base-url",
        Setting::Encoding => "--encoding",
        Setting::Delimiter => "--delimiter",
        Setting::HeaderRow => "--header-row",
        Setting::Glossary => "--means TERM=VALUE",
        other => return other.to_string(),
    };
    flag.into()
}

#[test]
fn every_setting_is_worded_as_a_flag_that_the_command_has() {
    use Setting::*;
    use clap::CommandFactory;

    let mut command = crate::args::Arguments::command();
    command.build();
    let flags: Vec<&str> = command
        .get_subcommands()
        .flat_map(|it| it.get_arguments())
        .filter_map(|it| it.get_long())
        .collect();
    let limits = [
        Time,
        Memory,
        Stack,
        ScriptSize,
        ScriptDepth,
        Calls,
        CallsInFlight,
        LogSize,
        ResultSize,
        MaxTurns,
    ];
    let others = [
        ModelTimeout,
        MemoryBudget,
        Isolation,
        AllowWrites,
        Input,
        Call,
        Spec,
        BaseUrl,
        Encoding,
        Delimiter,
        HeaderRow,
        Glossary,
    ];
    for setting in limits.into_iter().chain(others) {
        let words = flag(setting);
        assert!(flags.contains(&words[2..].split(' ').next().unwrap()), "{words}");
    }
}
