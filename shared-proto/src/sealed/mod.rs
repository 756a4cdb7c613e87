//! The sealed object: a header, zstd under chunked AES-256-GCM, and its author's signature.
//!
//! Everything here streams, in memory that does not grow with the object.

mod header;
mod reader;
mod signature;
mod writer;

use aes_gcm::{Aes256Gcm, KeyInit};
pub use header::{HEADER_BYTES, Header, ObjectType};
pub use reader::Opener;
use signature::SIGNATURE_BYTES;
pub use signature::SignatureCheck;
pub use writer::Sealer;

use crate::keys::Sek;

/// Compressed bytes in each chunk but the last.
pub const CHUNK_BYTES: usize = 64 << 10;
pub(crate) const TAG_BYTES: usize = 16;
/// No sealed object is shorter.
pub const MIN_SEALED_BYTES: u64 = (HEADER_BYTES + TAG_BYTES + SIGNATURE_BYTES) as u64;

/// Why a sealed object was refused. It tells a wrong key from damage.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SealError {
    #[error("this is not a sealed Styx object")]
    NotSealed,
    #[error("the object uses {0}, which only a newer version of this program reads")]
    Unsupported(String),
    #[error("the object is sealed under epoch {0}, and there is no key here for that epoch")]
    MissingEpoch(u32),
    #[error("the object is sealed under another key: the fingerprints differ")]
    WrongKey,
    #[error("the object is damaged: {0}")]
    Damaged(String),
    #[error("the object is not signed by the golem that it names")]
    Forged,
    #[error(transparent)]
    Io(std::io::Error),
}

impl From<std::io::Error> for SealError {
    /// An [`Opener`] reports its refusals as I/O errors; this gets them back.
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl From<SealError> for std::io::Error {
    fn from(error: SealError) -> Self {
        Self::new(std::io::ErrorKind::InvalidData, error)
    }
}

/// The whole header goes into the key, so that changing any of it changes every chunk.
fn cipher(sek: &Sek, header: &Header) -> Aes256Gcm {
    Aes256Gcm::new((&*sek.object_key(&header.salt.0, &header.to_bytes())).into())
}

/// The chunk's place, and whether it is the last: so chunks cannot be moved, dropped or added.
pub(crate) fn nonce(index: u64, last: bool) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[3..11].copy_from_slice(&index.to_be_bytes());
    nonce[11] = last.into();
    nonce
}
