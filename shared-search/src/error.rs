//! How a model fails, whether it runs here or behind an API.

use std::fmt::Display;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// It may work later.
    #[error("{0}")]
    Unavailable(String),
    /// It will not work until a setting or a file is put right.
    #[error("{0}")]
    Unfit(String),
}

impl ModelError {
    /// Puts who failed before what it did.
    pub fn about(self, subject: &str) -> Self {
        match self {
            Self::Unavailable(why) => Self::Unavailable(format!("{subject} {why}")),
            Self::Unfit(why) => Self::Unfit(format!("{subject} {why}")),
        }
    }
}

pub fn unfit(error: impl Display) -> ModelError {
    ModelError::Unfit(error.to_string())
}
