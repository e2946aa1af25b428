//! Picks the next token.

use fastrand::Rng;
use standin_kernels::{likeliest, log_chances};

const TEMPERATURE: f32 = 0.7;

/// Takes the likeliest token, or with a seed, draws one.
pub(super) struct Sampler(Option<Rng>);

impl Sampler {
    pub fn new(seed: Option<u64>) -> Self {
        Self(seed.map(Rng::with_seed))
    }

    /// None if a logit is not a number.
    pub fn pick(&mut self, logits: &[f32]) -> Option<u32> {
        let chances = log_chances(logits, 1.0 / TEMPERATURE)?;
        if let Some(rng) = &mut self.0 {
            let mut left = rng.f64();
            for (token, chance) in (0..).zip(&chances) {
                left -= f64::from(chance.exp());
                if left < 0.0 {
                    return Some(token);
                }
            }
        }
        likeliest(&chances, 1).pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picks(seed: Option<u64>) -> Vec<u32> {
        let mut sampler = Sampler::new(seed);
        (0..50).map(|_| sampler.pick(&[1.0, 1.5, -40.0]).unwrap()).collect()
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
