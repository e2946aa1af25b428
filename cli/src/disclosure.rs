//! Shows the user what leaves the machine: on a terminal before a new shape is sent, and in a file.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use console::style;
use standin::model::{AnyModel, Message, Model, Protocol, Reply, Request};
use standin::{Error, ErrorKind, Result};

use crate::output::{ask, is_interactive, note, printable};
use crate::progress::Progress;
use crate::sources::{Api, Table};

/// The file that requests are written to.
pub type Record = Option<Arc<(PathBuf, File)>>;

/// A model whose requests are shown first.
pub struct Disclosed {
    model: AnyModel,
    /// The file whose presence says that the user has agreed to this shape, while they have not.
    consent: Mutex<Option<PathBuf>>,
    /// What is sent, in a sentence.
    summary: String,
    record: Record,
    progress: Progress,
}

pub fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Config, format!("cannot write {}: {error}", path.display()))
}

/// `a, b and c`
fn listed(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn summary(api: &Api, model: &AnyModel) -> String {
    let spec = api.seen();
    let tables: Vec<Table> = spec.methods().filter_map(|method| Table::of(method, &spec)).collect();
    let columns: usize = tables.iter().map(|table| table.columns.len()).sum();
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let mut sent = vec!["Your question".to_owned()];
    sent.extend((columns > 0).then(|| format!("{columns} column name{}", plural(columns))));
    let others = spec.methods().len() - tables.len();
    sent.extend((others > 0).then(|| format!("the types of {others} method{}", plural(others))));
    sent.extend(api.extras.iter().map(|extra| format!("your {extra}")));
    let verb = if sent.len() == 1 { "goes" } else { "go" };
    let host = model.host().unwrap_or_else(|| model.name());
    let values = match api.shared.as_slice() {
        [] => "no values".into(),
        shared => format!("so do {}", listed(shared)),
    };
    format!("{} {verb} to {host}; {values}.", listed(&sent))
}

fn show_whole(request: &Request) {
    for message in &request.messages {
        let text = match message {
            Message::System(text) | Message::User(text) => text,
            Message::Assistant(reply) => &reply.text,
            _ => continue,
        };
        note(&format!("{}\n", style(printable(text)).for_stderr().dim()));
    }
    note("After that, the model is sent what its own scripts give on made-up data.");
}

impl Disclosed {
    pub fn new(model: AnyModel, api: &Api, record: Record, progress: &Progress) -> Self {
        // Should the hash change between releases, the user is only asked once more.
        let mut shape = DefaultHasher::new();
        let summary = summary(api, &model);
        (api.seen().typescript(), &api.guides, &api.skills, &summary).hash(&mut shape);
        let consent =
            crate::environment::home().join("shapes").join(format!("{:016x}", shape.finish()));
        let consent = (model.is_remote()
            && is_interactive()
            && !progress.is_unattended()
            && !consent.exists())
        .then_some(consent);
        Self { model, consent: Mutex::new(consent), summary, record, progress: progress.share() }
    }

    fn ask_once(&self, request: &Request) -> Result<()> {
        let mut consent = self.consent.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(mark) = consent.as_ref() else { return Ok(()) };
        let agreed = self.progress.aside(|| {
            note(&printable(&self.summary));
            loop {
                match ask("Send it? s shows the full text. [Y/n]").as_deref() {
                    Some("" | "y" | "yes") => break true,
                    Some("s" | "show") => show_whole(request),
                    _ => break false,
                }
            }
        });
        if !agreed {
            return Err(Error::new(
                ErrorKind::Config,
                "nothing was sent; --model local keeps even the shape on this machine",
            ));
        }
        _ = mark.parent().map(std::fs::create_dir_all);
        _ = File::create(mark);
        *consent = None;
        Ok(())
    }
}

impl Model for Disclosed {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        self.ask_once(request)?;
        let Some((path, file)) = self.record.as_deref() else {
            return self.model.reply(request).await;
        };
        let keep =
            |body: &str| writeln!(&*file, "{body}").map_err(|error| unwritable(path, &error));
        let first = self.body(request);
        keep(&first)?;
        let reply = self.model.reply(request).await;
        // A server that asked for another format was sent the request again in that.
        let second = self.body(request);
        if second != first {
            keep(&second)?;
        }
        reply
    }

    fn body(&self, request: &Request) -> String {
        self.model.body(request)
    }

    fn protocol(&self) -> Protocol {
        self.model.protocol()
    }

    fn follows_constraints(&self) -> bool {
        self.model.follows_constraints()
    }

    fn name(&self) -> String {
        self.model.name()
    }

    fn is_remote(&self) -> bool {
        self.model.is_remote()
    }

    fn host(&self) -> Option<String> {
        self.model.host()
    }
}
