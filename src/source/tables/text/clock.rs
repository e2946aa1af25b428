//! Times of day and durations. They stay text, with as many digits for the hours as make them sort.

/// The hours of `h:mm` or `h:mm:ss`, and how many parts it has.
fn parts(cell: &str) -> Option<(&str, usize)> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let (hours, rest) = cell.split_once(':')?;
    let (rest, fraction) = rest.split_once(['.', ',']).unwrap_or((rest, "0"));
    let is_sixtieth = |text: &str| text.len() == 2 && is_number(text) && text < "60";
    let count = rest.split(':').count() + 1;
    let fits = hours.len() <= 6 && is_number(hours) && is_number(fraction) && count <= 3;
    (fits && rest.split(':').all(is_sixtieth)).then_some((hours, count))
}

pub(super) fn padded(cell: &str, digits: usize) -> Option<String> {
    Some("0".repeat(digits.saturating_sub(parts(cell)?.0.len())) + cell)
}

/// What a column's cells have been.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Clocks {
    failed: bool,
    /// The fewest and the most digits of the hours.
    digits: Option<(usize, usize)>,
    /// Whether some have two parts, and some three.
    forms: [bool; 2],
    has_negative: bool,
}

impl Clocks {
    pub fn has_failed(&self) -> bool {
        self.failed
    }

    pub fn see(&mut self, cell: &str) {
        if self.failed {
            return;
        }
        let Some((hours, count)) = parts(cell.strip_prefix('-').unwrap_or(cell)) else {
            self.failed = true;
            return;
        };
        let (fewest, most) = self.digits.unwrap_or((hours.len(), hours.len()));
        self.digits = Some((fewest.min(hours.len()), most.max(hours.len())));
        self.forms[count - 2] = true;
        self.has_negative |= cell.starts_with('-');
    }

    /// The digits that the hours need, if they are uneven and every cell is a clock.
    pub fn digits(&self) -> Option<usize> {
        self.digits.filter(|(fewest, most)| !self.failed && fewest < most).map(|(_, most)| most)
    }

    /// The most digits of the hours, if every cell is a clock and zeros can make them sort.
    pub fn most_digits(&self) -> Option<usize> {
        self.digits.filter(|_| !self.failed && self.doubt().is_none()).map(|(_, most)| most)
    }

    /// What a model must know to take them apart.
    pub fn description(&self) -> Option<&'static str> {
        self.most_digits().map(|_| match self.forms {
            [true, _] => "A time or a duration in two parts, such as \"01:30\".",
            _ => "A time or a duration in hours, minutes and seconds, such as \"01:30:00\".",
        })
    }

    /// Why they cannot be made to sort.
    pub fn doubt(&self) -> Option<&'static str> {
        match self.forms {
            _ if self.failed => None,
            [true, true] => Some(
                "has durations both like 59:30 and like 1:02:03, which as text do not sort by length",
            ),
            _ => self
                .has_negative
                .then_some("has negative durations, which as text do not sort by length"),
        }
    }
}
