//! Picks the next token.

use candle_core::{Result, Tensor, bail};
use candle_nn::ops::softmax_last_dim;
use fastrand::Rng;

const TEMPERATURE: f64 = 0.7;

/// Takes the likeliest token, or with a seed, draws one.
pub(super) struct Sampler(Option<Rng>);

impl Sampler {
    pub fn new(seed: Option<u64>) -> Self {
        Self(seed.map(Rng::with_seed))
    }

    pub fn pick(&mut self, logits: &Tensor) -> Result<u32> {
        if !logits.sum_all()?.to_scalar::<f32>()?.is_finite() {
            bail!("its weights give results that are not numbers");
        }
        if let Some(rng) = &mut self.0 {
            let mut left = rng.f64();
            let chances = softmax_last_dim(&(logits / TEMPERATURE)?)?.to_vec1::<f32>()?;
            for (token, chance) in (0..).zip(chances) {
                left -= f64::from(chance);
                if left < 0.0 {
                    return Ok(token);
                }
            }
        }
        logits.argmax(0)?.to_scalar()
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    fn picks(seed: Option<u64>) -> Vec<u32> {
        let logits = Tensor::new(&[1f32, 1.5, -40.0], &Device::Cpu).unwrap();
        let mut sampler = Sampler::new(seed);
        (0..50).map(|_| sampler.pick(&logits).unwrap()).collect()
    }

    #[test]
    fn without_a_seed_the_likeliest_token_wins() {
        assert_eq!(picks(None), [1; 50]);
    }

    #[test]
    fn a_seed_fixes_the_draws() {
        assert_eq!(picks(Some(1)), picks(Some(1)));
        assert_ne!(picks(Some(1)), picks(Some(2)));
        assert!(!picks(Some(1)).contains(&2));
    }
}
