//! An artifact as it is stored: a header, and AES-256-GCM in chunks. Its listing gives its size and hash.

use std::{
    fmt,
    io::{self, Read, Write},
};

use aes_gcm::{AeadInOut, Aes256Gcm, KeyInit};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::{
    ids::{Bytes32, ListingId},
    keys::{Sek, derive},
    sealed::{CHUNK_BYTES, TAG_BYTES, nonce},
};

/// The last byte is the version.
const HEADER: &[u8; 8] = b"STYXART\x01";

/// Why an artifact, or its key, was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArtifactError {
    #[error("this is not an artifact in a format that this version reads")]
    Unsupported,
    #[error("chunk {0} of the artifact is damaged, or the key is not its key")]
    Chunk(u64),
    #[error("the artifact is not of the size that its listing gives")]
    Size,
    #[error("the artifact does not have the SHA-256 that its listing gives")]
    Hash,
    #[error("the wrapped key was made for another buyer or listing, or is damaged")]
    WrappedKey,
    #[error("this X25519 key is of low order, so anyone could open what is wrapped for it")]
    WeakKey,
}

/// The stored bytes of an artifact of `size` bytes.
pub fn sealed_size(size: u64) -> u64 {
    HEADER.len() as u64 + size + size.div_ceil(CHUNK_BYTES as u64) * TAG_BYTES as u64
}

/// The key of one artifact. It must never encrypt another.
#[derive(Clone)]
pub struct ArtifactKey(pub(super) Zeroizing<[u8; 32]>);

impl fmt::Debug for ArtifactKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ArtifactKey(..)")
    }
}

impl ArtifactKey {
    /// Whoever has the seller's keys can make it again, so a direct sale can outlive its golem. It gives away no
    /// other key.
    pub fn of(sek: &Sek, listing: ListingId, content_sha256: Bytes32) -> Self {
        Self(sek.key_for("styx/v1/listing", &[&listing.0[..], &content_sha256.0].concat()))
    }

    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(Zeroizing::new(bytes))
    }

    /// For the server to hold in escrow.
    pub fn expose(&self) -> Bytes32 {
        Bytes32(*self.0)
    }

    fn cipher(&self) -> Aes256Gcm {
        Aes256Gcm::new((&*derive(HEADER, &*self.0, &[b"styx/v1/artifact"])).into())
    }

    /// Encrypts the first `size` bytes of `plain`, and gives their SHA-256.
    pub fn seal(&self, mut plain: impl Read, size: u64, mut out: impl Write) -> io::Result<Bytes32> {
        let (cipher, mut hash, mut left) = (self.cipher(), Sha256::new(), size);
        out.write_all(HEADER)?;
        for index in 0..size.div_ceil(CHUNK_BYTES as u64) {
            let mut chunk = vec![0; left.min(CHUNK_BYTES as u64) as usize];
            plain.read_exact(&mut chunk)?;
            hash.update(&chunk);
            left -= chunk.len() as u64;
            cipher
                .encrypt_in_place(&nonce(index, left == 0).into(), &[], &mut chunk)
                .expect("a chunk is far below AES-GCM's limit");
            out.write_all(&chunk)?;
        }
        Ok(hash.into())
    }

    pub fn opener(&self, size: u64, content_sha256: Bytes32) -> ArtifactOpener {
        ArtifactOpener {
            cipher: self.cipher(),
            content_sha256,
            hash: Sha256::new(),
            left: size,
            index: None,
            ahead: Vec::new(),
        }
    }
}

/// Decrypts an artifact as its bytes arrive. It gives the last chunk only if the whole has the listing's hash.
pub struct ArtifactOpener {
    cipher: Aes256Gcm,
    content_sha256: Bytes32,
    hash: Sha256,
    left: u64,
    /// Of the next chunk; `None` before the header.
    index: Option<u64>,
    ahead: Vec<u8>,
}

impl ArtifactOpener {
    /// Takes the next stored bytes, and gives as much of the content as they complete.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<u8>, ArtifactError> {
        self.ahead.extend_from_slice(bytes);
        let (mut plain, mut rest) = (Vec::new(), &self.ahead[..]);
        if self.index.is_none() && rest.len() >= HEADER.len() {
            rest = rest.strip_prefix(HEADER).ok_or(ArtifactError::Unsupported)?;
            self.index = Some(0);
        }
        while let Some(index) = self.index.filter(|_| !rest.is_empty()) {
            let length = self.left.min(CHUNK_BYTES as u64);
            if length == 0 {
                return Err(ArtifactError::Size);
            }
            let Some((chunk, after)) = rest.split_at_checked(length as usize + TAG_BYTES) else { break };
            let (mut chunk, last) = (chunk.to_vec(), length == self.left);
            let opened = self.cipher.decrypt_in_place(&nonce(index, last).into(), &[], &mut chunk);
            opened.map_err(|_| ArtifactError::Chunk(index + 1))?;
            self.hash.update(&chunk);
            if last && Bytes32::from(self.hash.clone()) != self.content_sha256 {
                return Err(ArtifactError::Hash);
            }
            plain.append(&mut chunk);
            (self.left, self.index, rest) = (self.left - length, Some(index + 1), after);
        }
        self.ahead = rest.to_vec();
        Ok(plain)
    }

    /// Refuses an artifact that was cut short.
    pub fn finish(&self) -> Result<(), ArtifactError> {
        (self.left == 0).then_some(()).ok_or(ArtifactError::Size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(key: u8, sealed: &[u8], piece: usize, content: &[u8]) -> Result<Vec<u8>, ArtifactError> {
        let mut opener =
            ArtifactKey::from_bytes([key; 32]).opener(content.len() as u64, Bytes32::sha256(content));
        let plain = sealed.chunks(piece).map(|piece| opener.push(piece)).collect::<Result<Vec<_>, _>>()?;
        opener.finish().map(|()| plain.concat())
    }

    #[test]
    fn it_opens_whole_in_any_pieces_and_not_otherwise() {
        for size in [1, CHUNK_BYTES, CHUNK_BYTES + 1, 3 * CHUNK_BYTES] {
            let (content, mut sealed) = (vec![7; size], Vec::new());
            ArtifactKey::from_bytes([1; 32]).seal(&content[..], size as u64, &mut sealed).unwrap();
            assert_eq!(sealed.len() as u64, sealed_size(size as u64));
            for piece in [5_003, 70_000, usize::MAX] {
                assert_eq!(open(1, &sealed, piece, &content).unwrap(), content);
            }
            assert_eq!(open(2, &sealed, 9_000, &content), Err(ArtifactError::Chunk(1)));
            assert_eq!(open(1, &sealed, 9_000, &vec![8; size]), Err(ArtifactError::Hash));
            assert_eq!(open(1, &sealed[..sealed.len() - 1], 9_000, &content), Err(ArtifactError::Size));
            assert_eq!(open(1, &[&sealed[..], &[0]].concat(), 9_000, &content), Err(ArtifactError::Size));
            assert_eq!(open(1, &sealed[1..], 9_000, &content), Err(ArtifactError::Unsupported));
        }
    }
}
