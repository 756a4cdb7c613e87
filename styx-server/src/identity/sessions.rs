//! Signing in.

use std::time::Duration;

use anyhow::Result;
use axum::http::{HeaderMap, header};
use shared_proto::{
    api::{Code, Role, Session},
    ids::{Address, Bytes32, GolemId, OwnerId},
    signed::{SignIn, Signed},
};

use super::{Bearer, Caller, Identity, caller::revoked, new_secret};
use crate::{
    backends::db::sql,
    config::is_loopback_url,
    http::{ApiError, ApiResult},
};

const SESSION_LIFE: Duration = Duration::from_secs(3_600);
/// The furthest expiry that a sign-in may name, and so how long its nonce is remembered.
const MAX_SIGN_IN_LIFE: Duration = Duration::from_secs(600);

fn refused(detail: impl Into<String>) -> ApiError {
    ApiError::new(Code::Unauthenticated, detail)
}

impl Identity {
    pub(super) async fn sign_in(&self, signed: Signed<SignIn>) -> ApiResult<Session> {
        let (message, now) = (&signed.message, self.clock.now());
        self.check_audience(&message.audience)?;
        // The signature covers whole seconds only.
        let expiry = shared_proto::time::Timestamp::from_seconds(message.expiry.seconds());
        if expiry <= now || expiry > now + MAX_SIGN_IN_LIFE {
            let minutes = MAX_SIGN_IN_LIFE.as_secs() / 60;
            return Err(refused(format!(
                "the expiry must be within {minutes} minutes after {now}, the server's time"
            )));
        }
        let signer = signed.signer().map_err(|error| refused(error.to_string()))?;
        let (owner, role) = self.recognise(message.owner, signer).await?;
        let golem = (role == Role::Golem).then_some(GolemId::from(signer));
        let session = Session { token: new_secret("styx"), expires_at: now + SESSION_LIFE, owner, role };

        let mut tx = self.db.begin_for(owner).await?;
        let spend_nonce = sql(
            "INSERT INTO used_sign_ins (signer, nonce, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        );
        if spend_nonce.bind(signer).bind(message.nonce).bind(expiry).run(&mut tx).await? == 0 {
            return Err(refused("this sign-in was used before; sign one with a new nonce"));
        }
        sql("INSERT INTO sessions (token_hash, owner, role, golem, expires_at) VALUES ($1, $2, $3, $4, $5)")
            .bind(Bytes32::sha256(&session.token))
            .bind(owner)
            .bind(role)
            .bind(golem)
            .bind(session.expires_at)
            .run(&mut tx)
            .await?;
        let seen = sql("UPDATE golems SET last_seen_at = $3 WHERE owner = $1 AND golem = $2");
        seen.bind(owner).bind(golem).bind(now).run(&mut tx).await?;
        tx.commit().await?;
        Ok(session)
    }

    /// The audience is checked against a setting, never the `Host` header, which a relaying server could set.
    fn check_audience(&self, audience: &str) -> ApiResult<()> {
        match self.public_url.as_deref() {
            Some(url) if audience.trim_end_matches('/').eq_ignore_ascii_case(url) => Ok(()),
            Some(url) => Err(refused(format!("this server signs callers in only as {url}; use that URL"))),
            None if is_loopback_url(audience) => Ok(()),
            None => Err(refused(
                "this server signs callers in only under a loopback URL until STYX_PUBLIC_URL is set",
            )),
        }
    }

    async fn recognise(&self, named: Option<OwnerId>, signer: Address) -> ApiResult<(OwnerId, Role)> {
        if let Some(owner) = named {
            // A wallet needs no account to sign in: it does so in order to open one.
            if owner.address() == signer {
                return Ok((owner, Role::Owner));
            }
            let golem = sql("SELECT revoked_at FROM golems WHERE owner = $1 AND golem = $2");
            if let Some(row) = golem.bind(owner).bind(signer).optional(&self.db).await? {
                return row.maybe::<i64>("revoked_at")?.map_or(Ok((owner, Role::Golem)), |_| Err(revoked()));
            }
        }
        let account =
            sql("SELECT owner FROM owners WHERE root_signer = $1").bind(signer).optional(&self.db).await?;
        match account.map(|row| row.get("owner")).transpose()? {
            Some(owner) if named.is_none_or(|named| named == owner) => Ok((owner, Role::Recovery)),
            _ => {
                Err(ApiError::new(Code::UnknownSigner, "no account on this server knows the key that signed"))
            }
        }
    }

    /// Revocation is read here, on every request, so it ends a golem's sessions at once on every server.
    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Bearer> {
        let Some(value) = headers.get(header::AUTHORIZATION) else { return Ok(Bearer::Absent) };
        let token = match value.to_str().ok().and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim(),
            _ => return Ok(Bearer::Invalid),
        };
        let session = sql("SELECT s.owner, s.golem, g.revoked_at FROM sessions s
                           LEFT JOIN golems g ON g.owner = s.owner AND g.golem = s.golem
                           WHERE s.token_hash = $1 AND s.expires_at > $2");
        Ok(match session.bind(Bytes32::sha256(token)).bind(self.clock.now()).optional(&self.db).await? {
            None => Bearer::Invalid,
            Some(row) if row.maybe::<i64>("revoked_at")?.is_some() => Bearer::Revoked,
            Some(row) => Bearer::Valid(Caller { owner: row.get("owner")?, golem: row.maybe("golem")? }),
        })
    }

    /// Forgets what has expired. Nonces are kept a while longer, in case servers' clocks differ.
    pub async fn purge(&self) -> Result<()> {
        let now = self.clock.now();
        let mut tx = self.db.begin().await?;
        sql("DELETE FROM sessions WHERE expires_at < $1").bind(now).run(&mut tx).await?;
        sql("DELETE FROM invitations WHERE expires_at < $1").bind(now).run(&mut tx).await?;
        sql("DELETE FROM used_sign_ins WHERE expires_at < $1")
            .bind(now - MAX_SIGN_IN_LIFE)
            .run(&mut tx)
            .await?;
        tx.commit().await
    }
}
