//! A set of a window's episodes.

#[derive(Clone)]
pub struct Bits(Vec<u64>);

impl Bits {
    /// The first `count` of a window with room for `room`.
    pub fn first(count: usize, room: usize) -> Self {
        let word =
            |at: usize| u64::MAX.checked_shr(64 - count.saturating_sub(at * 64).min(64) as u32).unwrap_or(0);
        Self((0..room.div_ceil(64)).map(word).collect())
    }

    pub fn insert(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & theirs).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & !theirs).collect())
    }

    /// How many are in both.
    pub fn shared(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(ours, theirs)| (ours & theirs).count_ones()).sum()
    }

    pub fn count(&self) -> u32 {
        self.shared(self)
    }
}
