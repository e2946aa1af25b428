//! Copies the functions that a script calls to its end, so that it needs nothing but itself.

/// The functions of a file, which blank lines set apart, each with its name.
pub(super) fn functions(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    file.split("\n\n").filter_map(|block| {
        let (name, _) = block.strip_prefix("function ")?.split_once(['<', '('])?;
        Some((name, block.trim_end()))
    })
}

fn calls(code: &str, name: &str) -> bool {
    code.match_indices(&format!("{name}(")).any(|(at, _)| {
        let before = code[..at].trim_end_matches("...");
        !before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '$'))
    })
}

pub(super) fn appended(code: &str, file: &'static str) -> String {
    let declared = |name| {
        ["function", "const", "let"].iter().any(|it| {
            code.contains(&format!("{it} {name}(")) || code.contains(&format!("{it} {name} "))
        })
    };
    let mut unused: Vec<_> = functions(file).filter(|(name, _)| !declared(*name)).collect();
    let mut whole = code.trim_end().to_owned();
    while let Some(index) = unused.iter().position(|(name, _)| calls(&whole, name)) {
        whole = format!("{whole}\n\n{}", unused.remove(index).1);
    }
    whole
}
