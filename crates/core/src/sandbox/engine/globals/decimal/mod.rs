//! The Rust half of `decimal.js`. Values pass between the two as plain text with no trailing zeros.

mod arithmetic;

use bigdecimal::BigDecimal;
use rquickjs::{Exception, Result};

use super::natives::Natives;
use arithmetic::Rounding;

pub(super) fn natives(host: &Natives) -> Result<()> {
    host.add("readDecimal", |engine, given| {
        let read = arithmetic::read(&given.text(0)?).transpose();
        let read = read.map_err(|why| Exception::throw_range(&engine.ctx, &why))?;
        Ok(read.map(|value| value.to_plain_string()))
    })?;
    host.add("calculate", |engine, given| {
        let rounding = Rounding { precision: given.get(3)?, mode: given.get(4)? };
        calculate(&given.text(0)?, &given.text(1)?, &given.text(2)?, rounding)
            .map_err(|why| Exception::throw_range(&engine.ctx, &why))
    })
}

fn calculate(
    operation: &str,
    left: &str,
    right: &str,
    rounding: Rounding,
) -> std::result::Result<String, String> {
    let read = |text| arithmetic::read(text).unwrap_or_else(|| Err("this is no Decimal".into()));
    let left = read(left)?;
    let right = read(right)?;
    let result = match operation {
        "plus" => left + right,
        "minus" => left - right,
        "times" => left * right,
        "compare" => BigDecimal::from(left.cmp(&right) as i8),
        "divide" => arithmetic::divide(&left, &right, rounding)?,
        "divideToWhole" => arithmetic::divide_to_whole(&left, &right)?,
        "remainder" => &left - arithmetic::divide_to_whole(&left, &right)? * right,
        "power" => arithmetic::power(&left, &right, rounding)?,
        "squareRoot" => arithmetic::square_root(&left, rounding)?,
        "exponential" => arithmetic::exponential(&left, rounding)?,
        "logarithm" => arithmetic::logarithm(&left, rounding)?,
        "toPlaces" => rounding.to_places(&left, rounding.precision as i64),
        _ => rounding.to_precision(left),
    };
    Ok(arithmetic::within_limits(result)?.to_plain_string())
}
