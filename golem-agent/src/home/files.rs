//! Writing files so that they are whole or absent after a crash, and readable by their user alone.

use std::{
    fs::{DirBuilder, File},
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use shared_proto::ids::Bytes32;
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use crate::error::{AtPath, Error, Result};

/// A token of the owner's own is no shorter.
const MIN_TOKEN_CHARS: usize = 32;

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn sync_folder_of(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}

pub fn make_folder(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    make_folder(folder_of(path))?;
    DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)?;
    sync_folder_of(path)
}

/// A file that appears at its path only when it is finished.
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        make_folder(folder_of(path))?;
        Ok(Self { file: NamedTempFile::new_in(folder_of(path)).at(path)?, path: path.to_owned() })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Takes the place of any file at the path.
    pub fn replace(self) -> Result<()> {
        self.file().sync_all().at(&self.path)?;
        self.file.persist(&self.path).map_err(|failed| failed.error).at(&self.path)?;
        sync_folder_of(&self.path)
    }

    /// `false`, and no change, if there is a file at the path.
    pub fn create(self) -> Result<bool> {
        self.file().sync_all().at(&self.path)?;
        match self.file.persist_noclobber(&self.path) {
            Ok(_) => sync_folder_of(&self.path).map(|()| true),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failed) => Err(failed.error).at(&self.path),
        }
    }
}

fn draft_of(path: &Path, bytes: &[u8]) -> Result<Draft> {
    let draft = Draft::new(path)?;
    draft.file().write_all(bytes).at(path)?;
    Ok(draft)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    draft_of(path, bytes)?.replace()
}

/// `false`, and no change, if there is a file at the path.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    draft_of(path, bytes)?.create()
}

/// The secret in a file. It is made once, so that an agent's settings outlast a restart.
pub fn token(path: &Path) -> Result<Zeroizing<String>> {
    write_new(path, Zeroizing::new(format!("{}\n", &Bytes32::random().to_string()[2..])).as_bytes())?;
    let token = super::text::read_secret(path)?;
    if token.len() < MIN_TOKEN_CHARS || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let why =
            format!("{} must hold {MIN_TOKEN_CHARS} or more ASCII characters, and no spaces", path.display());
        return Err(Error::invalid(why).hint("delete it, and a new one is made"));
    }
    Ok(token)
}
