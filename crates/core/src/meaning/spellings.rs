//! Warnings about a term that did match: values that it left out, and values that it took in.

use super::codes;
use super::fold::{fold, plain, words};
use super::report::{Why, listed, quoted};
use super::trial::Try;
use super::watch::{Met, Relation, Term};

/// Letters from which a doubled one is taken for a matter of spelling. `A` and `AA` are two ratings.
const LONG_WORD: usize = 6;

/// What turns a word into its opposite, and stands before it.
const NEGATIONS: [&str; 5] = ["not ", "non ", "non-", "not_", "no "];

const SEPARATORS: [char; 3] = [';', '|', ','];

/// What `CANCELED`, `Cancelled.` and `cancelled` share.
fn outline(text: &str) -> String {
    let mut letters: Vec<char> = fold(text).chars().collect();
    if letters.iter().any(|it| it.is_numeric()) {
        return letters.into_iter().collect();
    }
    letters.retain(|it| !matches!(it, '.' | ',' | '\''));
    if letters.len() >= LONG_WORD {
        letters.dedup();
    }
    letters.into_iter().collect()
}

fn sentence<'w>(own: Try<'_, 'w>, values: Vec<&'w Met>, what_became: &str) -> Option<String> {
    let stored = values.iter().take(10).flat_map(|met| own.trial.stored(met));
    let place = own.trial.column().map(|column| format!(" in {column}")).unwrap_or_default();
    let term = quoted(&own.term.text);
    (!values.is_empty()).then(|| {
        format!("the script's test for {term}{place} {what_became} {}", listed(stored, false))
    })
}

/// Whether a category is the term with more words after it, as `Closed - duplicate` is.
///
/// A word before it mostly makes another thing, such as `Creole English`.
fn qualifies_the_term<'w>(own: Try<'_, 'w>, met: &'w Met) -> bool {
    let Term { text, letters, .. } = own.term;
    if !own.is_asked || letters.len() <= 2 || !met.letters.starts_with(letters) {
        return false;
    }
    let stored = own.trial.stored(met);
    let (term, value) = (words(text), words(stored[0].0));
    // A title or a person's name stands once, and Guinea-Bissau is no kind of Guinea.
    let is_a_category = stored.iter().any(|(_, count)| *count > 1)
        || own.trial.sources.iter().any(|it| it.counts.len() as u64 * 2 <= it.rows());
    value.len() > term.len()
        && value.starts_with(&term)
        && is_a_category
        && codes::named_by(stored[0].0).is_empty()
}

/// `is_taken` says whether some other test of the script passes a value.
pub(super) fn left_out<'w>(own: Try<'_, 'w>, is_taken: impl Fn(&Met) -> bool) -> Option<String> {
    let relation = own.trial.test.relation;
    let meaning = &own.term.meaning;
    let wanted = outline(&own.term.text);
    let is_partial =
        matches!(relation, Relation::Contains | Relation::StartsWith | Relation::EndsWith);
    let term = plain(&own.term.text);
    let is_exact = matches!(relation, Relation::Equals | Relation::Means);
    // A cell such as `vip;beta` holds several values.
    let lists_it = |text: &str| {
        text.contains(SEPARATORS) && text.split(SEPARATORS).any(|item| fold(item) == meaning.folded)
    };
    let is_another_spelling = |met: &&'w Met| {
        met.hit.is_none()
            && !meaning.refuses(&met.text)
            && (meaning.why(&met.text).is_some()
                || outline(&met.text) == wanted
                || !is_partial && lists_it(&met.text)
                || is_exact && qualifies_the_term(own, met)
                || is_partial
                    && own.term.letters.len() > 2
                    && own.would_pass(&met.text)
                    && plain(&met.text).contains(&term))
    };
    if relation == Relation::Number || own.term.letters.is_empty() {
        return None;
    }
    let values = own.trial.met().filter(is_another_spelling).take(20).filter(|met| !is_taken(met));
    let warning = sentence(own, values.collect(), "left out what may be the same:")?;
    Some(warning + "; if it is, give the term that meaning in the glossary")
}

/// A search for `active` finds `inactive`, and one for `paid` finds `not paid`.
pub(super) fn taken_in(own: Try<'_, '_>) -> Option<String> {
    let is_a_search = matches!(
        own.trial.test.relation,
        Relation::Contains | Relation::EndsWith | Relation::Pattern
    );
    let term = plain(&own.term.text);
    let is_a_word = term.len() > 2 && term.starts_with(|it: char| it.is_ascii_alphabetic());
    if !is_a_search
        || !own.is_asked
        || !is_a_word
        || !own.term.stands_alone && own.trial.test.terms.len() > 1
    {
        return None;
    }
    let is_another_word = |met: &&Met| {
        let text = plain(own.trial.stored(met)[0].0);
        let mut befores = text.match_indices(&term).map(|(at, _)| &text[..at]).peekable();
        let changes_it = |before: &str| {
            let negates = |word: &&str| {
                before.strip_suffix(word).is_some_and(|rest| !rest.ends_with(char::is_alphabetic))
            };
            before.ends_with(char::is_alphabetic) || NEGATIONS.iter().any(negates)
        };
        befores.peek().is_some()
            && befores.all(changes_it)
            && !own.term.meaning.is_in_glossary(&met.text)
    };
    let hits = own.hits().filter(|(_, why)| *why == Why::Test).map(|(met, _)| met);
    let values = hits.filter(is_another_word).take(20).collect();
    let warning = sentence(own, values, "also passes what may be something else:")?;
    Some(warning + "; if it is, have the script test the whole value with `means`")
}
