//! Scale and perturb: vectors that can be searched, but not turned back into text without the key.
//!
//! It keeps distances, roughly, since that is what search needs. So it guards against a leak of the stored vectors
//! alone: whoever has enough of them along with their texts can undo it.

use std::{borrow::Cow, f32::consts::TAU, sync::OnceLock};

use sha2::{Digest, Sha256};

/// The most that the noise moves a unit vector.
const NOISE: f32 = 0.2;

pub struct Sap {
    key: [u8; 32],
    /// For the first number of dimensions that it met.
    order: OnceLock<Vec<usize>>,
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
        Self { key, order: OnceLock::new() }
    }

    /// A query's unit vector, to compare with hidden ones. It is never stored, so it needs no noise.
    pub fn query(&self, vector: &[f32]) -> Vec<f32> {
        self.order(vector.len()).iter().map(|from| vector[*from]).collect()
    }

    /// For each place of a hidden vector, where its number came from.
    fn order(&self, dimensions: usize) -> Cow<'_, [usize]> {
        let shuffle = || {
            let (mut order, mut next): (Vec<_>, _) =
                ((0..dimensions).collect(), stream(self.key, "styx/v1/sap/order"));
            for last in (1..dimensions).rev() {
                order.swap(last, (next() % (last as u64 + 1)) as usize);
            }
            order
        };
        match self.order.get_or_init(shuffle) {
            kept if kept.len() == dimensions => kept.into(),
            _ => shuffle().into(),
        }
    }

    /// The unit vector that was hidden, with its noise.
    pub fn reveal(&self, hidden: &[f32]) -> Vec<f32> {
        let mut vector = vec![0.0; hidden.len()];
        self.order(hidden.len()).iter().zip(hidden).for_each(|(from, x)| vector[*from] = *x);
        normalise(&mut vector);
        vector
    }

    pub fn scale(&self, vector: &[f32]) -> Vec<f32> {
        let scale = 1.0 + 1_023.0 * fraction(stream(self.key, "styx/v1/sap/scale")());
        vector.iter().map(|x| scale * x).collect()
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
        self.scale(
            &self.query(vector).iter().zip(noise).map(|(x, noise)| x + radius * noise).collect::<Vec<_>>(),
        )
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
