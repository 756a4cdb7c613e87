//! Opening.

use std::io::{self, BufRead, Read};

use aes_gcm::{AeadInOut, Aes256Gcm};

use super::{
    CHUNK_BYTES, HEADER_BYTES, Header, SIGNATURE_BYTES, SealError, SignatureCheck, TAG_BYTES, cipher, nonce,
};
use crate::{ids::GolemId, keys::Keyring, limits::MAX_OPENED_BYTES};

/// 8 MiB: the window that RFC 8878 asks every decoder to support, and a bound on our memory.
const MAX_WINDOW_LOG: u32 = 23;
const SEALED_CHUNK_BYTES: usize = CHUNK_BYTES + TAG_BYTES;

/// Reads the content of a sealed object.
///
/// The object is whole, and its author's, only once a read has returned 0. Act on nothing before that.
/// A refusal arrives as an I/O error, which `SealError::from` turns back into its cause.
pub struct Opener<R: Read> {
    header: Header,
    content: zstd::Decoder<'static, Chunks<R>>,
    opened: u64,
}

impl<R: Read> Opener<R> {
    pub fn new(mut sealed: R, keys: &Keyring) -> Result<Self, SealError> {
        let mut start = Vec::with_capacity(HEADER_BYTES);
        sealed.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut start)?;
        let header = Header::parse(&start)?;
        if header.owner != keys.owner() {
            return Err(SealError::WrongKey);
        }
        let sek = keys.sek(header.epoch).ok_or(SealError::MissingEpoch(header.epoch))?;
        if sek.fingerprint() != header.fingerprint {
            return Err(SealError::WrongKey);
        }
        let mut signature = SignatureCheck::default();
        signature.update(&start);
        let mut content = zstd::Decoder::with_buffer(Chunks {
            sealed,
            cipher: cipher(sek, &header),
            author: header.golem,
            signature,
            ahead: Vec::new(),
            chunk: Vec::new(),
            consumed: 0,
            index: 0,
            ended: false,
        })?;
        content.window_log_max(MAX_WINDOW_LOG)?;
        Ok(Self { header, content, opened: 0 })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }
}

impl<R: Read> Read for Opener<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Chunks wraps each of its errors, so a bare one is zstd's.
        let count = self.content.read(buffer).map_err(|error| match error.downcast::<SealError>() {
            Ok(SealError::Io(error)) => error,
            Ok(refusal) => refusal.into(),
            Err(zstd) => SealError::Damaged(format!("it does not decompress ({zstd})")).into(),
        })?;
        self.opened += count as u64;
        if self.opened > MAX_OPENED_BYTES {
            return Err(
                SealError::Damaged(format!("it unpacks to over {} GiB", MAX_OPENED_BYTES >> 30)).into()
            );
        }
        Ok(count)
    }
}

struct Chunks<R> {
    sealed: R,
    cipher: Aes256Gcm,
    author: GolemId,
    signature: SignatureCheck,
    /// Read but not yet decrypted.
    ahead: Vec<u8>,
    chunk: Vec<u8>,
    consumed: usize,
    index: u64,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    fn advance(&mut self) -> Result<(), SealError> {
        // One byte more than a full chunk and a signature shows that this chunk is not the last.
        let wanted = SEALED_CHUNK_BYTES + SIGNATURE_BYTES + 1;
        let held = self.ahead.len();
        let read = self.sealed.by_ref().take((wanted - held) as u64).read_to_end(&mut self.ahead);
        self.signature.update(&self.ahead[held..]);
        read?;
        let last = self.ahead.len() < wanted;
        let length = if last { self.ahead.len().saturating_sub(SIGNATURE_BYTES) } else { SEALED_CHUNK_BYTES };

        let mut chunk = self.ahead[..length].to_vec();
        self.cipher.decrypt_in_place(&nonce(self.index, last).into(), &[], &mut chunk).map_err(|_| {
            SealError::Damaged(format!("chunk {} was altered, moved or cut short", self.index + 1))
        })?;
        if last {
            self.signature.verify(self.author)?;
        }
        self.ahead.drain(..length);
        (self.chunk, self.consumed, self.ended) = (chunk, 0, last);
        self.index += 1;
        Ok(())
    }
}

impl<R: Read> BufRead for Chunks<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.chunk.len() && !self.ended {
            self.advance()?;
        }
        Ok(&self.chunk[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
    }
}

impl<R: Read> Read for Chunks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
