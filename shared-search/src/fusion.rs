//! Joining the scores by keyword and by meaning.

/// Meaning's share of the fused score. On SciFact's tuning claims, abstracts do best at 0.6 and single sentences at 0.8.
const MEANING_SHARE: f32 = 0.65;
/// The cosine that an entry needs if it shares no word with the query. Unrelated texts mostly score less.
const MIN_COSINE: f32 = 0.1;

/// Scales each score by the best that one query found.
pub struct Fusion {
    best_keyword: f32,
    best_cosine: f32,
    share: f32,
}

/// Never zero, so that it can divide. Read as integers they keep their order, and the compiler vectorises it.
fn best(scores: &[f32]) -> f32 {
    let bits = |score: &f32| score.to_bits().cast_signed();
    f32::from_bits(scores.iter().map(bits).fold(bits(&f32::MIN_POSITIVE), i32::max).cast_unsigned())
}

impl Fusion {
    pub fn new(keywords: &[f32], cosines: Option<&[f32]>) -> Self {
        Self {
            best_keyword: best(keywords),
            best_cosine: best(cosines.unwrap_or_default()),
            share: if cosines.is_some() { MEANING_SHARE } else { 0.0 },
        }
    }

    /// `None` for an entry that does not match. Neither score is negative.
    pub fn fuse(&self, keyword: f32, cosine: f32) -> Option<f32> {
        let semantic =
            (1.0 - self.share) * (keyword / self.best_keyword) + self.share * (cosine / self.best_cosine);
        (keyword > 0.0 || cosine >= MIN_COSINE).then_some(semantic)
    }
}
