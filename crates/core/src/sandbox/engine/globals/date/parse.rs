//! `Date.parse` as Node has it: the ISO form as far as the text keeps to it, then V8's loose rules.

use super::zone::{DAY, RANGE, Zone, month_start};

const MONTHS: [&[u8; 3]; 12] = [
    b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec",
];

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// Its first nine significant digits, and how many digits it has.
    Number(i64, usize),
    Symbol(char),
    Month(i64),
    /// `am` or `pm`, as the hours that it adds.
    Half(i64),
    /// A name for so many hours east of UTC.
    Offset(i64),
    Z,
    T,
    Word,
    Space,
    Other,
    End,
}

fn is_space(letter: char) -> bool {
    letter == '\u{feff}' || letter.is_whitespace() && letter != '\u{85}'
}

fn word(text: &str) -> Token {
    let mut start = [0; 3];
    start.iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    if let Some(index) = MONTHS.iter().position(|&month| *month == start) {
        return Token::Month(index as i64 + 1);
    }
    match start.get(..text.len()).unwrap_or_default() {
        b"am" => Token::Half(0),
        b"pm" => Token::Half(12),
        b"ut" | b"utc" | b"gmt" => Token::Offset(0),
        b"edt" => Token::Offset(-4),
        b"est" | b"cdt" => Token::Offset(-5),
        b"cst" | b"mdt" => Token::Offset(-6),
        b"mst" | b"pdt" => Token::Offset(-7),
        b"pst" => Token::Offset(-8),
        b"z" => Token::Z,
        b"t" => Token::T,
        _ => Token::Word,
    }
}

/// The first token, and its length.
fn token(text: &str) -> (Token, usize) {
    let until = |ends: fn(char) -> bool| text.find(ends).unwrap_or(text.len());
    match text.chars().next().unwrap_or('\0') {
        '\0' => (Token::End, 0),
        '0'..='9' => {
            let length = until(|letter| !letter.is_ascii_digit());
            let digits = text.bytes().take(length).skip_while(|&digit| digit == b'0').take(9);
            let value = digits.fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
            (Token::Number(value, length), length)
        }
        symbol @ (':' | '-' | '+' | '.' | ')') => (Token::Symbol(symbol), 1),
        letter if is_space(letter) => (Token::Space, letter.len_utf8()),
        'A'.. => {
            let length = until(|letter| letter < 'A' || is_space(letter));
            (word(&text[..length]), length)
        }
        '(' => {
            let mut depth = 0;
            let closing = text.bytes().position(|byte| {
                depth += i64::from(byte == b'(') - i64::from(byte == b')');
                depth == 0
            });
            (Token::Other, closing.map_or(text.len(), |at| at + 1))
        }
        _ => (Token::Other, 1),
    }
}

fn milliseconds(fraction: Token) -> Option<i64> {
    let Token::Number(value, length) = fraction else { return None };
    Some(value * 1000 / 10_i64.pow(length.min(9) as u32))
}

/// Up to `N` numbers, in the order in which they were read.
struct Fields<const N: usize> {
    values: [i64; N],
    count: usize,
}

impl<const N: usize> Fields<N> {
    fn add(&mut self, value: i64) -> Option<()> {
        *self.values.get_mut(self.count)? = value;
        self.count += 1;
        Some(())
    }
}

#[derive(Clone, Copy)]
struct Offset {
    sign: i64,
    hours: i64,
    /// None while they are still to come.
    minutes: Option<i64>,
}

impl Offset {
    fn hours(hours: i64) -> Self {
        Self { sign: 1, hours, minutes: Some(0) }
    }
}

struct Reader<'a> {
    rest: &'a str,
    ahead: Token,
    date: Fields<3>,
    time: Fields<4>,
    month: Option<i64>,
    half: Option<i64>,
    offset: Option<Offset>,
    is_iso: bool,
}

/// Milliseconds since 1970. A time with no offset is in `zone`.
pub(super) fn time(text: &str, zone: &Zone) -> Option<i64> {
    let mut reader = Reader {
        rest: text.split('\0').next()?,
        ahead: Token::End,
        date: Fields { values: [1; 3], count: 0 },
        time: Fields { values: [0; 4], count: 0 },
        month: None,
        half: None,
        offset: None,
        is_iso: false,
    };
    reader.next();
    let unread = reader.iso()?;
    reader.loose(unread)?;
    let local = reader.day()?.checked_add(reader.time_of_day()?)?;
    if local.abs() > 2 * RANGE {
        return None;
    }
    let time = match reader.offset {
        Some(Offset { sign, hours, minutes }) => {
            local - sign * (hours * 60 + minutes.unwrap_or(0)) * 60_000
        }
        None => zone.instant(local)?,
    };
    (time.abs() <= RANGE).then_some(time)
}

impl Reader<'_> {
    fn next(&mut self) -> Token {
        let (token, length) = token(self.rest);
        self.rest = &self.rest[length..];
        std::mem::replace(&mut self.ahead, token)
    }

    fn skip(&mut self, token: Token) -> bool {
        (self.ahead == token).then(|| self.next()).is_some()
    }

    fn symbol(&mut self, symbol: char) -> bool {
        self.skip(Token::Symbol(symbol))
    }

    fn fixed(&mut self, width: usize, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        let Token::Number(value, length) = self.ahead else { return None };
        (length == width && range.contains(&value)).then(|| self.next()).map(|_| value)
    }

    /// Gives the first token that it has no use for.
    fn iso(&mut self) -> Option<Token> {
        let year = if let sign @ Token::Symbol('+' | '-') = self.ahead {
            self.next();
            match (self.fixed(6, 0..=999_999), sign) {
                (Some(year), Token::Symbol('+')) => year,
                (Some(year @ 1..), _) => -year,
                _ => return Some(sign),
            }
        } else {
            let Some(year) = self.fixed(4, 0..=9999) else { return Some(self.next()) };
            year
        };
        self.date.add(year)?;
        for most in [12, 31] {
            if self.symbol('-') {
                let Some(value) = self.fixed(2, 1..=most) else { return Some(self.next()) };
                self.date.add(value)?;
            }
        }
        match self.next() {
            Token::T => self.iso_time()?,
            Token::End => self.offset = Some(Offset::hours(0)),
            other => return Some(other),
        }
        self.is_iso = true;
        (self.ahead == Token::End).then_some(Token::End)
    }

    fn iso_time(&mut self) -> Option<()> {
        let hour = self.fixed(2, 0..=24)?;
        self.symbol(':').then_some(())?;
        self.time.values[0] = hour;
        self.time.values[1] = self.fixed(2, 0..=59)?;
        if self.symbol(':') {
            self.time.values[2] = self.fixed(2, 0..=59)?;
            if self.symbol('.') {
                (hour < 24 || matches!(self.ahead, Token::Number(0, _))).then_some(())?;
                self.time.values[3] = milliseconds(self.next())?;
            }
        }
        let sign = match self.next() {
            Token::End => return Some(()),
            Token::Z => 0,
            Token::Symbol('+') => 1,
            Token::Symbol('-') => -1,
            _ => return None,
        };
        let (hours, minutes) = if sign == 0 {
            (0, 0)
        } else if let Some(both) = self.fixed(4, 0..=2359) {
            (both / 100, both % 100)
        } else {
            (self.fixed(2, 0..=23)?, self.symbol(':').then(|| self.fixed(2, 0..=59))??)
        };
        self.offset = Some(Offset { sign, hours, minutes: Some(minutes) });
        (minutes < 60).then_some(())
    }

    fn loose(&mut self, mut token: Token) -> Option<()> {
        let mut begun = self.date.count > 0;
        loop {
            let in_utc = matches!(self.offset, Some(Offset { hours: 0, minutes: Some(0), .. }));
            match token {
                Token::End => return Some(()),
                Token::Number(value, _) => {
                    begun = true;
                    self.number(value)?;
                }
                Token::Half(hours) if self.time.count > 0 => self.half = Some(hours),
                Token::Month(month) => {
                    self.month = Some(month);
                    self.symbol('-');
                }
                Token::Offset(hours) if begun => self.offset = Some(Offset::hours(hours)),
                Token::Z if begun => self.offset = Some(Offset::hours(0)),
                // Other words, such as a weekday, may only stand apart and before any number.
                Token::Half(_) | Token::Offset(_) | Token::Z | Token::T | Token::Word => {
                    (!begun && !matches!(self.ahead, Token::Number(..))).then_some(())?;
                }
                Token::Symbol(sign @ ('+' | '-')) if in_utc || self.time.count > 0 => {
                    begun = true;
                    self.offset = Some(self.loose_offset(if sign == '-' { -1 } else { 1 })?);
                }
                Token::Symbol('+' | '-' | ')') if begun => return None,
                Token::Symbol(_) | Token::Space | Token::Other => {}
            }
            token = self.next();
        }
    }

    fn number(&mut self, value: i64) -> Option<()> {
        let continues_time = matches!((self.time.count, value), (1 | 2, ..60) | (3, ..1000));
        if self.symbol(':') {
            if self.symbol(':') {
                (self.time.count == 0).then_some(())?;
                self.time.add(value)?;
                return self.time.add(0);
            }
            self.time.add(value)?;
            self.symbol('.');
        } else if self.symbol('.') && continues_time {
            self.time.add(value)?;
            let fraction = milliseconds(self.next())?;
            _ = self.time.add(fraction);
            self.time.count = 4;
        } else if let (Some(Offset { minutes: minutes @ None, .. }), ..60) =
            (&mut self.offset, value)
        {
            *minutes = Some(value);
        } else if continues_time {
            self.time.add(value)?;
            self.time.count = 4;
            matches!(self.ahead, Token::End | Token::Space | Token::Z | Token::Symbol('+' | '-'))
                .then_some(())?;
        } else {
            self.date.add(value)?;
            self.symbol('-');
        }
        Some(())
    }

    fn loose_offset(&mut self, sign: i64) -> Option<Offset> {
        let (value, length) = match self.ahead {
            Token::Number(value, length) => (value, length),
            _ => (0, 0),
        };
        self.skip(Token::Number(value, length));
        let (hours, minutes) = match length {
            _ if self.ahead == Token::Symbol(':') => (value, None),
            1 | 2 => (value, Some(0)),
            3 | 4 => (value / 100, Some(value % 100)),
            _ => return None,
        };
        Some(Offset { sign, hours, minutes })
    }

    fn day(&self) -> Option<i64> {
        let [first, second, third] = self.date.values;
        let (year, month, day) = match (self.month, self.is_iso || !(1..=31).contains(&first)) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let century = match year {
            0..50 if !self.is_iso => 2000,
            50..100 if !self.is_iso => 1900,
            _ => 0,
        };
        (self.date.count > 0 && (1..=31).contains(&day)).then_some(())?;
        month_start(year + century, month)?.checked_add((day - 1) * DAY)
    }

    fn time_of_day(&self) -> Option<i64> {
        let [hour, minute, second, millisecond] = self.time.values;
        let hour = match self.half {
            Some(half) => (hour <= 12).then_some(hour % 12 + half)?,
            None => hour,
        };
        let time = ((hour * 60 + minute) * 60 + second) * 1000 + millisecond;
        (time <= DAY && minute < 60 && second < 60 && millisecond < 1000).then_some(time)
    }
}
