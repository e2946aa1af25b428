//! Text that matches a regular expression.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_LENGTH: usize = 4096;

/// `extra` is how many more times than needed a repetition may run.
pub(in crate::mock) fn matching(pattern: &str, extra: u32, rng: &mut Rng) -> Option<String> {
    let mut text = String::new();
    write(&regex_syntax::parse(pattern).ok()?, extra, rng, &mut text, &mut { 10 * MAX_LENGTH });
    Some(text)
}

fn write(node: &Hir, extra: u32, rng: &mut Rng, text: &mut String, steps: &mut usize) {
    *steps = steps.saturating_sub(1);
    if *steps == 0 || text.len() > MAX_LENGTH {
        return;
    }
    match node.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| {
                class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c))
            };
            let plain: Vec<char> =
                ('0'..='z').filter(char::is_ascii_alphanumeric).filter(holds).collect();
            text.extend(
                rng.choice(plain)
                    .or((' '..='~').find(holds))
                    .or(class.ranges().first().map(|range| range.start())),
            );
        }
        HirKind::Class(Class::Bytes(class)) => {
            text.extend(class.ranges().first().map(|range| char::from(range.start())))
        }
        HirKind::Repetition(repeat) => {
            let count = repeat.min.saturating_add(extra).min(repeat.max.unwrap_or(u32::MAX));
            for _ in 0..count.min(MAX_LENGTH as u32) {
                write(&repeat.sub, extra, rng, text, steps);
            }
        }
        HirKind::Capture(group) => write(&group.sub, extra, rng, text, steps),
        HirKind::Concat(parts) => {
            parts.iter().for_each(|part| write(part, extra, rng, text, steps))
        }
        HirKind::Alternation(choices) => {
            write(&choices[rng.usize(..choices.len())], extra, rng, text, steps)
        }
    }
}
