//! Errors in a client's words: its options and methods in place of flags and subcommands.

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde::Deserialize;
use standin::{Error, ErrorKind, Remedy, Setting};

use super::options::Options;

/// How the client's language spells a name of several words.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Naming {
    #[default]
    Snake,
    Camel,
}

impl Naming {
    pub fn option(self, flag: &str) -> String {
        match self {
            Self::Snake => format!("`{}`", flag.to_snake_case()),
            Self::Camel => format!("`{}`", flag.to_lower_camel_case()),
        }
    }

    /// The text with each `--flag` that is an option spelt as one.
    fn without_flags(self, text: &str) -> String {
        let flags = Options::flags();
        let mut parts = text.split("--");
        let mut worded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let end = part.find(|c: char| !c.is_ascii_lowercase() && c != '-');
            let (flag, rest) = part.split_at(end.unwrap_or(part.len()));
            if !flags.iter().any(|it| it == flag) {
                worded += &format!("--{part}");
            } else if let Some(rest) = rest.split_once('\'').filter(|_| worded.ends_with('\'')) {
                // The parser of flags writes `'--timeout <SECONDS>'`.
                worded.pop();
                worded += &(self.option(flag) + rest.1);
            } else {
                worded += &(self.option(flag) + rest);
            }
        }
        worded
    }

    fn remedy(self, remedy: &Remedy) -> String {
        match remedy {
            Remedy::Set(Setting::AllowWrites) => format!("use {}", self.option("allow-writes")),
            Remedy::Set(Setting::Trusted) => {
                "approve the call, or set `trusted` for its source in the `config` file".into()
            }
            Remedy::Set(Setting::Input) => "give it an `input`".into(),
            Remedy::Set(Setting::Call) => "say which with `call`".into(),
            Remedy::Set(Setting::Glossary) => {
                format!("use `means` or {}", self.option("on-unmatched"))
            }
            Remedy::RaiseAndResume { setting, run } => format!(
                "running it again would repeat its writes; {}, and carry it on with resume({run:?})",
                self.remedy(&Remedy::Raise(*setting))
            ),
            Remedy::ListRuns => "runs() lists them".into(),
            Remedy::ShowRun(id) => format!("record({id:?}) shows it"),
            Remedy::Decide(id) => format!("use approve() or deny({id:?})"),
            Remedy::Resume(id) => {
                format!("resume({id:?}) carries it on, and deny({id:?}) gives it up")
            }
            Remedy::Resolve(id) => {
                format!("then say so with resolve({id:?}, …), and carry it on with resume({id:?})")
            }
            Remedy::ReviseScript => "write() with `revise` has a model revise it".into(),
            Remedy::AcceptTypes => "write() with `revise` fits it to today's types".into(),
            Remedy::ShowTypes => "types() lists them".into(),
            Remedy::NameTable { name, table } => {
                format!("api.{table} fits the script, so give it the name {name:?} in `data`")
            }
            other => self.without_flags(&crate::output::remedy::words(other)),
        }
    }

    pub fn with_remedy(self, problem: &str, remedy: Option<&Remedy>) -> String {
        match remedy {
            Some(remedy) => format!("{problem}; {}", self.remedy(remedy)),
            None => problem.into(),
        }
    }

    /// It may quote real data.
    pub fn whole_message(self, error: &Error) -> String {
        let problem = error.problem().expose();
        match error.kind() {
            ErrorKind::Config | ErrorKind::Source => {
                self.with_remedy(&self.without_flags(problem), error.remedy())
            }
            _ => self.with_remedy(problem, error.remedy()),
        }
    }

    /// It can go into a log.
    pub fn safe_message(self, error: &Error) -> String {
        let line = error.place().map(|it| format!(" (line {})", it.line)).unwrap_or_default();
        if !error.is_private() {
            return self.whole_message(error) + &line;
        }
        // That remedy would name a table, and so is no use without the problem.
        let remedy = error.remedy().filter(|it| !matches!(it, Remedy::NameTable { .. }));
        let summary = self.with_remedy(&format!("{}{line}", error.kind().summary()), remedy);
        format!(
            "{summary}. The cause may quote real data, so read it with `error.details.expose()`"
        )
    }
}
