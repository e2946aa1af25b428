//! Numbers as people write them.

/// They may touch the number. Of two that end alike, the longer is first.
const SIGNS: &str =
    "US$ AU$ CA$ HK$ MX$ NT$ NZ$ R$ A$ C$ S$ $ € £ ¥ ￥ ₹ ₩ ₽ ₺ ₪ ₫ ₱ ₦ ₴ ฿ zł 円 元 원 Rp. Rp Rs.";
/// They stand apart from the number.
const CODES: &str = "USD EUR GBP JPY CHF CAD AUD CNY INR SEK NOK DKK PLN CZK BRL MXN NZD SGD HKD \
    ZAR AED SAR ILS TRY RUB UAH HUF RON KRW THB IDR MYR VND ARS CLP COP NGN kr. kr Kč Fr. Rs lei руб. руб";
/// The largest whole number that JavaScript holds exactly.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// Stands before a number that a sheet holds as one, which no decimal mark may change. Text has no NUL.
pub(in crate::source::tables) const NATIVE: char = '\0';

pub(super) fn shown(cell: &str) -> &str {
    cell.strip_prefix(NATIVE).unwrap_or(cell)
}

/// A currency, `%`, or nothing.
pub(super) type Unit = &'static str;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    pub value: f64,
    pub unit: Unit,
}

/// A currency from a memo.
pub(super) fn stored_unit<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Unit, D::Error> {
    let name: String = serde::Deserialize::deserialize(stored)?;
    Ok(SIGNS.split(' ').chain(CODES.split(' ')).find(|it| *it == name).unwrap_or_default())
}

/// A ledger's `DR` or `CR` after an amount: the rest of the cell, and whether it is a debit.
pub(super) fn side(cell: &str) -> Option<(&str, bool)> {
    let (rest, mark) = cell.split_at_checked(cell.len().checked_sub(2)?)?;
    let is_debit = match mark {
        "DR" | "Dr" => true,
        "CR" | "Cr" => false,
        _ => return None,
    };
    // `12DR` may as well be an article's code.
    let is_amount = rest.ends_with(' ') || rest.contains(['.', ',']);
    is_amount.then_some((rest.trim_end(), is_debit))
}

/// Whether it is a number with a few letters or signs beside it, such as `5 kg`, `1.2K` or `<0.5`.
pub(super) fn is_lettered(cell: &str) -> bool {
    let is_other = |c: char| !c.is_ascii_digit();
    let after_start = cell.trim_start_matches(is_other);
    let digits = after_start.trim_end_matches(is_other);
    let (before, after) = (&cell[..cell.len() - after_start.len()], &after_start[digits.len()..]);
    let has_mark = digits.contains(['.', ',']);
    let is_symbol = |c: char| "<>~$".contains(c) || !c.is_ascii() && !c.is_alphanumeric();
    let stands_apart = match (before.trim_start_matches('-'), after) {
        ("", "") => false,
        ("", _) => {
            has_mark
                || !after.starts_with(|c: char| c.is_ascii_graphic())
                || matches!(after, "k" | "K" | "M")
        }
        _ => before.contains(is_symbol) || has_mark && before.ends_with(' '),
    };
    stands_apart
        && before.chars().count() + after.chars().count() <= 6
        && b".,".iter().any(|&mark| parse(digits, mark).is_some())
}

/// Reads a number whose decimal mark is `mark`. Codes that only look like one are refused:
/// those with leading zeros, phone numbers, and whole numbers that JavaScript would round.
#[inline]
pub(super) fn parse(cell: &str, mark: u8) -> Option<Number> {
    let value = plain(cell.as_bytes(), mark);
    value.map(|value| Number { value, unit: "" }).or_else(|| dressed(cell, mark))
}

/// The same for a whole number with no mark at all.
#[inline]
pub(super) fn bare_whole(cell: &str) -> Option<Number> {
    // No cell has this byte, since it is no part of UTF-8.
    plain(cell.as_bytes(), 0xff).map(|value| Number { value, unit: "" })
}

/// With a sign, a unit, separators or an exponent.
#[inline(never)]
fn dressed(cell: &str, mark: u8) -> Option<Number> {
    if let Some(native) = cell.strip_prefix(NATIVE) {
        return native
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
            .map(|value| Number { value, unit: "" });
    }
    let is_wide = |c: char| ('！'..='～').contains(&c);
    if !cell.is_ascii() && cell.len() <= 64 && cell.contains(is_wide) {
        let narrow = |c| if is_wide(c) { char::from((c as u32 - 0xfee0) as u8) } else { c };
        return parse(&cell.chars().map(narrow).collect::<String>(), mark);
    }
    if cell.len() > 64 {
        return None;
    }
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        // Accountants write nought as a dash.
        let (rest, unit) = Some(cell).filter(|it| it.contains(['-', '–'])).map(without_unit)?;
        return (matches!(rest, "-" | "–") && !matches!(unit, "" | "%"))
            .then_some(Number { value: 0.0, unit });
    }
    let (mut text, mut negative) = side(cell).unwrap_or((cell, false));
    let mut unit = "";
    // No sign may contradict a `CR`.
    let mut plus = text.len() < cell.len();
    // A sign or brackets may stand on either side of a currency.
    for _ in 0..2 {
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        if let Some(rest) = bracketed.filter(|_| !negative && !plus) {
            text = rest.trim();
            negative = true;
        }
        // `12,-` is twelve and no cents.
        let whole = text.strip_suffix(['-', '–']).and_then(|it| it.strip_suffix(char::from(mark)));
        text = whole.unwrap_or(text);
        let minus = text.strip_prefix(['-', '−', '–', '▲', '△']).or_else(|| text.strip_suffix('-'));
        if let Some(rest) = minus.filter(|_| !negative && !plus) {
            text = rest.trim();
            negative = true;
        } else if let Some(rest) = text.strip_prefix('+').filter(|_| !negative && !plus) {
            text = rest;
            plus = true;
        }
        let is_digit = |end: Option<&u8>| end.is_some_and(u8::is_ascii_digit);
        if unit.is_empty()
            && !(is_digit(text.as_bytes().first()) && is_digit(text.as_bytes().last()))
        {
            (text, unit) = without_unit(text);
        }
    }
    let (digits, whole) = digits(text, mark)?;
    // Moving the point in the text keeps 1.1% from becoming 0.011000000000000001.
    let value: f64 = if unit == "%" { format!("{digits}e-2") } else { digits }.parse().ok()?;
    let is_phone = cell.starts_with('+') && unit.is_empty() && value >= 1e6;
    let code = whole && (value > MAX_EXACT || is_phone);
    (value.is_finite() && !code)
        .then_some(Number { value: if negative { -value } else { value }, unit })
}

/// The commonest form. Its digits and its power of ten are both exact, so their quotient is rounded rightly.
#[inline]
pub(super) fn plain(cell: &[u8], mark: u8) -> Option<f64> {
    let (sign, cell) = cell.strip_prefix(b"-").map_or((1.0, cell), |rest| (-1.0, rest));
    let has_digits_at_its_ends = match cell {
        [b'0'..=b'9'] | [b'1'..=b'9', .., b'0'..=b'9'] => true,
        [b'0', second, .., b'0'..=b'9'] => *second == mark,
        _ => false,
    };
    if !has_digits_at_its_ends || cell.len() > 15 {
        return None;
    }
    let mut digits = 0_i64;
    let mut scale = None::<i64>;
    for &byte in cell {
        match byte {
            b'0'..=b'9' => {
                (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale.map(|it| it * 10))
            }
            _ if byte == mark && scale.is_none() => scale = Some(1),
            _ => return None,
        }
    }
    let size = digits as f64;
    Some(sign * scale.map_or(size, |scale| size / scale as f64))
}

#[cfg(feature = "xlsx")]
pub(in crate::source::tables) fn is_currency(text: &str) -> bool {
    SIGNS.split(' ').chain(CODES.split(' ')).any(|it| it == text)
}

fn without_unit(text: &str) -> (&str, &'static str) {
    let around = |unit| text.strip_prefix(unit).or_else(|| text.strip_suffix(unit));
    let mut units = SIGNS.split(' ').chain(CODES.split(' '));
    // `EUR100` may as well be an article's code.
    let apart = |unit: &str, rest: &str| {
        rest.trim().len() < rest.len() || SIGNS.split(' ').any(|sign| sign == unit)
    };
    let money = units.find_map(|unit| Some((around(unit).filter(|rest| apart(unit, rest))?, unit)));
    let found = text.strip_suffix('%').map(|rest| (rest, "%")).or(money);
    found.map_or((text, ""), |(rest, unit)| (rest.trim(), unit))
}

/// The number as Rust reads it, and whether it is written as a whole one.
fn digits(text: &str, mark: u8) -> Option<(String, bool)> {
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) =
        text.split_once(['e', 'E']).map_or((text, None), |(a, b)| (a, Some(b)));
    let (whole, fraction) =
        mantissa.split_once(char::from(mark)).map_or((mantissa, None), |(a, b)| (a, Some(b)));
    let other = if mark == b'.' { ',' } else { '.' };
    let separator = whole.chars().find(|c| !c.is_ascii_digit()).unwrap_or(other);
    let groups: Vec<&str> = whole.split(separator).collect();
    let sizes_fit = match groups.as_slice() {
        [only] => !only.is_empty() || fraction.is_some(),
        [first, middle @ .., last] => {
            let all = |size| middle.iter().all(|group| group.len() == size);
            // India groups by two above the thousands.
            let regular = all(3) || all(2) && separator == ',';
            let address = separator == '.'
                && middle.len() == 2
                && fraction.is_none()
                && groups.iter().all(|group| group.parse::<u8>().is_ok());
            (1..=3).contains(&first.len()) && regular && last.len() == 3 && !address
        }
        [] => false,
    };
    // `12E3` is more often a code than twelve thousand.
    let exponent_fits = exponent.is_none_or(|it| {
        let bare = it.strip_prefix(['+', '-']).unwrap_or(it);
        (1..=3).contains(&bare.len()) && all_digits(bare) && (fraction.is_some() || bare != it)
    });
    let fits = sizes_fit
        && exponent_fits
        && (separator == other || matches!(separator, ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}'))
        && groups.iter().all(|group| all_digits(group))
        && fraction.is_none_or(|it| !it.is_empty() && all_digits(it))
        && (whole.len() < 2 || !whole.starts_with('0'));
    let written = format!("0{}.{}", groups.concat(), fraction.unwrap_or("0"));
    let written = exponent.map_or(written.clone(), |exponent| format!("{written}e{exponent}"));
    fits.then_some((written, fraction.is_none() && exponent.is_none()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_read_a_number_as_the_long_way_does() {
        let mut random = fastrand::Rng::with_seed(25);
        let mut taken = 0;
        for _ in 0..50_000 {
            let cell: String = (0..random.usize(1..17))
                .map(|_| char::from(b"00123456789999.,-"[random.usize(..17)]))
                .collect();
            for mark in *b".," {
                let Some(value) =
                    plain(cell.as_bytes(), mark).or(bare_whole(&cell).map(|it| it.value))
                else {
                    continue;
                };
                assert_eq!(
                    Some(value.to_bits()),
                    dressed(&cell, mark).map(|it| it.value.to_bits()),
                    "{cell}"
                );
                taken += 1;
            }
        }
        assert!(taken > 10_000);
    }
}
