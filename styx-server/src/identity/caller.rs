//! Proofs of access. Only a session makes one, and the data layer asks for one.

use axum::{
    extract::{FromRequestParts, OptionalFromRequestParts},
    http::request::Parts,
};
use shared_proto::{
    api::{Code, Role},
    ids::{Address, GolemId, OwnerId},
    time::Timestamp,
};

use crate::{
    audit_log::{Actor, Deed},
    http::{ApiError, ApiResult},
};

/// An owner, or one of its golems.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    pub(super) owner: OwnerId,
    pub(super) role: Role,
    pub(super) address: Address,
}

impl Caller {
    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    pub fn golem(&self) -> Option<GolemId> {
        (self.role == Role::Golem).then_some(self.address.into())
    }

    /// Whether it is the owner, by its wallet.
    pub fn is_wallet(&self) -> bool {
        self.role == Role::Owner
    }

    /// The wallet that this caller speaks for.
    pub fn address(&self) -> Address {
        self.address
    }

    /// For the owner's audit log.
    pub fn deed(&self, at: Timestamp) -> Deed {
        let actor = match self.role {
            Role::Owner => Actor::Owner,
            Role::Recovery => Actor::Recovery,
            _ => Actor::Golem(self.address.into()),
        };
        Deed { owner: self.owner, actor, at }
    }
}

/// What a request's `Authorization` header came to. The app puts it in the request's extensions.
#[derive(Debug, Clone, Copy)]
pub enum Bearer {
    Absent,
    Refused(Refusal),
    Valid(Caller),
}

#[derive(Debug, Clone, Copy)]
pub enum Refusal {
    Unknown,
    Revoked,
    Suspended,
    AgentRequired,
    AgentNotOwned(u64),
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unknown => {
                Self::new(Code::Unauthenticated, "the session has ended or never was; sign in again")
            }
            Refusal::Revoked => Self::new(Code::Revoked, "this golem's owner has revoked it"),
            Refusal::Suspended => Self::new(
                Code::AgentRequired,
                "this golem's owner has yet to say which ERC-8004 id it has, if any",
            ),
            Refusal::AgentRequired => Self::new(
                Code::AgentRequired,
                "this server takes only golems whose grant names an ERC-8004 id",
            ),
            Refusal::AgentNotOwned(id) => Self::new(
                Code::AgentNotOwned,
                format!("this golem's owner no longer owns its ERC-8004 id, {id}"),
            ),
        }
    }
}

pub fn not_signed_in() -> ApiError {
    ApiError::new(Code::Unauthenticated, "sign in at POST /v1/styx/sessions, and send the token as a bearer")
}

impl<S: Sync> OptionalFromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Option<Self>> {
        match parts.extensions.get() {
            None | Some(Bearer::Absent) => Ok(None),
            Some(Bearer::Valid(caller)) => Ok(Some(*caller)),
            Some(Bearer::Refused(refusal)) => Err((*refusal).into()),
        }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        Option::<Self>::from_request_parts(parts, state).await?.ok_or_else(not_signed_in)
    }
}

/// A request that has the gateway's secret. The app puts it in the request's extensions.
#[derive(Debug, Clone, Copy)]
pub struct Gateway;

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
            caller if caller.golem().is_none() => Ok(Self(caller)),
            _ => Err(ApiError::new(Code::Forbidden, "only the owner may do this, not a golem")),
        }
    }
}

/// The owner, by its wallet. The recovery code is not enough to move money or the account.
#[derive(Debug, Clone, Copy)]
pub struct Wallet(Owner);

impl std::ops::Deref for Wallet {
    type Target = Owner;

    fn deref(&self) -> &Owner {
        &self.0
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Wallet {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        match Owner::from_request_parts(parts, state).await? {
            owner if owner.0.role == Role::Owner => Ok(Self(owner)),
            _ => Err(ApiError::new(
                Code::Forbidden,
                "only the owner's wallet may do this, not its recovery code",
            )),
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

impl TryFrom<Caller> for Golem {
    type Error = ApiError;

    fn try_from(caller: Caller) -> ApiResult<Self> {
        let id = caller
            .golem()
            .ok_or_else(|| ApiError::new(Code::Forbidden, "only a golem may do this, not its owner"))?;
        Ok(Self { owner: caller.owner, id })
    }
}

impl<S: Send + Sync> OptionalFromRequestParts<S> for Golem {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Option<Self>> {
        Option::<Caller>::from_request_parts(parts, state).await?.map(Self::try_from).transpose()
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Golem {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        Option::<Self>::from_request_parts(parts, state).await?.ok_or_else(not_signed_in)
    }
}
