//! One line on standard error that says what is being waited for. Only a terminal shows it.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use standin::source::Loading;
use standin::{AuthorEvent, RunEvent};

use crate::output::printable;

const UNATTENDED: &str = "unattended";

/// The flag says whether dropping it takes the line away.
pub struct Progress(ProgressBar, bool);

fn show(bar: &ProgressBar, template: &str, message: String) {
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style.progress_chars("=> "));
    }
    bar.set_message(message);
}

fn spin(bar: &ProgressBar, message: String) {
    show(bar, "{spinner} {wide_msg} {elapsed}", message);
}

impl Progress {
    pub fn start(message: &str) -> Self {
        let progress = Self::quiet();
        progress.say(message);
        progress
    }

    /// Shows nothing until there is something to say.
    pub fn quiet() -> Self {
        Self(ProgressBar::new_spinner(), true)
    }

    pub fn say(&self, message: &str) {
        if !self.0.is_hidden() {
            self.0.reset();
            spin(&self.0, message.into());
            self.0.enable_steady_tick(Duration::from_millis(120));
        }
    }

    /// Takes the line away until there is something to say again.
    pub fn rest(&self) {
        self.0.finish_and_clear();
    }

    pub fn of_runner(&self) -> impl Fn(&RunEvent) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |event| match event {
            RunEvent::Started => spin(&bar, "running on the real data".into()),
            RunEvent::Calling { method, .. } if !bar.is_hidden() => {
                bar.set_message(format!("running: api.{method}"))
            }
            _ => {}
        }
    }

    /// For a server, which has no person to show it to or to ask.
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden().with_prefix(UNATTENDED), false)
    }

    pub fn is_unattended(&self) -> bool {
        self.0.prefix() == UNATTENDED
    }

    pub fn share(&self) -> Self {
        Self(self.0.clone(), false)
    }

    /// Takes the line away while `talk` has the terminal.
    pub fn aside<T>(&self, talk: impl FnOnce() -> T) -> T {
        self.0.suspend(talk)
    }

    pub fn of_data(&self) -> impl Fn(Loading<'_>) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |Loading { path, done, total, .. }| {
            if !bar.is_finished() {
                let name = printable(&path.file_name().unwrap_or_default().to_string_lossy());
                show(&bar, "{msg} [{bar:30}] {bytes}/{total_bytes}", format!("reading {name}"));
                bar.set_length(total);
                bar.set_position(done);
            }
        }
    }

    pub fn of_author(&self) -> impl Fn(&AuthorEvent) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |event| match event {
            AuthorEvent::Asking { turn, .. } => {
                spin(&bar, format!("waiting for the model (turn {turn})"))
            }
            AuthorEvent::Examined { step, problem: Some(problem), .. } => {
                let line = format!("{}: {}", step.name(), printable(problem));
                bar.println(console::style(line).for_stderr().dim().to_string());
            }
            _ => {}
        }
    }

    #[cfg(feature = "local")]
    pub fn of_local(&self) -> impl Fn(standin::model::LocalProgress) + Send + Sync + use<> {
        use standin::model::LocalProgress::{
            Downloading, Loading, Quantising, Reading, Waiting, Writing,
        };

        let bar = self.0.clone();
        let announced = std::sync::Once::new();
        move |progress| {
            let measure = |tail: &str, message: String, done, total| {
                show(&bar, &format!("{{msg}} [{{bar:30}}] {tail}"), message);
                bar.set_length(total);
                bar.set_position(done);
            };
            match progress {
                Downloading { file, done, total, .. } => {
                    if bar.is_hidden() {
                        announced.call_once(|| crate::output::note("downloading the model, once"));
                    }
                    measure(
                        "{bytes}/{total_bytes}",
                        format!("downloading {}", printable(&file)),
                        done,
                        total,
                    );
                }
                Quantising { done, total, .. } => {
                    measure("{percent}%", "compressing the model, once".into(), done, total)
                }
                Reading { done, total, .. } => {
                    measure("{percent}%", "the model is reading".into(), done, total)
                }
                Writing { tokens, .. } => {
                    spin(&bar, format!("the model is writing ({tokens} tokens)"))
                }
                Loading => spin(&bar, "loading the model".into()),
                Waiting => spin(&bar, "waiting for another process to prepare the model".into()),
                _ => {}
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.1 {
            self.0.finish_and_clear();
        }
    }
}
