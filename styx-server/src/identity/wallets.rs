//! Which wallet speaks for which owner. An owner is named by its first wallet, and a rekey can move it.

use anyhow::Result;
use shared_proto::ids::{Address, OwnerId};

use crate::backends::db::{Db, Target, Tx, sql};

pub async fn wallet_of(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<Address> {
    let moved = sql("SELECT wallet FROM moved_owners WHERE owner = $1").bind(owner).optional(on).await?;
    moved.map_or(Ok(owner.address()), |row| row.get("wallet"))
}

/// It need have no account. `None` for a wallet whose owner has moved away from it.
pub async fn owner_of(on: impl Into<Target<'_>>, wallet: Address) -> Result<Option<OwnerId>> {
    let moved = sql("SELECT owner FROM moved_owners WHERE wallet = $1 OR owner = $1")
        .bind(wallet)
        .optional(on)
        .await?;
    Ok(match moved {
        None => Some(wallet.into()),
        Some(row) => Some(row.get("owner")?).filter(|owner: &OwnerId| owner.address() != wallet),
    })
}

/// Whose credit is meant by an address, which may be an owner's or its wallet's.
pub async fn credit_holder(db: &Db, address: Address) -> Result<OwnerId> {
    Ok(owner_of(db, address).await?.unwrap_or(address.into()))
}

pub(super) async fn assign(tx: &mut Tx, owner: OwnerId, wallet: Address) -> Result<()> {
    sql("DELETE FROM moved_owners WHERE owner = $1").bind(owner).run(tx).await?;
    if wallet != owner.address() {
        sql("INSERT INTO moved_owners (owner, wallet) VALUES ($1, $2)")
            .bind(owner)
            .bind(wallet)
            .run(tx)
            .await?;
    }
    Ok(())
}
