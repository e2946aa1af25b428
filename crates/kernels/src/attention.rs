//! Attention over the tokens read so far, and the keys and values that it keeps of them.
//!
//! Each token has a slot. Several replies to one prompt share its slots, and each sees only its own after those.

use crate::rows::{exp, fold, largest};
use crate::{in_parts, vectorised};

const LANES: usize = 16;
/// Queries that go over the keys and values together.
const QUERIES: usize = 4;

type Lanes = [f32; LANES];

/// The slots that a token attends to, its own among them.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    /// It sees all slots before this one.
    pub shared: usize,
    /// And these later ones, in rising order.
    pub own: Vec<usize>,
}

impl Sight {
    /// The token's place in its text, from 0.
    pub fn position(&self) -> usize {
        self.shared + self.own.len() - 1
    }

    fn end(&self) -> usize {
        self.own.last().map_or(self.shared, |last| last + 1)
    }
}

/// The shape of a layer's attention.
#[derive(Clone, Copy)]
pub struct Heads {
    /// Heads with keys and values.
    pub count: usize,
    /// Queries that share each of those.
    pub group: usize,
    pub width: usize,
    /// What a query times a key is multiplied by.
    pub scale: f32,
}

/// One layer's keys and values.
pub struct Memory {
    heads: Heads,
    /// For each head: for each 16 slots, for each of its dimensions.
    keys: Vec<Vec<Lanes>>,
    /// For each head and each 16 of its dimensions: for each slot.
    values: Vec<Vec<Lanes>>,
}

impl Memory {
    pub fn new(heads: Heads) -> Self {
        let values = vec![Vec::new(); heads.count * heads.width.div_ceil(LANES)];
        Self { heads, keys: vec![Vec::new(); heads.count], values }
    }

    /// Puts tokens' keys and values in the slots from `start` on, and forgets any later ones.
    pub fn store(&mut self, start: usize, keys: &[f32], values: &[f32]) {
        let Heads { count, width, .. } = self.heads;
        let end = start + keys.len() / (count * width);
        self.keys.iter_mut().for_each(|it| it.resize(end.div_ceil(LANES) * width, [0.0; LANES]));
        self.values.iter_mut().for_each(|it| it.resize(end, [0.0; LANES]));
        for (index, (key, value)) in keys.chunks(width).zip(values.chunks(width)).enumerate() {
            let slot = start + index / count;
            let head = index % count;
            for (lanes, number) in self.keys[head][slot / LANES * width..].iter_mut().zip(key) {
                lanes[slot % LANES] = *number;
            }
            let strips = &mut self.values[head * width.div_ceil(LANES)..];
            for (strip, numbers) in strips.iter_mut().zip(value.chunks(LANES)) {
                strip[slot][..numbers.len()].copy_from_slice(numbers);
            }
        }
    }

    /// What each token's queries find in the slots that it sees.
    pub fn attend(&self, queries: &[f32], sights: &[Sight]) -> Vec<f32> {
        let Heads { count, group, width, .. } = self.heads;
        let per_head = sights.len() * group;
        let parts_per_head = per_head.div_ceil(QUERIES);
        // A head's queries are numbered by token. The last is repeated to fill a part.
        let places = |part: usize| -> [(usize, usize); QUERIES] {
            std::array::from_fn(|index| {
                let number = (part % parts_per_head * QUERIES + index).min(per_head - 1);
                let token = number / group;
                let head = (token * count + part / parts_per_head) * group + number % group;
                (token, head * width)
            })
        };
        let mut parts = vec![0.0; count * parts_per_head * QUERIES * width];
        in_parts(&mut parts, QUERIES * width, |part, found| {
            let head = part / parts_per_head;
            let own_queries = places(part).map(|(_, start)| &queries[start..][..width]);
            let own_sights = places(part).map(|(token, _)| &sights[token]);
            vectorised(
                #[inline(always)]
                || self.mix(head, &self.weights(head, own_queries, own_sights), found),
            );
        });
        let mut result = vec![0.0; queries.len()];
        for (part, found) in parts.chunks(QUERIES * width).enumerate() {
            for ((_, start), found) in places(part).into_iter().zip(found.chunks(width)) {
                result[start..][..width].copy_from_slice(found);
            }
        }
        result
    }

    /// How much each query heeds each slot.
    #[inline(always)]
    fn weights(
        &self,
        head: usize,
        queries: [&[f32]; QUERIES],
        sights: [&Sight; QUERIES],
    ) -> [Vec<f32>; QUERIES] {
        let Heads { width, scale, .. } = self.heads;
        let end = sights.iter().map(|it| it.end()).max().unwrap_or_default();
        let scaled: [Vec<f32>; QUERIES] =
            queries.map(|query| query.iter().map(|it| it * scale).collect());
        let mut weights = [(); QUERIES].map(|()| Vec::with_capacity(end + LANES));
        for keys in self.keys[head].chunks(width).take(end.div_ceil(LANES)) {
            for (weights, scores) in weights.iter_mut().zip(weighted_sums(keys, &scaled)) {
                weights.extend_from_slice(&scores);
            }
        }
        for (weights, sight) in weights.iter_mut().zip(sights) {
            weights.truncate(end);
            let mut own = sight.own.iter().peekable();
            for (slot, weight) in weights.iter_mut().enumerate().skip(sight.shared) {
                if own.next_if_eq(&&slot).is_none() {
                    *weight = f32::NEG_INFINITY;
                }
            }
            let most = largest(weights);
            for weight in weights.iter_mut() {
                // Tinier weights would make subnormal products, which are slow.
                *weight = if *weight < most - 50.0 { 0.0 } else { exp(*weight - most) };
            }
            let total: f32 = fold(weights, 0.0, |sum, it| sum + it).iter().sum();
            let share = 1.0 / total;
            for weight in weights.iter_mut() {
                *weight *= share;
            }
        }
        weights
    }

    #[inline(always)]
    fn mix(&self, head: usize, weights: &[Vec<f32>; QUERIES], found: &mut [f32]) {
        let width = self.heads.width;
        let strips = width.div_ceil(LANES);
        for (strip, values) in self.values[head * strips..][..strips].iter().enumerate() {
            let sums = weighted_sums(&values[..weights[0].len()], weights);
            for (found, sums) in found.chunks_mut(width).zip(sums) {
                let found = &mut found[strip * LANES..width.min((strip + 1) * LANES)];
                found.copy_from_slice(&sums[..found.len()]);
            }
        }
    }
}

/// For each list of factors, the sum of the rows times them.
#[inline(always)]
fn weighted_sums(rows: &[Lanes], factors: &[Vec<f32>; QUERIES]) -> [Lanes; QUERIES] {
    #[inline(always)]
    fn add(sums: &mut Lanes, row: &Lanes, factor: f32) {
        for lane in 0..LANES {
            sums[lane] += factor * row[lane];
        }
    }
    let [mut first, mut second, mut third, mut fourth] = [[0.0; LANES]; QUERIES];
    let [a, b, c, d] = factors;
    for ((((row, a), b), c), d) in rows.iter().zip(a).zip(b).zip(c).zip(d) {
        add(&mut first, row, *a);
        add(&mut second, row, *b);
        add(&mut third, row, *c);
        add(&mut fourth, row, *d);
    }
    [first, second, third, fourth]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::noise;

    #[test]
    fn a_token_finds_the_weighted_mean_of_the_values_that_it_sees() {
        for (count, group, width) in [(1, 1, 2), (2, 3, 12), (3, 4, 40)] {
            let keys = noise(40 * count * width, 1);
            let values = noise(40 * count * width, 2);
            let mut memory = Memory::new(Heads { count, group, width, scale: 0.5 });
            let split = 21 * count * width;
            memory.store(0, &noise(50 * count * width, 3), &noise(50 * count * width, 4));
            memory.store(0, &keys[..split], &values[..split]);
            memory.store(21, &keys[split..], &values[split..]);
            let sights = [(17, vec![20, 38]), (17, vec![18, 19, 39]), (1, vec![])]
                .map(|(shared, own)| Sight { shared, own });
            let queries = noise(3 * count * group * width, 5);
            let found = memory.attend(&queries, &sights);

            for (index, query) in queries.chunks(width).enumerate() {
                let sight = &sights[index / (count * group)];
                let seen = (0..sight.shared).chain(sight.own.iter().copied());
                let starts = seen.map(|slot| (slot * count + index / group % count) * width);
                let weight = |start: usize| {
                    (0.5 * query.iter().zip(&keys[start..]).map(|(a, b)| a * b).sum::<f32>()).exp()
                };
                let total: f32 = starts.clone().map(weight).sum();
                for at in 0..width {
                    let sum: f32 = starts.clone().map(|it| weight(it) * values[it + at]).sum();
                    assert!((found[index * width + at] - sum / total).abs() < 1e-5);
                }
            }
        }
    }
}
