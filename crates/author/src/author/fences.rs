//! Finds the script among the fenced blocks of a reply.

use serde_json::Value;

const LANGUAGES: [&str; 4] = ["ts", "typescript", "js", "javascript"];

struct Block<'a> {
    ticks: usize,
    language: String,
    lines: Vec<&'a str>,
}

/// The last block of code that uses `api` (by that name), or else `input`, or else the last of any.
/// What follows a script is often its output, or one line to change.
pub(super) fn script(text: &str, api: &str) -> Option<String> {
    let code = |block: &Block| {
        let code = block.lines.join("\n");
        let is_code = match &*block.language {
            "" => does_something(&code),
            language => LANGUAGES.contains(&language) && !is_only_a_value(&code),
        };
        is_code.then_some(code)
    };
    let mut scripts: Vec<String> = blocks(text).iter().filter_map(code).collect();
    let last_with = |word| scripts.iter().rposition(|code| has_word(code, &[word]));
    match last_with(api).or_else(|| last_with("input")) {
        Some(index) => Some(scripts.swap_remove(index)),
        None => scripts.pop(),
    }
}

/// The text's end closes a block.
fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut is_open = false;
    for line in text.lines() {
        let Some(block) = blocks.last_mut().filter(|_| is_open) else {
            let opened = opening(line);
            is_open = opened.is_some();
            blocks.extend(opened);
            continue;
        };
        let mark = line.trim();
        if mark.len() >= block.ticks && mark.bytes().all(|byte| byte == b'`') {
            is_open = false;
        } else if let Some(last) = line.trim_end().strip_suffix("```").filter(|_| block.ticks == 3)
        {
            // Small models close the fence right after the last statement.
            block.lines.push(last);
            is_open = false;
        } else {
            block.lines.push(line);
        }
    }
    blocks
}

/// The block that a line opens. After other words, only one that is marked as a script counts.
fn opening(line: &str) -> Option<Block<'static>> {
    let (before, fence) = line.split_at(line.find("```")?);
    let label = fence.trim_start_matches('`');
    let language = label.split_whitespace().next().unwrap_or_default().to_lowercase();
    let ends_the_line = label.trim().len() == language.len();
    let opens = before.trim().is_empty() || ends_the_line && LANGUAGES.contains(&&*language);
    opens.then(|| Block { ticks: fence.len() - label.len(), language, lines: Vec::new() })
}

fn has_word(code: &str, words: &[&str]) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .any(|word| words.contains(&word))
}

/// Whether a text calls, returns or reads something.
fn does_something(code: &str) -> bool {
    let has_call =
        code.match_indices('(').any(|(at, _)| code[..at].ends_with(char::is_alphanumeric));
    (has_call || has_word(code, &["return", "input", "export"])) && !is_json(code)
}

/// Models fence an answer that they have made up, such as `120`. It would run, and pass for the real one.
fn is_only_a_value(code: &str) -> bool {
    let is_literal = code.trim_start().starts_with(['[', '{']) && !does_something(code);
    code.trim().is_empty() || is_literal || is_json(code)
}

fn is_json(code: &str) -> bool {
    serde_json::from_str::<Value>(code.trim().trim_end_matches(';')).is_ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_script_is_found_whatever_is_around_it_and_no_text_panics() {
        let around = [
            "Well.\n",
            "```json\n{}\n```\n",
            "```js\n[{ a: 1 }]\n```\n",
            "```\n12\n```\n",
            "```ts\nreturn r;\n```\n",
            "é `x`\n",
        ];
        let pieces = ["`", "```", "ts", "\n", "\r\n", "é", " ", "(", "api"];
        let code = "const all = await api.orders();\nreturn `${all.length}`";
        let mut rng = fastrand::Rng::with_seed(16);
        let mut some = |pieces: &[&str], most| -> String {
            (0..rng.usize(..most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
        };
        for opening in ["```ts\n", "```\n", "Sure: ```TypeScript\n"].repeat(100) {
            let start = format!("{}{opening}{code}", some(&around, 3));
            for end in [String::new(), format!("\n```\n{}", some(&around, 3)), "```".into()] {
                assert_eq!(
                    super::script(&format!("{start}{end}"), "api").as_deref(),
                    Some(code),
                    "{start}{end}"
                );
            }
            let text = some(&pieces, 12);
            assert!(super::script(&text, "api").is_none_or(|found| !found.trim().is_empty()));
        }
    }
}
