//! Whom each payment was for, where that is not its payer. The chain does not say, and the database may be
//! restored to before the payment, so it is noted in the blob store, before any money can move.

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use shared_proto::ids::{Bytes32, OwnerId};

use super::Gate;

fn key(id: &str) -> String {
    format!("payments/{}", &Bytes32::sha256(id).to_string()[2..])
}

impl Gate {
    pub(super) async fn note_owner(&self, id: &str, owner: OwnerId) -> Result<()> {
        let Some(blobs) = &self.notes else { return Ok(()) };
        let put =
            || async { blobs.put(&key(id), stream::iter([Ok(owner.to_string().into())]).boxed()).await };
        // A nonce that failed can come again.
        if put().await.is_err() && self.noted_owner(id).await? != Some(owner) {
            blobs.delete(&key(id)).await?;
            put().await?;
        }
        Ok(())
    }

    /// For a payment that failed, since its payer may use the nonce again for itself.
    pub(super) async fn forget_owner(&self, id: &str) -> Result<()> {
        let Some(blobs) = &self.notes else { return Ok(()) };
        blobs.delete(&key(id)).await
    }

    pub async fn noted_owner(&self, id: &str) -> Result<Option<OwnerId>> {
        let Some(blobs) = &self.notes else { return Ok(None) };
        let Some(note) = blobs.get(&key(id)).await? else { return Ok(None) };
        Ok(String::from_utf8_lossy(&note.map_ok(Vec::from).try_concat().await?).parse().ok())
    }
}
