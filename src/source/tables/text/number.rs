//! Numbers as people write them.

const SIGNS: [&str; 14] =
    ["US$", "R$", "A$", "C$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "zł"];
const CODES: &str = "USD EUR GBP JPY CHF CAD AUD CNY INR SEK NOK DKK PLN CZK BRL MXN kr Kč";
/// The largest whole number that JavaScript holds exactly.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// Stands before a number that a sheet holds as one, which no decimal mark may change. Text has no NUL.
pub(in crate::source::tables) const NATIVE: char = '\0';

pub(super) fn shown(cell: &str) -> &str {
    cell.strip_prefix(NATIVE).unwrap_or(cell)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Number {
    pub value: f64,
    /// A currency, `%`, or nothing.
    pub unit: &'static str,
}

/// Reads a number whose decimal mark is `mark`. Codes that only look like one are refused:
/// those with leading zeros, phone numbers, and whole numbers that JavaScript would round.
pub(super) fn parse(cell: &str, mark: u8) -> Option<Number> {
    if let Some(value) = plain(cell.as_bytes(), mark) {
        return Some(Number { value, unit: "" });
    }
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
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) || cell.len() > 64 {
        return None;
    }
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let mut text = bracketed.unwrap_or(cell);
    let mut unit = "";
    let mut negative = bracketed.is_some();
    let mut plus = false;
    // A sign may stand on either side of a currency.
    for _ in 0..2 {
        let minus = text.strip_prefix(['-', '−', '–']).or_else(|| text.strip_suffix('-'));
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
    let code = whole && (value > MAX_EXACT || plus && unit.is_empty() && value >= 1e6);
    (value.is_finite() && !code)
        .then_some(Number { value: if negative { -value } else { value }, unit })
}

/// The commonest form. Its digits and its power of ten are both exact, so their quotient is rounded rightly.
fn plain(cell: &[u8], mark: u8) -> Option<f64> {
    if !matches!(cell, [b'1'..=b'9'] | [b'1'..=b'9', .., b'0'..=b'9']) || cell.len() > 15 {
        return None;
    }
    let mut digits = 0_u64;
    let mut scale = None::<u64>;
    for &byte in cell {
        match byte {
            b'0'..=b'9' => {
                (digits, scale) = (digits * 10 + u64::from(byte - b'0'), scale.map(|it| it * 10))
            }
            _ if byte == mark && scale.is_none() => scale = Some(1),
            _ => return None,
        }
    }
    Some(digits as f64 / scale.unwrap_or(1) as f64)
}

fn without_unit(text: &str) -> (&str, &'static str) {
    let around = |unit| text.strip_prefix(unit).or_else(|| text.strip_suffix(unit));
    let mut units = SIGNS.into_iter().chain(CODES.split(' '));
    // `EUR100` may as well be an article's code.
    let apart = |unit: &str, rest: &str| SIGNS.contains(&unit) || rest.trim().len() < rest.len();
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
