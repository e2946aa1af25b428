//! When a reply is over before the model says so.

const FENCE: &str = "```";

/// A loop is a run of tokens said this often in a row, over at least [`LOOP_TOKENS`].
const LOOP_REPEATS: usize = 3;
const LOOP_TOKENS: usize = 48;

/// Where in `text` the fence that `prefill` opened has been closed.
pub(super) fn fence_end(prefill: &str, text: &str) -> Option<usize> {
    let mut fences = text.match_indices(FENCE).map(|(start, _)| start);
    let start = fences.find(|&start| {
        let mut before = prefill.chars().chain(text[..start].chars()).rev();
        // Small models also put the fence right after the last statement.
        matches!(before.find(|c| !matches!(c, ' ' | '\t')), Some('\n' | ';' | '}') | None)
    })?;
    Some(start + FENCE.len())
}

pub(super) fn is_looping(tokens: &[u32]) -> bool {
    (1..=tokens.len() / LOOP_REPEATS).any(|period| {
        let span = (period * LOOP_REPEATS).max(LOOP_TOKENS);
        tokens
            .len()
            .checked_sub(span)
            .is_some_and(|start| tokens[start..tokens.len() - period] == tokens[start + period..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept<'a>(prefill: &str, text: &'a str) -> Option<&'a str> {
        fence_end(prefill, text).map(|end| &text[..end])
    }

    #[test]
    fn a_reply_ends_right_after_its_closing_fence() {
        assert_eq!(kept("```ts\n", "return 1\n```\nThis"), Some("return 1\n```"));
        assert_eq!(kept("```ts\n", "return 'é';```."), Some("return 'é';```"));
        assert_eq!(kept("```ts\n", "  ```"), Some("  ```"));
    }

    #[test]
    fn backticks_in_code_close_nothing() {
        assert_eq!(kept("```ts\n", "return `a`;\n``"), None);
        assert_eq!(kept("```ts\n", "return '```';"), None);
        assert_eq!(kept("```ts\nreturn '", "```';"), None);
    }

    #[test]
    fn a_run_said_three_times_is_a_loop() {
        let said = |period: u32, length| (0..length).map(|i| i % period).collect::<Vec<_>>();
        assert!(is_looping(&[vec![90, 91], said(20, 60)].concat()));
        assert!(is_looping(&said(1, 48)));
        assert!(!is_looping(&said(20, 59)));
        assert!(!is_looping(&said(2, 20)));
        assert!(!is_looping(&[]));
    }
}
