//! Once a column has shown what it holds, most cells can tell nothing new. They are counted, and no more.

use super::{Column, SAMPLE, boolean, is_null_marker};
use crate::source::tables::text::{date, number};

/// The cells that change nothing in a column but its counts.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::source::tables::text) enum Settled {
    None,
    Text,
    /// Plain numbers with this decimal mark.
    Numbers(u8),
    /// Those with no mark, which either would read.
    WholeNumbers,
    IsoDates,
    Booleans,
}

impl Column {
    pub fn settled(&self) -> Settled {
        let has_no_dates = !self.dates.possible() && self.year_first.failed;
        let has_known_numbers = has_no_dates
            && self.not_boolean
            && self.not_serial
            && self.sides[2]
            && self.codes.is_full();
        match self.numbers.failed {
            _ if self.values < SAMPLE || !self.clocks.has_failed() => Settled::None,
            _ if self.spoiler.is_some() => Settled::Text,
            [false, false] if has_known_numbers && self.has_bare_whole => Settled::WholeNumbers,
            [false, true] if has_known_numbers && self.dotted => Settled::Numbers(b'.'),
            [true, false] if has_known_numbers => Settled::Numbers(b','),
            [true, true] if !self.not_boolean && has_no_dates => Settled::Booleans,
            [true, true]
                if self.not_boolean && self.plain_date && self.unzoned && self.dates.possible() =>
            {
                Settled::IsoDates
            }
            _ => Settled::None,
        }
    }

    /// As [`see`](Self::see), and faster. `settled` is the column's own, and is kept up to date.
    #[inline]
    pub fn see_settled(&mut self, settled: &mut Settled, cell: &str, line: u64) -> Option<f64> {
        let mut number = None;
        let tells_nothing = match *settled {
            _ if cell.is_empty() => return None,
            Settled::None => false,
            Settled::Text => cell.is_ascii() && !is_null_marker(cell),
            Settled::IsoDates => date::iso(cell).is_some(),
            Settled::Booleans => boolean(cell).is_some(),
            Settled::WholeNumbers => {
                number = number::bare_whole(cell).map(|it| it.value);
                number.is_some()
            }
            Settled::Numbers(mark) => {
                number = number::plain(cell.as_bytes(), mark);
                self.commas += u64::from(mark == b',' && number.is_some() && cell.contains(','));
                number.is_some()
            }
        };
        if tells_nothing {
            self.values += 1;
            self.bytes += cell.len() as u64;
        } else {
            number = self.see(cell, line);
            *settled = self.settled();
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_ends_the_same_with_the_short_cut_and_without() {
        let usual = [
            "7",
            "12.5",
            "3,25",
            "2024-01-15",
            "true",
            "Oslo",
            "1.234",
            "40000",
            "0",
            "01/02/24",
            "9:30",
        ];
        let odd = [
            "",
            "NA",
            "-",
            "-3",
            "0.10",
            "1,5",
            "007",
            "5 CR",
            "$4",
            "2024-02-30",
            "2024-01-15 10:00",
            "FALSE",
            "x\u{fffd}",
            "1.5E+12",
        ];
        let mut random = fastrand::Rng::with_seed(25);
        let mut kinds = Vec::new();
        for _ in 0..400 {
            let mut slow = Column::default();
            slow.codes.fill();
            let mut fast = slow.clone();
            let mut settled = Settled::None;
            let own = usual[random.usize(..usual.len())];
            for line in 0..300 {
                let any = [&usual[..], &odd].concat()[random.usize(..usual.len() + odd.len())];
                let cell = if random.usize(..80) == 0 { any } else { own };
                assert_eq!(fast.see_settled(&mut settled, cell, line), slow.see(cell, line));
                assert!(fast == slow, "{cell:?} among {own:?}");
                kinds.extend((!kinds.contains(&settled)).then_some(settled));
            }
        }
        assert_eq!(kinds.len(), 7);
    }
}
