//! What is done to each row by itself.

use crate::vectorised;

/// Added to a small float, it leaves the nearest whole number in the low bits.
pub(crate) const ROUNDING: f32 = 12_582_912.0;
const LANES: usize = 16;

/// Within a millionth of `f32::exp` from -87 to 87, in a form that the compiler can vectorise.
#[inline(always)]
pub(crate) fn exp(power: f32) -> f32 {
    let bounded = power.clamp(-87.0, 87.0);
    let shifted = bounded * std::f32::consts::LOG2_E + ROUNDING;
    let twos = shifted - ROUNDING;
    // ln 2 in two parts, of which the first multiplies exactly.
    let rest = bounded - twos * (355.0 / 512.0) + twos * 2.121_944_4e-4;
    let mut series = 1.0 / 720.0;
    for term in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + term;
    }
    let result = series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    if power < -87.0 { 0.0 } else { result }
}

/// Folds in several lanes at once, which the compiler may not do to floats unasked.
#[inline(always)]
pub(crate) fn fold(values: &[f32], start: f32, step: impl Fn(f32, f32) -> f32) -> [f32; LANES] {
    let mut lanes = [start; LANES];
    let (whole, rest) = values.as_chunks::<LANES>();
    for chunk in whole {
        for lane in 0..LANES {
            lanes[lane] = step(lanes[lane], chunk[lane]);
        }
    }
    for (lane, value) in lanes.iter_mut().zip(rest) {
        *lane = step(*lane, *value);
    }
    lanes
}

#[inline(always)]
pub(crate) fn largest(values: &[f32]) -> f32 {
    let lanes = fold(values, f32::MIN, |most, it| if it > most { it } else { most });
    lanes.into_iter().fold(f32::MIN, f32::max)
}

/// Each row over its root mean square, times `weights`.
pub fn normalised(rows: &[f32], weights: &[f32], epsilon: f32) -> Vec<f32> {
    let mut result = Vec::with_capacity(rows.len());
    for row in rows.chunks(weights.len()) {
        let squares: f32 = fold(row, 0.0, |sum, it| sum + it * it).iter().sum();
        let factor = 1.0 / (squares / row.len() as f32 + epsilon).sqrt();
        result.extend(row.iter().zip(weights).map(|(value, weight)| value * factor * weight));
    }
    result
}

/// Adds `factor` times `addend`, which is repeated if it is shorter.
pub fn add_scaled(rows: &mut [f32], addend: &[f32], factor: f32) {
    for row in rows.chunks_mut(addend.len()) {
        row.iter_mut().zip(addend).for_each(|(sum, value)| *sum += factor * value);
    }
}

/// Multiplies each value by the SiLU of its gate.
pub fn gate(values: &mut [f32], gates: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            for (value, gate) in values.iter_mut().zip(gates) {
                *value *= gate / (1.0 + exp(-gate));
            }
        },
    );
}

/// Turns the pairs of values in every head by each row's own `turns`: a sine and a cosine for each
/// pair. A pair is two neighbours, or else a value of each half of the head.
pub fn rotate(rows: &mut [f32], turns: &[Vec<(f32, f32)>], pairs_neighbours: bool) {
    for (row, turns) in rows.chunks_mut(rows.len() / turns.len()).zip(turns) {
        let (step, gap) = if pairs_neighbours { (2, 1) } else { (1, turns.len()) };
        for head in row.chunks_mut(2 * turns.len()) {
            for (pair, (sin, cos)) in turns.iter().enumerate() {
                let first = head[pair * step];
                let second = head[pair * step + gap];
                head[pair * step] = first * cos - second * sin;
                head[pair * step + gap] = first * sin + second * cos;
            }
        }
    }
}

/// The logarithms of the softmax of `logits` times `factor`. None if one is not a number.
pub fn log_chances(logits: &[f32], factor: f32) -> Option<Vec<f32>> {
    let most = largest(logits);
    let total: f32 = fold(logits, 0.0, |sum, it| sum + exp((it - most) * factor)).iter().sum();
    let log_total = total.ln();
    let chances = logits.iter().map(|it| (it - most) * factor - log_total);
    logits.iter().all(|it| it.is_finite()).then(|| chances.collect())
}

/// The indices of the `count` largest values, largest first.
pub fn likeliest(values: &[f32], count: usize) -> Vec<u32> {
    let order =
        |a: &u32, b: &u32| values[*b as usize].total_cmp(&values[*a as usize]).then(a.cmp(b));
    let mut indices: Vec<u32> = (0..values.len() as u32).collect();
    if count < indices.len() {
        indices.select_nth_unstable_by(count, order);
        indices.truncate(count);
    }
    indices.sort_by(order);
    indices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_close_to_the_exact_one_and_zero_for_what_is_hidden() {
        for power in crate::noise(10_000, 1).into_iter().map(|it| it * 87.0) {
            assert!((exp(power) / power.exp() - 1.0).abs() < 1e-6, "{power}");
        }
        assert_eq!(exp(f32::NEG_INFINITY), 0.0);
    }

    #[test]
    fn chances_add_up_to_one_and_keep_their_order() {
        let chances = log_chances(&[1.0, 3.0, -200.0, 2.0], 0.5).unwrap();
        assert!((chances.iter().map(|it| it.exp()).sum::<f32>() - 1.0).abs() < 1e-5);
        assert!((chances[1] - chances[0] - 1.0).abs() < 1e-5);
        assert_eq!(likeliest(&chances, 3), [1, 3, 0]);
        assert_eq!(likeliest(&chances, 9), [1, 3, 0, 2]);
        assert_eq!(log_chances(&[1.0, f32::NAN], 1.0), None);
    }
}
