//! The arithmetic of the embedded model, on rows of `f32` that lie one after another in a slice.
//!
//! It is a crate of its own so that a dev build can optimise it, and leave the rest quick to build.

mod attention;
mod matrix;
#[cfg(target_arch = "x86_64")]
mod q6k;
mod rows;

use std::sync::{Mutex, PoisonError};

pub use attention::{Heads, Memory, Sight};
pub use matrix::Matrix;
pub use rows::{add_scaled, gate, likeliest, log_chances, normalised, rotate};

/// Calls `work` with each part of `output` and its index, on every core.
fn in_parts(output: &mut [f32], size: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
    let parts = Mutex::new(output.chunks_mut(size).enumerate());
    let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).next();
    candle_core::utils::barrier_pool().execute(|_| {
        while let Some((index, part)) = next() {
            work(index, part);
        }
    });
}

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Runs `work` with AVX2 where the processor has it. Only what is inlined into `work` gains.
#[inline(always)]
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has both features.
        return unsafe { with_avx2(work) };
    }
    work()
}

#[cfg(test)]
fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}
