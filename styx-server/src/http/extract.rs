//! Extractors whose refusals are problems that name the cause.

use std::time::Duration;

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::request::Parts,
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use serde::{Serialize, de::DeserializeOwned};
use shared_proto::api::Code;
use tokio::sync::Semaphore;

use super::{ApiError, ApiResult, body_error};

/// Enough for any request but those that carry a roster.
const JSON_BYTES: usize = 64 << 10;
/// A revocation carries an envelope for each golem: this fits 2,000 golems after 100 revocations.
const LARGE_JSON_BYTES: usize = 16 << 20;
/// For the whole body to arrive.
const JSON_TIMEOUT: Duration = Duration::from_secs(60);
/// Any wallet can sign in, so only so many bytes past `JSON_BYTES` are held at once. A sender that stalls holds only its own.
static LARGE_BODIES: Semaphore = Semaphore::const_new(4 * LARGE_JSON_BYTES);

pub struct Json<T>(pub T);

/// For requests that carry a roster.
pub struct LargeJson<T>(pub T);

async fn read_body(request: Request, limit: usize) -> ApiResult<Vec<u8>> {
    let full = |_| {
        ApiError::new(Code::Unavailable, "too many large requests are arriving")
            .retry_after(Duration::from_secs(1))
    };
    let mut room = LARGE_BODIES.try_acquire_many(0).map_err(full)?;
    let (mut chunks, mut bytes) = (request.into_body().into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await.map_err(body_error)? {
        if bytes.len() + chunk.len() > limit {
            return Err(ApiError::new(
                Code::TooLarge,
                format!("this route takes at most {limit} bytes of JSON"),
            ));
        }
        if bytes.len() + chunk.len() > JSON_BYTES {
            room.merge(LARGE_BODIES.try_acquire_many(chunk.len() as u32).map_err(full)?);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub async fn read_json<T: DeserializeOwned>(request: Request, limit: usize) -> ApiResult<T> {
    read_json_or(request, limit, "").await
}

/// `absent` stands in for a body that is empty.
async fn read_json_or<T: DeserializeOwned>(request: Request, limit: usize, absent: &str) -> ApiResult<T> {
    let late =
        |_| ApiError::new(Code::RequestTimeout, format!("the body took over {} s", JSON_TIMEOUT.as_secs()));
    let bytes = tokio::time::timeout(JSON_TIMEOUT, read_body(request, limit)).await.map_err(late)??;
    let unfit = |error: &dyn std::fmt::Display| {
        ApiError::invalid(format!("the body is not the JSON that this route takes: {error:.300}"))
    };
    let mut json = serde_json::Deserializer::from_slice(if bytes.trim_ascii().is_empty() {
        absent.as_bytes()
    } else {
        &bytes
    });
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| unfit(&error.to_string()))?;
    json.end().map_err(|error| unfit(&error))?;
    Ok(value)
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        read_json(request, JSON_BYTES).await.map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for LargeJson<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        read_json(request, LARGE_JSON_BYTES).await.map(Self)
    }
}

/// For a body that may be left out, and is then `{}`.
pub struct OptionalJson<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for OptionalJson<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        read_json_or(request, JSON_BYTES, "{}").await.map(Self)
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

pub struct Query<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let fields =
            serde_html_form::Deserializer::from_bytes(parts.uri.query().unwrap_or_default().as_bytes());
        let unfit = |error| {
            ApiError::invalid(format!(
                "the query string is not one that this route takes: {:.300}",
                format!("{error}")
            ))
        };
        serde_path_to_error::deserialize(fields).map(Self).map_err(unfit)
    }
}

pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|refusal| ApiError::invalid(refusal.body_text()))
    }
}
