//! Errors as RFC 9457 problems, and the extractors that refuse with them.

use axum::{
    Json,
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
};
use serde::de::DeserializeOwned;
use shared_proto::{api::Problem, limits::MAX_RECORD_BYTES};

use crate::error::{Error, ErrorKind};

pub type Reply<T> = Result<Json<T>, Refusal>;

/// A status, a stable code, and the detail.
pub struct Refusal(pub StatusCode, pub &'static str, pub String);

impl Refusal {
    pub fn invalid(detail: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, "invalid_request", detail.to_string())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (status, code) = match error.kind() {
            ErrorKind::Invalid => return Self::invalid(error),
            ErrorKind::NotFound => (StatusCode::NOT_FOUND, "not_found"),
            ErrorKind::WrongState => (StatusCode::CONFLICT, "wrong_state"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        };
        Self(status, code, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, code, detail) = self;
        let title = status.canonical_reason().unwrap_or_default().into();
        let problem = Problem { title, status: status.as_u16(), code: code.into(), detail };
        (status, [(CONTENT_TYPE, "application/problem+json")], Json(problem)).into_response()
    }
}

/// A body of JSON, whatever its `Content-Type` says.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let bytes = Bytes::from_request(request, state).await.map_err(|refused| match refused.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal(status, "too_large", format!("a body has {MAX_RECORD_BYTES} bytes at most"))
            }
            _ => Refusal::invalid(refused.body_text()),
        })?;
        let text = std::str::from_utf8(&bytes).map_err(|_| Refusal::invalid("the body is not UTF-8"))?;
        Ok(Self(crate::home::text::json_object(text.trim_start_matches('\u{feff}'))?))
    }
}

pub struct Params<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let query =
            serde_html_form::Deserializer::from_bytes(parts.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(query).map(Self).map_err(Refusal::invalid)
    }
}
