//! Proofs of access. Only a session makes one, and the data layer asks for one.

use axum::{
    extract::{FromRequestParts, OptionalFromRequestParts},
    http::request::Parts,
};
use shared_proto::{
    api::Code,
    ids::{Address, GolemId, OwnerId},
};

use crate::http::{ApiError, ApiResult};

/// An owner, or one of its golems.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    pub(super) owner: OwnerId,
    pub(super) golem: Option<GolemId>,
}

impl Caller {
    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    pub fn golem(&self) -> Option<GolemId> {
        self.golem
    }

    /// The wallet that this caller speaks for.
    pub fn address(&self) -> Address {
        self.golem.map_or(self.owner.address(), GolemId::address)
    }
}

/// What a request's `Authorization` header came to. The app puts it in the request's extensions.
#[derive(Debug, Clone, Copy)]
pub enum Bearer {
    Absent,
    Invalid,
    Revoked,
    Valid(Caller),
}

pub fn not_signed_in() -> ApiError {
    ApiError::new(Code::Unauthenticated, "sign in at POST /v1/styx/sessions, and send the token as a bearer")
}

pub(super) fn revoked() -> ApiError {
    ApiError::new(Code::Revoked, "this golem's owner has revoked it")
}

impl<S: Sync> OptionalFromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Option<Self>> {
        match parts.extensions.get() {
            None | Some(Bearer::Absent) => Ok(None),
            Some(Bearer::Valid(caller)) => Ok(Some(*caller)),
            Some(Bearer::Revoked) => Err(revoked()),
            Some(Bearer::Invalid) => {
                Err(ApiError::new(Code::Unauthenticated, "the session has ended or never was; sign in again"))
            }
        }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        Option::<Self>::from_request_parts(parts, state).await?.ok_or_else(not_signed_in)
    }
}

/// The owner itself, by wallet or recovery code.
#[derive(Debug, Clone, Copy)]
pub struct Owner(Caller);

impl Owner {
    pub fn id(&self) -> OwnerId {
        self.0.owner
    }

    pub fn caller(&self) -> &Caller {
        &self.0
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Owner {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        match <Caller as FromRequestParts<S>>::from_request_parts(parts, state).await? {
            caller @ Caller { golem: None, .. } => Ok(Self(caller)),
            _ => Err(ApiError::new(Code::Forbidden, "only the owner may do this, not a golem")),
        }
    }
}

/// A golem that was not revoked when the request began.
#[derive(Debug, Clone, Copy)]
pub struct Golem {
    owner: OwnerId,
    id: GolemId,
}

impl Golem {
    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    pub fn id(&self) -> GolemId {
        self.id
    }
}

impl<S: Send + Sync> OptionalFromRequestParts<S> for Golem {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Option<Self>> {
        match Option::<Caller>::from_request_parts(parts, state).await? {
            None => Ok(None),
            Some(Caller { owner, golem: Some(id) }) => Ok(Some(Self { owner, id })),
            Some(_) => Err(ApiError::new(Code::Forbidden, "only a golem may do this, not its owner")),
        }
    }
}
