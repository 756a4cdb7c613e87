//! Signing in and out.

use std::time::Duration;

use anyhow::Result;
use axum::http::{HeaderMap, header};
use shared_proto::{
    api::{Code, Role, Session},
    ids::{Address, Bytes32, OwnerId},
    signed::{SignIn, Signed},
    time::Timestamp,
};

use super::{Bearer, Caller, Identity, caller::Refusal, new_secret, wallets};
use crate::{
    backends::db::{Tx, sql},
    config::is_loopback_url,
    http::{ApiError, ApiResult},
};

const SESSION_LIFE: Duration = Duration::from_secs(3_600);
/// The furthest expiry that a signed message may name, and so how long a sign-in's nonce is remembered.
pub const MAX_MESSAGE_LIFE: Duration = Duration::from_secs(600);

fn refused(detail: impl Into<String>) -> ApiError {
    ApiError::new(Code::Unauthenticated, detail)
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

impl Identity {
    pub(super) async fn sign_in(&self, signed: Signed<SignIn>) -> ApiResult<Session> {
        let (message, now) = (&signed.message, self.clock.now());
        let expiry = self.check_addressed(&message.audience, message.expiry).map_err(refused)?;
        let (caller, signer) = self.recognise(&signed).await?;
        let Caller { owner, role, .. } = caller;
        let erased =
            if role == Role::Owner { super::accounts::erased_keys(&self.db, owner).await? } else { None };
        let session = Session {
            token: new_secret("styx"),
            expires_at: now + SESSION_LIFE,
            owner,
            role,
            operator: self.is_operator(&caller),
            erased,
        };

        let mut tx = self.db.begin_for(owner).await?;
        let spend_nonce = sql(
            "INSERT INTO used_sign_ins (signer, nonce, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        );
        if spend_nonce.bind(signer).bind(message.nonce).bind(expiry).run(&mut tx).await? == 0 {
            return Err(refused("this sign-in was used before; sign one with a new nonce"));
        }
        let insert =
            sql("INSERT INTO sessions (token_hash, owner, signer, expires_at) VALUES ($1, $2, $3, $4)");
        insert
            .bind(Bytes32::sha256(&session.token))
            .bind(owner)
            .bind(signer)
            .bind(session.expires_at)
            .run(&mut tx)
            .await?;
        if let Some(golem) = caller.golem() {
            let seen = sql("UPDATE golems SET last_seen_at = $3 WHERE owner = $1 AND golem = $2");
            seen.bind(owner).bind(golem).bind(now).run(&mut tx).await?;
        } else if super::has_account(&mut tx, owner).await? {
            caller.deed(now).record(&mut tx, "signed_in", signer).await?;
        }
        tx.commit().await?;
        Ok(session)
    }

    /// Checks that a signed message is for this server and for now. Gives its expiry as it was signed.
    ///
    /// The audience is held to a setting, never the `Host` header, which a relaying server could set.
    pub fn check_addressed(&self, audience: &str, expiry: Timestamp) -> Result<Timestamp, String> {
        match self.public_url.as_deref() {
            Some(url) if audience.trim_end_matches('/').eq_ignore_ascii_case(url) => {}
            Some(url) => {
                return Err(format!("this server takes signed messages only as {url}; use that URL"));
            }
            None if is_loopback_url(audience) => {}
            None => return Err(
                "this server takes signed messages only under a loopback URL until STYX_PUBLIC_URL is set"
                    .into(),
            ),
        }
        // The signature covers whole seconds only.
        let (expiry, now) = (Timestamp::from_seconds(expiry.seconds()), self.clock.now());
        if expiry <= now || expiry > now + MAX_MESSAGE_LIFE {
            let minutes = MAX_MESSAGE_LIFE.as_secs() / 60;
            return Err(format!(
                "the expiry must be within {minutes} minutes after {now}, the server's time"
            ));
        }
        Ok(expiry)
    }

    /// Who signed, and as what. The chain is asked only if no key that we know did.
    async fn recognise(&self, signed: &Signed<SignIn>) -> ApiResult<(Caller, Address)> {
        let (named, key) = (signed.message.owner, signed.signer());
        if let Ok(key) = key
            && let Some(caller) = self.admit_signer(named, key).await?
        {
            return Ok((caller, key));
        }
        if let Some(named) = named {
            let wallet = wallets::wallet_of(&self.db, named).await?;
            if self.is_signed_by(wallet, &signed.message, &signed.signature).await?
                && let Some(caller) = self.admit_signer(Some(named), wallet).await?
            {
                return Ok((caller, wallet));
            }
        }
        Err(match key {
            Ok(_) => {
                ApiError::new(Code::UnknownSigner, "no account on this server knows the key that signed")
            }
            Err(_) if self.chain.is_some() => {
                refused("the signature is neither a key's nor the owner's smart wallet's")
            }
            Err(_) => refused(
                "the signature is not a key's, and this server has no chain to ask about a smart wallet",
            ),
        })
    }

    /// `None` if the signer is nothing to the account that it names.
    async fn admit_signer(&self, named: Option<OwnerId>, signer: Address) -> ApiResult<Option<Caller>> {
        let owner = match named {
            // A wallet may name itself, since after a rekey it need not know its owner's address.
            Some(named) if named.address() == signer => {
                wallets::owner_of(&self.db, signer).await?.ok_or_else(|| {
                    ApiError::new(
                        Code::UnknownSigner,
                        "a rekey has moved this wallet's account to another wallet",
                    )
                })?
            }
            Some(named) => named,
            None => match sql("SELECT owner FROM owners WHERE root_signer = $1")
                .bind(signer)
                .optional(&self.db)
                .await?
            {
                Some(row) => row.get("owner")?,
                None => return Ok(None),
            },
        };
        match self.standing(owner, signer).await? {
            Bearer::Valid(caller) => Ok(Some(caller)),
            Bearer::Absent | Bearer::Refused(Refusal::Unknown) => Ok(None),
            Bearer::Refused(refusal) => Err(refusal.into()),
        }
    }

    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Bearer> {
        match bearer_token(headers) {
            Some(token) => self.standing_of_token(token).await,
            None if headers.contains_key(header::AUTHORIZATION) => Ok(Bearer::Refused(Refusal::Unknown)),
            None => Ok(Bearer::Absent),
        }
    }

    /// Ends the session that `headers` name.
    pub(super) async fn sign_out(&self, _: &Caller, headers: &HeaderMap) -> Result<()> {
        let delete = sql("DELETE FROM sessions WHERE token_hash = $1");
        self.db.write(delete.bind(bearer_token(headers).map(Bytes32::sha256))).await.map(drop)
    }

    /// Forgets what has expired. Nonces are kept a while longer, in case servers' clocks differ.
    pub async fn purge(&self) -> Result<()> {
        let now = self.clock.now();
        let mut tx = self.db.begin().await?;
        sql("DELETE FROM sessions WHERE expires_at < $1").bind(now).run(&mut tx).await?;
        sql("DELETE FROM invitations WHERE expires_at < $1").bind(now).run(&mut tx).await?;
        sql("DELETE FROM used_sign_ins WHERE expires_at < $1")
            .bind(now - MAX_MESSAGE_LIFE)
            .run(&mut tx)
            .await?;
        tx.commit().await
    }
}

pub async fn end_all_sessions(tx: &mut Tx) -> Result<()> {
    sql("DELETE FROM sessions").run(tx).await.map(drop)
}
