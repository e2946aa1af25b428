//! The files in which libpq's users keep passwords, services and certificates.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::{Error, Result, text};

/// A file's usual place: `on_unix` in the home folder, or `on_windows` in `%APPDATA%\postgresql`.
pub(super) fn usual(on_unix: &str, on_windows: &str) -> Option<PathBuf> {
    match cfg!(windows) {
        true => Some(Path::new(&std::env::var_os("APPDATA")?).join("postgresql").join(on_windows)),
        false => Some(std::env::home_dir()?.join(on_unix)),
    }
}

/// Whether others than its owner can get at a file. If `group_may_read`, root's group does not count.
pub(super) fn is_shared(path: &Path, group_may_read: bool) -> bool {
    #[cfg(unix)]
    if let Ok(about) = path.metadata() {
        use std::os::unix::fs::MetadataExt;
        return about.mode() & if group_may_read && about.uid() == 0 { 0o037 } else { 0o077 } != 0;
    }
    _ = (path, group_may_read);
    false
}

/// That of the first line of `.pgpass` that fits. A file that is not private is not used.
pub(super) fn password(settings: &Settings, host: &str, port: &str) -> Option<String> {
    let path = settings.get("passfile").map(PathBuf::from).or(usual(".pgpass", "pgpass.conf"))?;
    let lines = text::read(&path).ok().filter(|_| !is_shared(&path, false))?;
    let own_name = || std::env::var("USER").or(std::env::var("USERNAME")).unwrap_or_default();
    let user = settings.get("user").map_or_else(own_name, str::to_owned);
    let wanted = [host, port, settings.get("dbname").unwrap_or(&user), &user];
    lines.lines().filter(|line| !line.starts_with('#')).map(fields).find_map(|fields| {
        let fits =
            wanted.iter().zip(&fields).all(|(wanted, field)| field == "*" || field == wanted);
        fields.get(4).filter(|_| fits).cloned()
    })
}

/// The parts of a line between its colons. A backslash escapes the next character.
fn fields(line: &str) -> Vec<String> {
    let mut fields = vec![String::new()];
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        let last = fields.len() - 1;
        match character {
            ':' => fields.push(String::new()),
            '\\' => fields[last].push(characters.next().unwrap_or('\\')),
            _ => fields[last].push(character),
        }
    }
    fields
}

/// The settings under `[name]` in the user's service file, or else in the system's.
pub(super) fn service(name: &str) -> Result<Vec<(String, String)>> {
    let own = std::env::var_os("PGSERVICEFILE")
        .map(PathBuf::from)
        .or(usual(".pg_service.conf", ".pg_service.conf"));
    let folder = std::env::var_os("PGSYSCONFDIR").unwrap_or("/etc/postgresql-common".into());
    for path in
        own.into_iter().chain([Path::new(&folder).join("pg_service.conf")]).filter(|it| it.exists())
    {
        let text = text::read(&path)?;
        let mut lines = text.lines().map(str::trim).filter(|it| !it.starts_with('#'));
        if lines.any(|line| line == format!("[{name}]")) {
            let pairs =
                lines.take_while(|it| !it.starts_with('[')).filter_map(|it| it.split_once('='));
            return Ok(pairs
                .map(|(key, value)| (key.trim().into(), value.trim().into()))
                .collect());
        }
    }
    Err(Error::config(format!(
        "the Postgres service {name:?} is in no service file, such as ~/.pg_service.conf"
    )))
}
