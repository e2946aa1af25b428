//! How alike a request and some texts are, by the runs of three letters that they share.
//! That needs no word list, and holds across endings and compounds in any language.

use std::collections::{BTreeSet, HashMap};

use heck::ToSnakeCase;

fn runs(text: &str) -> BTreeSet<[char; 3]> {
    let letters: Vec<char> = format!("_{}_", text.to_snake_case()).chars().collect();
    letters.windows(3).filter(|run| run[1] != '_').map(|run| [run[0], run[1], run[2]]).collect()
}

/// The indices of `texts`, the likest first. A rare run counts for more, and a long text for less.
pub(super) fn ranked(request: &str, texts: impl IntoIterator<Item = String>) -> Vec<usize> {
    let texts: Vec<_> = texts.into_iter().map(|text| runs(&text)).collect();
    let mut holders = HashMap::<_, f64>::new();
    texts.iter().flatten().for_each(|run| *holders.entry(run).or_default() += 1.0);
    let asked = runs(request);
    let score = |text: &BTreeSet<[char; 3]>| {
        let rarities =
            text.intersection(&asked).map(|run| (texts.len() as f64 / holders[run]).ln_1p());
        rarities.sum::<f64>() / (text.len() as f64 + 1.0).sqrt()
    };
    let scores: Vec<f64> = texts.iter().map(score).collect();
    let mut indices: Vec<usize> = (0..texts.len()).collect();
    indices.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    indices
}

#[test]
fn a_name_is_found_in_another_form_and_in_a_compound() {
    let best = |request| {
        let names = ["Kunde kundeId", "Rechnung betrag", "Country name", "InvoiceLine unitPrice"];
        ranked(request, names.map(String::from))[0]
    };
    assert_eq!(best("Wie hoch sind die Rechnungsbeträge?"), 1);
    assert_eq!(best("How many countries are there?"), 2);
    assert_eq!(best("the highest price of a unit"), 3);
}
