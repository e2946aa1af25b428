//! The standard streams, and the person at them.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use console::style;
use standin::ApiCall;

/// Text with the control characters that could steer a terminal made visible.
pub fn printable(text: &str) -> String {
    let is_harmless = |c: char| {
        // Marks of direction can make one text read as another.
        (!c.is_control() || matches!(c, '\n' | '\t'))
            && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.replace("\r\n", "\n");
    text.split_inclusive(|c| !is_harmless(c))
        .map(|part| match part.chars().next_back().filter(|&last| !is_harmless(last)) {
            Some(last) => {
                format!("{}{}", &part[..part.len() - last.len_utf8()], last.escape_unicode())
            }
            None => part.to_owned(),
        })
        .collect()
}

pub fn note(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

pub fn warn(text: &str) {
    note(&format!("{}: {}", style("warning").for_stderr().yellow().bold(), printable(text)));
}

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// A person's answer in lower case, unless they press Ctrl-C or Ctrl-D.
pub fn ask(question: &str) -> Option<String> {
    Some(read_line(question)?.to_lowercase())
}

/// The same as it was typed.
pub fn read_line(question: &str) -> Option<String> {
    // A key that was pressed before the question was there is no answer to it.
    #[cfg(unix)]
    // SAFETY: it only drops the terminal's unread input.
    unsafe {
        libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH)
    };
    let settings = rustyline::Config::builder().behavior(rustyline::Behavior::PreferTerm).build();
    Some(
        rustyline::DefaultEditor::with_config(settings)
            .ok()?
            .readline(&format!("{question} "))
            .ok()?
            .trim()
            .to_owned(),
    )
}

/// `usual` is what Enter alone means.
pub fn confirm(question: &str, usual: bool) -> bool {
    let answer = ask(&format!("{question} [{}]", if usual { "Y/n" } else { "y/N" }));
    answer.is_some_and(|it| matches!(&*it, "y" | "yes") || it.is_empty() && usual)
}

/// A call, whole, over several lines if it is long.
pub fn show_call(call: &ApiCall) -> String {
    let spread = || {
        format!(
            "api.{}({})",
            call.method,
            call.args.iter().map(|it| format!("{it:#}")).collect::<Vec<_>>().join(", ")
        )
    };
    let line = call.text();
    printable(&if line.len() <= 100 { line } else { spread() })
}

/// Prints the result. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str, code: ExitCode) -> ExitCode {
    let mut stdout = std::io::stdout().lock();
    let text = text.strip_suffix('\n').unwrap_or(text);
    let written = match stdout.is_terminal() {
        true => writeln!(stdout, "{}", printable(text)),
        false => writeln!(stdout, "{text}"),
    };
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            note(&format!("error: cannot write the result: {error}"));
            ExitCode::from(2)
        }
        _ => code,
    }
}
