//! Tokens for an artifact. A token names a purchase, and the database says at each use whether that still holds.

use std::time::Duration;

use anyhow::Context;
use axum::{
    http::{HeaderMap, header},
    response::{AppendHeaders, IntoResponse, Response},
};
use jsonwebtoken::{DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Access, Code, KeyDelivery, PurchaseState, WRAPPED_KEY},
    ids::{Bytes32, HexBytes, PurchaseId},
    market::{self, sealed_size},
    time::days,
};

use super::{
    Market,
    listings::{self, Stored},
    purchases::{self, Deal, conflict},
};
use crate::{
    backends::db::sql,
    http::{ApiError, ApiResult},
    identity,
};

/// It outlasts the day that a direct delivery may take.
const TOKEN_LIFE: Duration = days(2);
const AUDIENCE: &str = "styx/v1/artifact";
/// Of one purchase in a UTC day. They are free, and a token can be passed around.
const MAX_DOWNLOADS: u32 = 50;

#[derive(Clone, Copy)]
pub enum Grant {
    /// With the key that it wants the artifact's key wrapped for, if any.
    Buyer(Option<Bytes32>),
    /// While the dispute is open.
    Arbiter,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    sub: PurchaseId,
    aud: String,
    iat: u64,
    exp: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<Bytes32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    arbiter: bool,
}

fn check_standing(
    Deal { purchase, is_taken_down, .. }: &Deal,
    listing: &Stored,
    arbiter: bool,
) -> ApiResult<()> {
    let why = match &purchase.refund_reason {
        Some(reason) => format!("this purchase was refunded, because {reason}"),
        None if *is_taken_down => "the operator took this listing down".into(),
        None if listing.blob_key.is_none() => {
            "this listing ended over 30 days ago, and its artifact was removed".into()
        }
        None if arbiter && purchase.state != PurchaseState::Disputed => "the dispute has been decided".into(),
        None => return Ok(()),
    };
    Err(ApiError::new(Code::AccessEnded, why))
}

impl Market {
    /// `None` for a buyer who gets the artifact plain, and until a direct delivery is made.
    fn wrapped_key(
        &self,
        deal: &Deal,
        listing: &Stored,
        buyer: Option<Bytes32>,
    ) -> ApiResult<Option<HexBytes>> {
        match buyer.zip(self.key_of(listing)?) {
            Some((buyer, key)) => key.wrap(buyer, listing.id).map(Some).map_err(ApiError::invalid),
            None => Ok(deal.wrapped_key.clone()),
        }
    }

    pub(super) async fn grant(&self, deal: Deal, grant: Grant, base_url: &str) -> ApiResult<Access> {
        let (listing, id) = (listings::get(&self.db, deal.purchase.listing).await?, deal.purchase.id);
        let (key, arbiter) = match (grant, listing.terms.delivery) {
            (Grant::Arbiter, KeyDelivery::Direct) => {
                return Err(conflict("the server cannot read an artifact that is delivered directly"));
            }
            (Grant::Arbiter, _) => (None, true),
            (Grant::Buyer(_), KeyDelivery::Direct) => (deal.purchase.public_key, false),
            (Grant::Buyer(key), _) => (key, false),
        };
        key.map(market::check_public_key).transpose().map_err(ApiError::invalid)?;
        check_standing(&deal, &listing, arbiter)?;
        let (now, expires_at) = (self.clock.now(), self.clock.now() + TOKEN_LIFE);
        let claims = Claims {
            sub: id,
            aud: AUDIENCE.into(),
            iat: now.seconds(),
            exp: expires_at.seconds(),
            key,
            arbiter,
        };
        let secret =
            EncodingKey::from_secret(&*self.keys().await?.tokens).context("the key for tokens is unfit")?;
        Ok(Access {
            access_token: jsonwebtoken::encode(&Header::default(), &claims, &secret)
                .context("a token could not be signed")?,
            content_url: format!("{base_url}/v1/styx/marketplace/purchases/{id}/content"),
            expires_at,
            content_sha256: listing.terms.content_sha256,
            wrapped_key: self.wrapped_key(&deal, &listing, key)?,
            purchase: deal.purchase,
        })
    }

    async fn claims(&self, id: PurchaseId, headers: &HeaderMap) -> ApiResult<Claims> {
        let refuse = |why: &str| {
            let how = format!(
                "sign in as the buyer, and POST /v1/styx/marketplace/purchases/{id}/access for another"
            );
            ApiError::new(Code::Unauthenticated, format!("{why}; {how}"))
        };
        let token = identity::bearer_token(headers)
            .ok_or_else(|| refuse("this needs the purchase's access_token as a bearer"))?;
        let mut validation = Validation::default();
        validation.set_audience(&[AUDIENCE]);
        // The library would go by the system's clock.
        validation.validate_exp = false;
        let decoded = jsonwebtoken::decode::<Claims>(
            token,
            &DecodingKey::from_secret(&*self.keys().await?.tokens).context("the key for tokens is unfit")?,
            &validation,
        );
        match decoded.ok().map(|token| token.claims).filter(|claims| claims.sub == id) {
            Some(claims) if self.clock.now().seconds() < claims.exp => Ok(claims),
            Some(_) => Err(refuse("the token has expired")),
            None => Err(refuse("this is not a token for this purchase")),
        }
    }

    async fn count_download(&self, id: PurchaseId, is_buyers: bool) -> ApiResult<()> {
        let now = self.clock.now();
        let update = sql("UPDATE purchases SET accesses = accesses + $4, access_day = $2,
                 accesses_that_day = CASE WHEN access_day = $2 THEN accesses_that_day ELSE 0 END + 1
             WHERE id = $1 AND (access_day <> $2 OR accesses_that_day < $3)");
        // A buyer must not be able to use up the arbiter's downloads.
        let most = if is_buyers { MAX_DOWNLOADS } else { 2 * MAX_DOWNLOADS };
        if self.db.write(update.bind(id).bind(now.day()).bind(most).bind(is_buyers)).await? == 1 {
            return Ok(());
        }
        let why = format!("a purchase can be downloaded {MAX_DOWNLOADS} times in a UTC day");
        Err(ApiError::new(Code::DownloadQuota, why).retry_at_midnight(now))
    }

    pub(super) async fn download(&self, id: PurchaseId, headers: &HeaderMap) -> ApiResult<Response> {
        self.check_open()?;
        let Claims { key, arbiter, .. } = self.claims(id, headers).await?;
        let deal = purchases::get(&self.db, id, |_| true).await?;
        let listing = listings::get(&self.db, deal.purchase.listing).await?;
        check_standing(&deal, &listing, arbiter)?;
        if deal.purchase.state == PurchaseState::AwaitingKey {
            let why = format!(
                "the seller has until {} to deliver the key, or the price is refunded",
                deal.purchase.due_at
            );
            return Err(ApiError::new(Code::KeyPending, why));
        }
        let wrapped_key = self.wrapped_key(&deal, &listing, key)?.map(|key| (WRAPPED_KEY, key.to_string()));
        let reading = self.read(&listing, key.is_none()).await?;
        self.count_download(id, !arbiter).await?;
        let (size, name) = match (key, &listing.terms.file_name) {
            (None, Some(name)) => (
                listing.terms.size,
                name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_"),
            ),
            (None, None) => (listing.terms.size, listing.id.to_string()),
            (Some(_), _) => (sealed_size(listing.terms.size), format!("{}.sealed", listing.id)),
        };
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
            (header::CONTENT_LENGTH, size.to_string()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        ];
        Ok((headers, AppendHeaders(wrapped_key), reading.into_body().await?).into_response())
    }
}
