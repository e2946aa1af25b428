//! The `envFile` of a servers file.

use std::path::Path;

/// As editors read them: nothing is filled in, so a password keeps its `$`, and a value may have spaces.
pub(super) fn variables_in(file: &Path) -> Result<Vec<(String, String)>, String> {
    let text = crate::text::read(file).map_err(|error| error.to_string())?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut rest = text.trim_start();
    let mut variables = Vec::new();
    while !rest.is_empty() {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if line.starts_with('#') {
            rest = after.trim_start();
            continue;
        }
        let wrong =
            || format!("a line of {} is not NAME=value, or lacks a closing quote", file.display());
        let (name, value) = line.split_once('=').ok_or_else(wrong)?;
        let (value, after) = match value.trim_start().chars().next() {
            // In quotes it may go on for several lines.
            Some(quote @ ('"' | '\'')) => {
                let (_, inside) = rest[name.len()..].split_once(quote).ok_or_else(wrong)?;
                let is_end = |at: &usize| quote == '\'' || !inside[..*at].ends_with('\\');
                let end =
                    inside.match_indices(quote).map(|(at, _)| at).find(is_end).ok_or_else(wrong)?;
                let mut value = inside[..end].to_owned();
                if quote == '"' {
                    value = value.replace("\\n", "\n").replace("\\\"", "\"");
                }
                (value, inside[end..].split_once('\n').map_or("", |(_, after)| after))
            }
            _ => (value.split(" #").next().unwrap_or(value).trim().to_owned(), after),
        };
        variables.push((name.trim_start_matches("export ").trim().to_owned(), value));
        rest = after.trim_start();
    }
    Ok(variables)
}

#[test]
fn variables_are_read_as_they_are_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text: &str| {
        std::fs::write(&file, text).unwrap();
        variables_in(file.path())
            .map(|all| all.iter().map(|(name, it)| format!("{name}:{it}")).collect::<Vec<_>>())
    };
    let text = "# a note\r\nexport A=zz1$cd9 # why\r\n\r\nB = Ada Lovelace\r\nC='x\r\n#y\\n' # z\r\nD=\"a\\n\\\"b\"\r\nE=";
    assert_eq!(
        read(text).unwrap(),
        ["A:zz1$cd9", "B:Ada Lovelace", "C:x\n#y\\n", "D:a\n\"b", "E:"]
    );
    let pieces = ["A", "=", "\"", "'", "\\", "\n", " ", "#", "é"];
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let text: String = (0..12).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        assert!(read(&text).unwrap_or_default().len() <= text.matches('=').count());
    }
}
