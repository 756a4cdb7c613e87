//! Scale and perturb: vectors that can be searched, but not turned back into text without the key.
//!
//! It keeps distances, roughly, since that is what search needs. So it guards against a leak of the stored vectors
//! alone: whoever has enough of them along with their texts can undo it.

use std::f32::consts::TAU;

use sha2::{Digest, Sha256};

/// The most that the noise moves a unit vector.
const NOISE: f32 = 0.2;

pub struct Sap {
    key: [u8; 32],
}

/// As many numbers as are wanted, which only `seed` gives again.
fn stream(seed: [u8; 32], label: &'static str) -> impl FnMut() -> u64 {
    let mut count = 0u64;
    move || {
        count += 1;
        let block =
            Sha256::new_with_prefix(seed).chain_update(label).chain_update(count.to_be_bytes()).finalize();
        u64::from_be_bytes(*block.first_chunk().expect("a hash has 32 bytes"))
    }
}

/// Above 0, and at most 1.
fn fraction(number: u64) -> f32 {
    ((number >> 40) + 1) as f32 / (1 << 24) as f32
}

/// In place. A vector of zeros stays so.
pub fn normalise(vector: &mut [f32]) {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|x| *x /= length);
}

impl Sap {
    pub fn new(key: [u8; 32]) -> Self {
        Self { key }
    }

    /// A query's unit vector, to compare with hidden ones. It is never stored, so it needs no noise.
    pub fn query(&self, vector: &[f32]) -> Vec<f32> {
        let (mut moved, mut next) = (vector.to_vec(), stream(self.key, "styx/v1/sap/order"));
        for last in (1..moved.len()).rev() {
            moved.swap(last, (next() % (last as u64 + 1)) as usize);
        }
        moved
    }

    /// A unit vector as it is stored. No two calls give the same. [`normalise`] makes it fit to search.
    pub fn hide(&self, vector: &[f32]) -> Vec<f32> {
        self.hide_with(vector, shared_proto::random())
    }

    fn hide_with(&self, vector: &[f32], seed: [u8; 32]) -> Vec<f32> {
        let mut next = stream(seed, "styx/v1/sap/noise");
        let mut gaussian = || (-2.0 * fraction(next()).ln()).sqrt() * (TAU * fraction(next())).cos();
        let mut noise: Vec<f32> = vector.iter().map(|_| gaussian()).collect();
        normalise(&mut noise);
        // Evenly within a ball.
        let radius = NOISE * fraction(next()).powf(1.0 / vector.len() as f32);
        let scale = 1.0 + 1_023.0 * fraction(stream(self.key, "styx/v1/sap/scale")());
        self.query(vector).iter().zip(noise).map(|(x, noise)| scale * (x + radius * noise)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(seed: u8) -> Vec<f32> {
        let mut next = stream([seed; 32], "test");
        let mut vector: Vec<f32> = (0..384).map(|_| fraction(next()) - 0.5).collect();
        normalise(&mut vector);
        vector
    }

    fn cosine(query: &[f32], mut stored: Vec<f32>) -> f32 {
        normalise(&mut stored);
        query.iter().zip(stored).map(|(a, b)| a * b).sum()
    }

    #[test]
    fn closeness_is_kept_under_the_key_and_lost_without_it() {
        let (sap, other) = (Sap::new([1; 32]), Sap::new([2; 32]));
        for seed in 0..50 {
            let (vector, stranger) = (unit(seed), unit(seed + 100));
            let hidden = sap.hide_with(&vector, [seed; 32]);
            assert!(cosine(&sap.query(&vector), hidden.clone()) > 0.97);
            assert!(
                (cosine(&sap.query(&stranger), hidden.clone()) - cosine(&stranger, vector.clone())).abs()
                    < 0.05
            );
            assert!(
                cosine(&vector, hidden.clone()).abs() < 0.25
                    && cosine(&other.query(&vector), hidden).abs() < 0.25
            );
        }
        assert_ne!(sap.hide(&unit(0)), sap.hide(&unit(0)));
    }

    /// What is stored can be searched only while a key gives the same order.
    #[test]
    fn a_keys_order_is_frozen() {
        assert_eq!(
            Sap::new([1; 32]).query(&[0., 1., 2., 3., 4., 5., 6., 7.]),
            [6., 0., 1., 3., 2., 4., 7., 5.]
        );
    }
}
