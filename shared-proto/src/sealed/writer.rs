//! Sealing.

use std::io::{self, Write};

use aes_gcm::{AeadInOut, Aes256Gcm};
use sha2::{Digest, Sha256};

use super::{CHUNK_BYTES, Header, TAG_BYTES, cipher, nonce, signature::signed_digest};
use crate::keys::{SecretKey, Sek};

/// Most of a bundle is vectors, in which zstd's higher levels search long and find nothing.
const COMPRESSION_LEVEL: i32 = 1;

/// Seals what is written to it. The object is whole only after [`Sealer::finish`].
pub struct Sealer<W: Write>(zstd::Encoder<'static, Chunks<W>>);

impl<W: Write> Sealer<W> {
    pub fn new(mut out: W, header: &Header, sek: &Sek) -> io::Result<Self> {
        let start = header.to_bytes();
        out.write_all(&start)?;
        let chunks = Chunks {
            out,
            cipher: cipher(sek, header),
            body: Sha256::new_with_prefix(start),
            chunk: Vec::with_capacity(CHUNK_BYTES + TAG_BYTES),
            index: 0,
        };
        zstd::Encoder::new(chunks, COMPRESSION_LEVEL).map(Self)
    }

    /// Writes the last chunk and `author`'s signature.
    pub fn finish(self, author: &SecretKey) -> io::Result<W> {
        let mut chunks = self.0.finish()?;
        chunks.emit(true)?;
        chunks.out.write_all(&author.sign_digest(signed_digest(chunks.body)).0)?;
        Ok(chunks.out)
    }
}

impl<W: Write> Write for Sealer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    /// Does nothing: part of a sealed object is of no use to anyone.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Chunks<W> {
    out: W,
    cipher: Aes256Gcm,
    body: Sha256,
    chunk: Vec<u8>,
    index: u64,
}

impl<W: Write> Chunks<W> {
    fn emit(&mut self, last: bool) -> io::Result<()> {
        self.cipher
            .encrypt_in_place(&nonce(self.index, last).into(), &[], &mut self.chunk)
            .expect("a chunk is far below AES-GCM's limit");
        self.body.update(&self.chunk);
        self.out.write_all(&self.chunk)?;
        self.chunk.clear();
        self.index += 1;
        Ok(())
    }
}

impl<W: Write> Write for Chunks<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A full chunk waits for one more byte, since only then is it known not to be the last.
        if self.chunk.len() == CHUNK_BYTES && !bytes.is_empty() {
            self.emit(false)?;
        }
        let taken = bytes.len().min(CHUNK_BYTES - self.chunk.len());
        self.chunk.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
