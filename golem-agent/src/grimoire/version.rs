//! Moments in a Grimoire's life that a delta can build on.

use super::{Grimoire, notes};
use crate::error::Result;

const SEALED: &str = "sealed";
/// Enough for those in the queue, and the last that left it.
const SEALED_KEPT: usize = 8;

/// A value of the change counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version(pub(super) i64);

impl Grimoire {
    /// Whether it has no record at all.
    pub fn is_blank(&self) -> Result<bool> {
        Ok(self.db.query_row(
            "SELECT NOT EXISTS (SELECT 1 FROM entries UNION ALL SELECT 1 FROM facts)",
            [],
            |row| row.get(0),
        )?)
    }

    /// Notes that everything was sealed as it stood at `version`, which [`Grimoire::version_of`] gave.
    pub fn note_sealed(&self, version: &str) -> Result<()> {
        let mut sealed: Vec<String> = notes::get(&self.db, SEALED)?;
        sealed.insert(0, version.into());
        sealed.truncate(SEALED_KEPT);
        notes::set(&self.db, SEALED, &sealed)
    }

    /// `None` unless this very copy sealed that version. One that was restored, or put back from a file, did not.
    pub fn sealed_version(&self, version: &str) -> Result<Option<Version>> {
        let is_ours = notes::get::<Vec<String>>(&self.db, SEALED)?.iter().any(|sealed| sealed == version);
        Ok(version.rsplit('/').next().and_then(|change| change.parse().ok()).filter(|_| is_ours).map(Version))
    }
}
