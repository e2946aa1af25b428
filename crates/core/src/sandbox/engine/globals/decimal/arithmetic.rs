//! The arithmetic behind a script's `Decimal`. Errors are messages for the script's author.

use std::num::NonZeroU64;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{
    BigDecimal, Context, FromPrimitive, One, RoundingMode, Signed, ToPrimitive, Zero,
};

/// Significant digits up to which sums, products and whole powers are exact. Without a limit,
/// interest that is compounded in a loop would grow by some digits each time.
const MAX_DIGITS: u64 = 500;
/// The powers of ten that a value may lie between, either way.
const MAX_MAGNITUDE: i64 = 1000;
/// Digits that are carried beyond the precision while a result is approximated.
const GUARD_DIGITS: u64 = 12;

type Outcome = Result<BigDecimal, String>;

/// How a result that cannot be exact is cut.
#[derive(Clone, Copy)]
pub struct Rounding {
    /// Significant digits.
    pub precision: u64,
    /// As decimal.js numbers its modes.
    pub mode: u8,
}

impl Rounding {
    fn mode_for(self, value: &BigDecimal) -> RoundingMode {
        match (self.mode, value.is_negative()) {
            (0, _) => RoundingMode::Up,
            (1, _) => RoundingMode::Down,
            (2, _) => RoundingMode::Ceiling,
            (3, _) => RoundingMode::Floor,
            (5, _) | (7, true) | (8, false) => RoundingMode::HalfDown,
            (6, _) => RoundingMode::HalfEven,
            _ => RoundingMode::HalfUp,
        }
    }

    pub fn to_places(self, value: &BigDecimal, places: i64) -> BigDecimal {
        value.with_scale_round(places, self.mode_for(value))
    }

    pub fn to_precision(self, value: BigDecimal) -> BigDecimal {
        match NonZeroU64::new(self.precision).filter(|most| value.digits() > most.get()) {
            Some(most) => value.with_precision_round(most, self.mode_for(&value)),
            None => value,
        }
    }

    fn guarded(self) -> Self {
        Self { precision: self.precision + GUARD_DIGITS, mode: 6 }
    }

    fn context(self) -> Context {
        let precision = NonZeroU64::new(self.precision).unwrap_or(NonZeroU64::MIN);
        Context::new(precision, RoundingMode::HalfEven)
    }

    /// An approximation's last digits are noise, which must not tip a mode such as `ROUND_UP`.
    fn settle(self, approximate: BigDecimal) -> BigDecimal {
        let clean = Self { precision: self.precision + GUARD_DIGITS / 2, mode: 6 };
        self.to_precision(clean.to_precision(approximate))
    }
}

fn out_of_range() -> String {
    format!("a Decimal must lie between 1e-{MAX_MAGNITUDE} and 1e{MAX_MAGNITUDE}, or be zero")
}

/// None if the text is no number.
pub fn read(text: &str) -> Option<Outcome> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) || whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let exponent: i64 = exponent.parse::<i32>().ok()?.into();
    if digits.len() as i64 > 2 * MAX_MAGNITUDE {
        return Some(Err(format!("a Decimal may be written with {} digits", 2 * MAX_MAGNITUDE)));
    }
    let size: BigInt = format!("{whole}{fraction}").parse().ok()?;
    let signed = if text.starts_with('-') { -size } else { size };
    Some(within_limits(BigDecimal::new(signed, fraction.len() as i64 - exponent)))
}

/// The value with no zeros at its end.
pub fn within_limits(value: BigDecimal) -> Outcome {
    if value.is_zero() {
        return Ok(BigDecimal::zero());
    }
    if value.order_of_magnitude().abs() > MAX_MAGNITUDE {
        return Err(out_of_range());
    }
    Ok(Rounding { precision: MAX_DIGITS, mode: 6 }.to_precision(value).normalized())
}

fn expect_divisor(divisor: &BigDecimal) -> Result<(), String> {
    match divisor.is_zero() {
        true => Err("a Decimal was divided by zero; test the divisor with isZero() first".into()),
        false => Ok(()),
    }
}

/// The crate's own `/` has a fixed precision and rounding.
pub fn divide(value: &BigDecimal, divisor: &BigDecimal, rounding: Rounding) -> Outcome {
    expect_divisor(divisor)?;
    let shift = rounding.precision + divisor.digits() + 1;
    let (numerator, scale) = value.as_bigint_and_exponent();
    let (denominator, divisor_scale) = divisor.as_bigint_and_exponent();
    let numerator = numerator * BigInt::from(10).pow(shift as u32);
    // One more digit says whether anything was left over, so that a near half is no half.
    let left_over = (&numerator % &denominator).signum() * denominator.signum();
    let quotient = numerator / denominator * 10 + left_over;
    Ok(rounding.to_precision(BigDecimal::new(quotient, scale - divisor_scale + shift as i64 + 1)))
}

/// The quotient without its fraction.
pub fn divide_to_whole(value: &BigDecimal, divisor: &BigDecimal) -> Outcome {
    expect_divisor(divisor)?;
    let scale = value.fractional_digit_count().max(divisor.fractional_digit_count());
    let whole = |it: &BigDecimal| it.with_scale(scale).into_bigint_and_scale().0;
    Ok((whole(value) / whole(divisor)).into())
}

/// Its base 10 logarithm, roughly.
fn magnitude(value: &BigDecimal) -> f64 {
    let order = value.order_of_magnitude();
    let leading = value.abs() * BigDecimal::new(BigInt::one(), order);
    order as f64 + leading.to_f64().unwrap_or(1.0).log10()
}

pub fn power(base: &BigDecimal, exponent: &BigDecimal, rounding: Rounding) -> Outcome {
    if exponent.is_zero() {
        return Ok(BigDecimal::one());
    }
    if base.is_zero() {
        return if exponent.is_negative() {
            divide(exponent, base, rounding)
        } else {
            Ok(base.clone())
        };
    }
    let times = exponent.abs().to_u32().filter(|_| exponent.is_integer());
    let (digits, scale) = base.as_bigint_and_exponent();
    let growth = magnitude(&digits.clone().into());
    if let Some(times) = times.filter(|&times| growth * f64::from(times) < MAX_DIGITS as f64) {
        let exact = within_limits(BigDecimal::new(digits.pow(times), scale * i64::from(times)))?;
        return match exponent.is_negative() {
            true => divide(&BigDecimal::one(), &exact, rounding),
            false => Ok(exact),
        };
    }
    if base.is_negative() && !exponent.is_integer() {
        return Err("a negative Decimal has only whole powers".into());
    }
    let fine = rounding.guarded();
    let size = exponential(&(logarithm(&base.abs(), fine.guarded())? * exponent), fine)?;
    let is_negative = base.is_negative() && !exponent.half().is_integer();
    Ok(rounding.settle(if is_negative { -size } else { size }))
}

pub fn square_root(value: &BigDecimal, rounding: Rounding) -> Outcome {
    if value.is_negative() {
        return Err("a negative Decimal has no square root".into());
    }
    power(value, &BigDecimal::new(5.into(), 1), rounding)
}

pub fn exponential(value: &BigDecimal, rounding: Rounding) -> Outcome {
    if value.abs() > 3 * MAX_MAGNITUDE {
        return Err(out_of_range());
    }
    let fine = rounding.guarded();
    let short = fine.to_places(value, fine.precision as i64);
    Ok(rounding.settle(short.exp_with_context(&fine.context())))
}

/// The natural one, by Halley's method, which triples the right digits at each step.
pub fn logarithm(value: &BigDecimal, rounding: Rounding) -> Outcome {
    if !value.is_positive() {
        return Err("only a positive Decimal has a logarithm".into());
    }
    let fine = rounding.guarded();
    let offset = value - BigDecimal::one();
    if offset.is_zero() || offset.order_of_magnitude() < -(fine.precision as i64) {
        return Ok(rounding.to_precision(offset));
    }
    // Near 1 the result is small, so more digits are needed for as many significant ones.
    let fine = Rounding {
        precision: fine.precision + (-offset.order_of_magnitude()).max(0) as u64,
        ..fine
    };
    let mut guess =
        BigDecimal::from_f64(magnitude(value) * std::f64::consts::LN_10).unwrap_or_default();
    for _ in 0..=(fine.precision / 10).max(1).ilog(3) {
        let reached = exponential(&guess, fine)?;
        guess += divide(&(value - &reached), &(value + &reached), fine)?.double();
    }
    Ok(rounding.settle(guess))
}
