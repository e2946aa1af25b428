//! Settings from the environment and `.env`.

use std::path::{Path, PathBuf};

/// Adds the variables of `./.env` that are not set already. Call it before any thread starts.
pub fn load_dot_env() {
    let path = Path::new(".env");
    if !path.is_file() {
        return;
    }
    let text = match standin::text::read(path) {
        Ok(text) => text.replace("\r\n", "\n"),
        Err(error) => return crate::output::warn(&error.to_string()),
    };
    for entry in dotenvy::from_read_iter(text.as_bytes()) {
        match entry {
            Ok((name, value)) if std::env::var_os(&name).is_none() && !value.contains('\0') => {
                // SAFETY: the process has one thread.
                unsafe { std::env::set_var(name, value) };
            }
            Ok(_) => {}
            // The parser's own message would quote the line, which may hold a key.
            Err(_) => crate::output::warn(
                "a line of .env was skipped; write NAME=value, in quotes if it has spaces",
            ),
        }
    }
}

/// Where the command keeps what it remembers.
pub fn home() -> PathBuf {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let state =
        || variable("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    variable("STANDIN_HOME").unwrap_or_else(|| state().unwrap_or_default().join("standin"))
}

/// One that is set to something.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}
