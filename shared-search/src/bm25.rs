//! BM25: a term's score in a document is its rarity times its weight there.

/// How soon repeats of a term stop adding to the score.
const K1: f32 = 1.2;
/// How much a long document is marked down.
const B: f32 = 0.75;

pub fn rarity(documents: f32, holders: f32) -> f32 {
    ((documents - holders + 0.5) / (holders + 0.5)).ln_1p()
}

pub fn weight(repeats: f32, length: f32, mean_length: f32) -> f32 {
    repeats * (K1 + 1.0) / (repeats + K1 * (1.0 - B + B * length / mean_length.max(1.0)))
}
