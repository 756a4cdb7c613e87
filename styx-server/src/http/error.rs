//! Errors as callers see them.

use std::time::Duration;

use axum::{
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use shared_proto::{
    api::{Code, Problem},
    time::{Timestamp, days},
};

use crate::backends::{blobs::StoreFailed, chain::ChainFailed, db, search::SearchFailed};

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    pub code: Code,
    pub detail: String,
    headers: Vec<(HeaderName, HeaderValue)>,
    /// An object whose fields join the problem's.
    more: Option<Box<serde_json::Value>>,
    /// For the log alone.
    cause: Option<anyhow::Error>,
}

impl ApiError {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), headers: Vec::new(), more: None, cause: None }
    }

    pub fn invalid(detail: impl std::fmt::Display) -> Self {
        Self::new(Code::InvalidRequest, detail.to_string())
    }

    /// Also the answer for what belongs to another owner.
    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(Code::NotFound, format!("there is no {what}"))
    }

    pub fn with_header(mut self, name: &'static str, value: String) -> Self {
        let value = HeaderValue::try_from(value).expect("our header values are ASCII");
        self.headers.push((HeaderName::from_static(name), value));
        self
    }

    pub fn with_fields(self, fields: &impl serde::Serialize) -> Self {
        Self { more: Some(serde_json::json!(fields).into()), ..self }
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        self.with_header("retry-after", wait.as_secs().max(1).to_string())
    }

    /// For a quota that starts again with each UTC day.
    pub fn retry_at_midnight(self, now: Timestamp) -> Self {
        self.retry_after(days(1) - Duration::from_secs(now.seconds() % days(1).as_secs()))
    }

    /// Whether trying again cannot help.
    pub fn is_refusal(&self) -> bool {
        self.code.status() < 500
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(cause: anyhow::Error) -> Self {
        let error = if db::is_outage(&cause) || cause.is::<StoreFailed>() {
            Self::new(Code::Unavailable, "the server cannot reach its storage; try again")
                .retry_after(Duration::from_secs(2))
        } else if cause.is::<SearchFailed>() {
            Self::new(
                Code::Unavailable,
                "the server cannot search just now, and nothing was charged; try again",
            )
            .retry_after(Duration::from_secs(4))
        } else if cause.is::<ChainFailed>() {
            Self::new(Code::Unavailable, "the server cannot reach the chain; try again")
                .retry_after(Duration::from_secs(2))
        } else {
            Self::new(Code::Internal, "the server failed; its log has the cause")
        };
        Self { cause: Some(cause), ..error }
    }
}

impl From<ApiError> for anyhow::Error {
    fn from(error: ApiError) -> Self {
        error.cause.unwrap_or_else(|| anyhow::anyhow!("{}: {}", error.code, error.detail))
    }
}

#[derive(serde::Serialize)]
struct Body {
    #[serde(flatten)]
    problem: Problem,
    #[serde(flatten)]
    more: Option<Box<serde_json::Value>>,
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if let Some(cause) = &self.cause {
            tracing::error!("{cause:#}");
        }
        let status = StatusCode::from_u16(self.code.status()).expect("every code has a valid status");
        let problem = Problem {
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code: self.code.to_string(),
            detail: self.detail,
        };
        let media_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response =
            (status, media_type, axum::Json(Body { problem, more: self.more })).into_response();
        response.headers_mut().extend(self.headers);
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
