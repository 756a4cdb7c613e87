//! Errors, as RFC 9457 problems.

use serde::{Deserialize, Serialize};

words! {
    /// The stable name of an error. `docs/api.md` says what to do about each.
    pub enum Code as "an error code" {
        InvalidRequest = "invalid_request",
        InvalidObject = "invalid_object",
        InvalidPayment = "invalid_payment",
        Unauthenticated = "unauthenticated",
        UnknownSigner = "unknown_signer",
        Revoked = "revoked",
        PaymentRequired = "payment_required",
        PaymentRefused = "payment_refused",
        Forbidden = "forbidden",
        NotInvited = "not_invited",
        AgentRequired = "agent_required",
AgentNotOwned = "agent_not_owned",
        ScoreTooLow = "score_too_low",
        Sanctioned = "sanctioned",
        NotFound = "not_found",
        MethodNotAllowed = "method_not_allowed",
        RequestTimeout = "request_timeout",
        AccountExists = "account_exists",
        RosterConflict = "roster_conflict",
        StaleEpoch = "stale_epoch",
        WrongKey = "wrong_key",
        EntryExists = "entry_exists",
        IdempotencyConflict = "idempotency_conflict",
        PaymentUsed = "payment_used",
        PaymentCredited = "payment_credited",
        StaleCursor = "stale_cursor",
        InsufficientCredit = "insufficient_credit",
WithdrawalConflict = "withdrawal_conflict",
StorageQuota = "storage_quota",
PriceChanged = "price_changed",
PurchaseConflict = "purchase_conflict",
KeyPending = "key_pending",
LetheConflict = "lethe_conflict",
        Expired = "expired",
NotForSale = "not_for_sale",
AccessEnded = "access_ended",
        LengthRequired = "length_required",
        TooLarge = "too_large",
        UnsupportedMediaType = "unsupported_media_type",
        NotPublishable = "not_publishable",
        RateLimited = "rate_limited",
        LetheQuota = "lethe_quota",
        DownloadQuota = "download_quota",
Internal = "internal",
        BlobDamaged = "blob_damaged",
        PaymentPending = "payment_pending",
        Unavailable = "unavailable",
    }
}

impl Code {
    pub const fn status(self) -> u16 {
        match self {
            Self::InvalidRequest | Self::InvalidObject | Self::InvalidPayment => 400,
            Self::Unauthenticated
            | Self::UnknownSigner
            | Self::Revoked
            | Self::AgentRequired
            | Self::AgentNotOwned => 401,
            Self::PaymentRequired | Self::PaymentRefused => 402,
            Self::Forbidden | Self::NotInvited | Self::ScoreTooLow | Self::Sanctioned => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::RequestTimeout => 408,
            Self::AccountExists
            | Self::RosterConflict
            | Self::StaleEpoch
            | Self::WrongKey
            | Self::EntryExists
            | Self::IdempotencyConflict
            | Self::PaymentUsed
            | Self::PaymentCredited
            | Self::StaleCursor
            | Self::InsufficientCredit
            | Self::WithdrawalConflict
            | Self::StorageQuota
            | Self::PriceChanged
            | Self::PurchaseConflict
            | Self::KeyPending
            | Self::LetheConflict => 409,
            Self::Expired | Self::NotForSale | Self::AccessEnded => 410,
            Self::LengthRequired => 411,
            Self::TooLarge => 413,
            Self::UnsupportedMediaType => 415,
            Self::NotPublishable => 422,
            Self::RateLimited | Self::LetheQuota | Self::DownloadQuota => 429,
            Self::Internal | Self::BlobDamaged => 500,
            Self::PaymentPending | Self::Unavailable => 503,
        }
    }
}

/// The body of every error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Problem {
    pub title: String,
    pub status: u16,
    /// A `Code`. A newer server may send one that this client does not know.
    pub code: String,
    /// What happened and what to do next, for a person.
    pub detail: String,
}

impl Problem {
    pub fn is(&self, code: Code) -> bool {
        self.code == code.as_str()
    }
}
