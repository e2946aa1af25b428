//! Q6_K weights times 8-bit inputs, with AVX2.
//!
//! Q6_K keeps 256 weights as a block: 16 groups of 16 six-bit numbers, from which 32 is to be taken,
//! with an 8-bit scale for each group and a float for the block. Here the blocks of 8 rows are
//! interleaved, so that one vector holds 4 weights of each row and no sum crosses its lanes.

use std::arch::x86_64::*;

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Result, bail};

use crate::{has_avx2, in_parts, vectorised};

const BLOCK: usize = 256;
const BLOCK_BYTES: usize = 210;
const ROWS: usize = 8;
/// Inputs that are multiplied at once. Their sums and one group's weights fill the registers.
const BATCH: usize = 8;
/// Sets of 8 rows in one piece of a core's work.
const STRIPS: usize = 4;

/// One block of each of 8 rows.
#[derive(Clone)]
#[repr(C, align(32))]
struct Tile {
    /// A group is four vectors. The fourth lies in the top two bits of the other three.
    groups: [[[u8; 32]; 3]; 16],
    /// For each two groups, each row's two scales.
    scales: [[i8; 16]; 8],
    factors: [f32; ROWS],
}

/// A block of an input.
#[derive(Clone, Copy)]
struct Rounded {
    /// Each holds four 8-bit values.
    values: [i32; BLOCK / 4],
    /// Each holds the 16-bit sums of two groups.
    sums: [i32; 8],
    factor: f32,
}

/// It exists only where the processor has AVX2.
pub struct Packed {
    rows: usize,
    blocks: usize,
    tiles: Vec<Tile>,
}

impl Packed {
    /// None for another quantisation, or a processor without AVX2.
    pub fn new(tensor: &QTensor) -> Result<Option<Self>> {
        if tensor.dtype() != GgmlDType::Q6K || !has_avx2() {
            return Ok(None);
        }
        let (rows, columns) = tensor.shape().dims2()?;
        let blocks = columns / BLOCK;
        let empty = Tile { groups: [[[0; 32]; 3]; 16], scales: [[0; 16]; 8], factors: [0.0; ROWS] };
        let mut tiles = vec![empty; rows.div_ceil(ROWS) * blocks];
        for (index, block) in tensor.data()?.as_chunks::<BLOCK_BYTES>().0.iter().enumerate() {
            let row = index / blocks;
            tiles[row / ROWS * blocks + index % blocks].set(row % ROWS, block);
        }
        Ok(Some(Self { rows, blocks, tiles }))
    }

    pub fn row(&self, row: usize) -> Result<Vec<f32>> {
        if row >= self.rows {
            bail!("there is no row {row} among {}", self.rows);
        }
        let tiles = &self.tiles[row / ROWS * self.blocks..][..self.blocks];
        let weights = tiles.iter().flat_map(|it| (0..BLOCK).map(|at| it.weight(row % ROWS, at)));
        Ok(weights.collect())
    }

    pub fn times(&self, inputs: &[f32]) -> Vec<f32> {
        let count = inputs.len() / (self.blocks * BLOCK);
        let batches: Vec<_> =
            inputs.chunks(BATCH * self.blocks * BLOCK).map(|it| self.round(it)).collect();
        // By strip of 8 rows, then by input.
        let mut strips = vec![0.0; self.rows.div_ceil(ROWS) * count * ROWS];
        in_parts(&mut strips, STRIPS * count * ROWS, |part, strips| {
            for (number, batch) in batches.iter().enumerate() {
                for (strip, sums) in strips.chunks_mut(count * ROWS).enumerate() {
                    let tiles = &self.tiles[(part * STRIPS + strip) * self.blocks..][..self.blocks];
                    // SAFETY: `new` has seen that the processor has AVX2 and FMA.
                    unsafe { multiply_batch(tiles, batch, &mut sums[number * BATCH * ROWS..]) };
                }
            }
        });
        let mut outputs = Vec::with_capacity(count * self.rows + ROWS);
        for input in 0..count {
            for strip in strips.as_chunks::<ROWS>().0.chunks(count) {
                outputs.extend_from_slice(&strip[input]);
            }
            outputs.truncate((input + 1) * self.rows);
        }
        outputs
    }

    /// The first block of every input, then the second, and so on.
    fn round(&self, inputs: &[f32]) -> Vec<Rounded> {
        let blocks = inputs.as_chunks::<BLOCK>().0;
        let mut rounded = Vec::with_capacity(blocks.len());
        vectorised(
            #[inline(always)]
            || {
                for block in 0..self.blocks {
                    for input in blocks.chunks(self.blocks) {
                        rounded.push(Rounded::of(&input[block]));
                    }
                }
            },
        );
        rounded
    }
}

impl Tile {
    fn set(&mut self, row: usize, block: &[u8; BLOCK_BYTES]) {
        let mut weights = [0u8; BLOCK];
        for (half, weights) in weights.chunks_mut(128).enumerate() {
            let low = &block[half * 64..][..64];
            let high = &block[128 + half * 32..][..32];
            for at in 0..32 {
                weights[at] = low[at] & 15 | (high[at] & 3) << 4;
                weights[at + 32] = low[at + 32] & 15 | (high[at] >> 2 & 3) << 4;
                weights[at + 64] = low[at] >> 4 | (high[at] >> 4 & 3) << 4;
                weights[at + 96] = low[at + 32] >> 4 | (high[at] >> 6) << 4;
            }
        }
        for (group, weights) in weights.as_chunks::<4>().0.chunks(4).enumerate() {
            let fourth = u32::from_le_bytes(weights[3]);
            for (index, vector) in self.groups[group].iter_mut().enumerate() {
                let top = (fourth >> (2 * index) & 0x0303_0303) << 6;
                let bytes = (u32::from_le_bytes(weights[index]) | top).to_le_bytes();
                vector[row * 4..][..4].copy_from_slice(&bytes);
            }
            self.scales[group / 2][row * 2 + group % 2] = block[192 + group] as i8;
        }
        self.factors[row] = half::f16::from_le_bytes([block[208], block[209]]).to_f32();
    }

    fn weight(&self, row: usize, column: usize) -> f32 {
        let group = column / 16;
        let byte = |vector: usize| self.groups[group][vector][row * 4 + column % 4];
        let stored = match column % 16 / 4 {
            3 => byte(0) >> 6 | byte(1) >> 6 << 2 | byte(2) >> 6 << 4,
            vector => byte(vector) & 63,
        };
        let scale = self.scales[group / 2][row * 2 + group % 2];
        self.factors[row] * f32::from(scale) * (f32::from(stored) - 32.0)
    }
}

impl Rounded {
    #[inline(always)]
    fn of(block: &[f32; BLOCK]) -> Self {
        // Without their signs, floats are in the order of their bits.
        let largest = block.iter().fold(0, |most, it| it.abs().to_bits().max(most));
        let factor = f32::from_bits(largest) / 127.0;
        let inverse = if factor > f32::MIN_POSITIVE { 1.0 / factor } else { 0.0 };
        let mut bytes = [0u8; BLOCK];
        for (byte, value) in bytes.iter_mut().zip(block) {
            *byte = (value * inverse + crate::rows::ROUNDING).to_bits() as u8;
        }
        let mut rounded = Self { values: [0; BLOCK / 4], sums: [0; 8], factor };
        for (value, four) in rounded.values.iter_mut().zip(bytes.as_chunks().0) {
            *value = i32::from_le_bytes(*four);
        }
        for (group, bytes) in bytes.as_chunks::<16>().0.iter().enumerate() {
            let sum: i16 = bytes.iter().map(|&it| i16::from(it as i8)).sum();
            rounded.sums[group / 2] |= i32::from(sum as u16) << (group % 2 * 16);
        }
        rounded
    }
}

#[target_feature(enable = "avx2,fma")]
fn multiply_batch(tiles: &[Tile], batch: &[Rounded], sums: &mut [f32]) {
    match batch.len() / tiles.len() {
        1 => multiply::<1>(tiles, batch, sums),
        2 => multiply::<2>(tiles, batch, sums),
        3 => multiply::<3>(tiles, batch, sums),
        4 => multiply::<4>(tiles, batch, sums),
        5 => multiply::<5>(tiles, batch, sums),
        6 => multiply::<6>(tiles, batch, sums),
        7 => multiply::<7>(tiles, batch, sums),
        _ => multiply::<BATCH>(tiles, batch, sums),
    }
}

/// Writes 8 sums for each of `N` inputs.
#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn multiply<const N: usize>(tiles: &[Tile], batch: &[Rounded], sums: &mut [f32]) {
    let mut totals = [_mm256_setzero_ps(); N];
    for (tile, inputs) in tiles.iter().zip(batch.as_chunks::<N>().0) {
        let mut whole = [_mm256_setzero_si256(); N];
        let mut scales = [_mm256_setzero_si256(); 16];
        for pair in 0..8 {
            // SAFETY: any 16 bytes are a vector.
            let both = unsafe { std::mem::transmute::<[i8; 16], __m128i>(tile.scales[pair]) };
            let both = _mm256_cvtepi8_epi16(both);
            scales[2 * pair] = _mm256_shufflehi_epi16::<0xa0>(_mm256_shufflelo_epi16::<0xa0>(both));
            scales[2 * pair + 1] =
                _mm256_shufflehi_epi16::<0xf5>(_mm256_shufflelo_epi16::<0xf5>(both));
            for (whole, input) in whole.iter_mut().zip(inputs) {
                let sum = _mm256_madd_epi16(both, _mm256_set1_epi32(input.sums[pair]));
                *whole = _mm256_sub_epi32(*whole, sum);
            }
        }
        // Each stored weight is 32 too large.
        whole = whole.map(|it| _mm256_slli_epi32::<5>(it));
        for (group, (vectors, scale)) in tile.groups.iter().zip(&scales).enumerate() {
            let ahead = std::ptr::from_ref(vectors).cast::<i8>().wrapping_add(size_of::<Tile>());
            _mm_prefetch::<_MM_HINT_T0>(ahead);
            _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(64));
            let weights = unpack(vectors);
            for (whole, input) in whole.iter_mut().zip(inputs) {
                let product = |index: usize| {
                    let values = _mm256_set1_epi32(input.values[4 * group + index]);
                    _mm256_maddubs_epi16(weights[index], values)
                };
                // Four products of 63 and 127 just fit in 16 bits.
                for first in [0, 2] {
                    let sum = _mm256_add_epi16(product(first), product(first + 1));
                    *whole = _mm256_add_epi32(*whole, _mm256_madd_epi16(sum, *scale));
                }
            }
        }
        // SAFETY: any 8 floats are a vector.
        let factors = unsafe { std::mem::transmute::<[f32; ROWS], __m256>(tile.factors) };
        for ((total, whole), input) in totals.iter_mut().zip(whole).zip(inputs) {
            let factors = _mm256_mul_ps(factors, _mm256_set1_ps(input.factor));
            *total = _mm256_fmadd_ps(_mm256_cvtepi32_ps(whole), factors, *total);
        }
    }
    for (sums, total) in sums.as_chunks_mut::<ROWS>().0.iter_mut().zip(totals) {
        // SAFETY: any vector is 8 floats.
        *sums = unsafe { std::mem::transmute::<__m256, [f32; ROWS]>(total) };
    }
}

#[target_feature(enable = "avx2")]
#[inline]
fn unpack(vectors: &[[u8; 32]; 3]) -> [__m256i; 4] {
    // SAFETY: any 32 bytes are a vector.
    let [a, b, c] = unsafe { std::mem::transmute::<[[u8; 32]; 3], [__m256i; 3]>(*vectors) };
    let mask = _mm256_set1_epi8(63);
    let low = |vector| _mm256_and_si256(mask, vector);
    let top = |vector| _mm256_andnot_si256(mask, vector);
    let fourth = _mm256_or_si256(_mm256_srli_epi16::<6>(top(a)), _mm256_srli_epi16::<4>(top(b)));
    [low(a), low(b), low(c), _mm256_or_si256(fourth, _mm256_srli_epi16::<2>(top(c)))]
}
