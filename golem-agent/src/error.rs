//! Errors: a kind for programs, and a message for people.

use std::{fmt::Display, io, path::Path};

use shared_proto::{
    ParseError,
    api::{Code, Problem},
    keys::KeyError,
    market::ArtifactError,
    roster::RosterError,
    sealed::SealError,
};

use shared_search::{embed::ModelError, index::IndexError};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, file or setting is wrong. Nothing was changed.
    Invalid,
    NotFound,
    /// The golem is not in a state for this: it is dead, unpaired, or its Grimoire is not empty.
    WrongState,
    /// Styx, or the source of embeddings, cannot be reached just now, or is turned off.
    Unreachable,
    /// Styx said no. [`Error::code`] says why.
    Refused,
    /// It would cost more than allowed. Nothing was spent.
    OverBudget,
    /// The key at hand is not the one that this needs.
    WrongKey,
    /// Stored data is damaged, or is not what it claims to be.
    Damaged,
    /// The server's answer contradicts what the owner signed.
    Untrusted,
    /// Only a newer version reads this data.
    Unsupported,
    /// The local disk or database failed.
    Io,
    /// Whoever was reading the output stopped.
    BrokenPipe,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    code: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), code: None }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn damaged(message: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The server's stable name for the error, if the error is the server's.
    pub fn code(&self) -> Option<&str> {
        self.code.as_deref()
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.code() == Some(code.as_str())
    }

    /// For a refusal of ours that answers one of the server's.
    pub(crate) fn answering(self, code: Code) -> Self {
        Self { code: Some(code.to_string()), ..self }
    }

    /// Says what the error is about, before the message.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Says what to do, after the message.
    pub(crate) fn hint(self, advice: impl Display) -> Self {
        Self { message: format!("{}; {advice}", self.message), ..self }
    }
}

/// Names the file that an error is about.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().about(path.display()))
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let kind = match problem.code.parse() {
            Ok(Code::NotFound) => ErrorKind::NotFound,
            Ok(Code::BlobDamaged) => ErrorKind::Damaged,
            Ok(Code::WrongKey) => ErrorKind::WrongKey,
            _ if problem.status >= 500 || matches!(problem.status, 408 | 429) => ErrorKind::Unreachable,
            _ => ErrorKind::Refused,
        };
        Self { kind, message: format!("Styx says {:.1000}", problem.detail), code: Some(problem.code) }
    }
}

impl From<SealError> for Error {
    fn from(error: SealError) -> Self {
        let kind = match &error {
            SealError::WrongKey | SealError::MissingEpoch(_) => ErrorKind::WrongKey,
            SealError::Unsupported(_) => ErrorKind::Unsupported,
            SealError::Io(error) if error.kind() == io::ErrorKind::BrokenPipe => ErrorKind::BrokenPipe,
            SealError::Io(error) if error.kind() == io::ErrorKind::NotFound => ErrorKind::NotFound,
            SealError::Io(_) => ErrorKind::Io,
            _ => ErrorKind::Damaged,
        };
        Self::new(kind, error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // It may be the refusal of a sealed object that was being read.
        SealError::from(error).into()
    }
}

impl From<RosterError> for Error {
    fn from(error: RosterError) -> Self {
        let kind = match error {
            RosterError::Unsigned | RosterError::RolledBack { .. } => ErrorKind::Untrusted,
            RosterError::WrongKey(_) => ErrorKind::WrongKey,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, error)
    }
}

impl From<KeyError> for Error {
    fn from(error: KeyError) -> Self {
        Self::new(if error == KeyError::Envelope { ErrorKind::WrongKey } else { ErrorKind::Invalid }, error)
    }
}

impl From<ArtifactError> for Error {
    fn from(error: ArtifactError) -> Self {
        Self::new(
            if error == ArtifactError::Unsupported { ErrorKind::Unsupported } else { ErrorKind::Damaged },
            error,
        )
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::invalid(error)
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{
            CannotOpen, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly, SystemIoFailure,
        };
        let message = format!("SQLite: {error}");
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) => Self::damaged(message),
            Some(CannotOpen | DiskFull | ReadOnly | SystemIoFailure) => {
                Self::new(ErrorKind::Io, message).hint("see whether the home's disk is full or read-only")
            }
            _ => Self::new(ErrorKind::Io, message),
        }
    }
}

/// Users' JSON gets its own messages where it is read. This is for JSON that we wrote.
#[doc(hidden)]
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() {
            return io::Error::from(error).into();
        }
        Self::damaged(format!("a stored record is malformed: {error}"))
    }
}

#[doc(hidden)]
impl From<IndexError> for Error {
    fn from(error: IndexError) -> Self {
        match error {
            // A statement that does not fit the file, or a value of the wrong type.
            IndexError::Sqlite(error)
                if matches!(
                    error.sqlite_error_code(),
                    None | Some(rusqlite::ErrorCode::Unknown | rusqlite::ErrorCode::ConstraintViolation)
                ) =>
            {
                Self::damaged(error)
            }
            IndexError::Sqlite(error) => error.into(),
            IndexError::Damaged => Self::damaged(error),
            IndexError::Dimensions { .. } => {
                Self::invalid(error).hint("if the model has changed, run `golem index --anew`")
            }
        }
    }
}

#[doc(hidden)]
impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Unavailable(why) => Self::new(ErrorKind::Unreachable, why),
            ModelError::Unfit(why) => Self::invalid(why).hint("see GOLEM_MODEL, or [search] in golem.toml"),
        }
    }
}
