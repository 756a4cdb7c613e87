//! The default model, all-MiniLM-L6-v2: downloaded once, and checked against its checksums at each load.

use std::{
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use shared_proto::ids::Bytes32;

use super::{Embedder, ModelError, Prefixes, Result, onnx::Files};
use crate::web;

pub const NAME: &str = "all-MiniLM-L6-v2";
pub const DEFAULT_URL: &str = "https://huggingface.co";
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: u32 = 5;
/// After a download fails, a machine with no network is spared the wait for this long.
const PAUSE: Duration = Duration::from_secs(600);
/// The file whose age says when a download last failed.
const FAILED: &str = "download-failed";

struct Pinned {
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const WEIGHTS: Pinned = Pinned {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "0xafdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
const TOKENIZER: Pinned = Pinned {
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "0xda0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
pub const DOWNLOAD_BYTES: u64 = WEIGHTS.bytes + TOKENIZER.bytes;

impl Pinned {
    fn accept(&self, bytes: Vec<u8>) -> Option<(Vec<u8>, Bytes32)> {
        let digest = Bytes32::sha256(&bytes);
        (digest.to_string() == self.sha256).then_some((bytes, digest))
    }
}

pub(super) fn is_default(files: &Files) -> bool {
    files.digests[0].to_string() == WEIGHTS.sha256
}

/// Where the model comes from, and the folder that models are kept in.
#[derive(Debug, Clone)]
pub struct Hub {
    pub url: String,
    pub cache: PathBuf,
}

impl Hub {
    fn folder(&self) -> PathBuf {
        self.cache.join(NAME)
    }

    /// `None` if its files are missing or damaged.
    pub fn load(&self) -> Result<Option<Embedder>> {
        let read = |file: &Pinned| file.accept(fs::read(self.folder().join(file.path)).ok()?);
        let Some((weights, tokenizer)) = read(&WEIGHTS).zip(read(&TOKENIZER)) else { return Ok(None) };
        let files = Files::new(weights.0, tokenizer.0, [weights.1, tokenizer.1]);
        Embedder::from_files(files, Prefixes::default()).map(Some)
    }

    pub fn failed_lately(&self) -> bool {
        let failed_at = fs::metadata(self.folder().join(FAILED)).and_then(|file| file.modified());
        failed_at.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < PAUSE))
    }

    /// Tells `progress` of each so many bytes.
    pub fn download(&self, progress: &dyn Fn(u64)) -> Result<Embedder> {
        let outcome = [WEIGHTS, TOKENIZER].iter().try_for_each(|file| self.fetch(file, progress));
        let mark = self.folder().join(FAILED);
        // Without the mark the next use only tries again.
        let _ = if outcome.is_ok() { fs::remove_file(mark) } else { save(&mark, b"") };
        outcome?;
        self.load()?.ok_or_else(|| {
            ModelError::Unavailable(format!("{} did not keep the model", self.cache.display()))
        })
    }

    fn fetch(&self, file: &Pinned, progress: &dyn Fn(u64)) -> Result<()> {
        let failed =
            |why: String| ModelError::Unavailable(format!("the model {NAME} could not be downloaded: {why}"));
        let path = self.folder().join(file.path);
        let unsaved = |error: std::io::Error| failed(format!("{}: {error}", path.display()));
        // First, so that a folder that cannot be written costs no download.
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| tempfile::tempfile_in(self.folder()))
            .map_err(unsaved)?;

        let request = web::agent(&self.url, TIMEOUT)
            .get(format!("{}/{REPOSITORY}/resolve/main/{}", self.url, file.path));
        let response = request
            .config()
            .max_redirects(MAX_REDIRECTS)
            .build()
            .call()
            .map_err(|error| failed(error.to_string()))?;
        if !response.status().is_success() {
            return Err(failed(format!("its hub answered {}", response.status())));
        }
        let (mut body, mut bytes) = (response.into_body().into_reader().take(file.bytes + 1), Vec::new());
        loop {
            match body
                .by_ref()
                .take(64 << 10)
                .read_to_end(&mut bytes)
                .map_err(|error| failed(error.to_string()))?
            {
                0 => break,
                count => progress(count as u64),
            }
        }
        let (bytes, _) =
            file.accept(bytes).ok_or_else(|| failed(format!("{} has the wrong checksum", file.path)))?;
        save(&path, &bytes).map_err(unsaved)
    }
}

/// Other processes see all of the file or none. One that a crash cuts short fails its checksum.
fn save(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    draft.write_all(bytes)?;
    Ok(draft.persist(path).map(drop)?)
}
