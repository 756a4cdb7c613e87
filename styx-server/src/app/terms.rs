//! What a database's money is. It is fixed at its first start, so that play money never turns real.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use shared_proto::{api::PaymentMode, ids::Address, time::Clock, x402::Token};

use super::WrapSettlement;
use crate::{
    backends::{
        chain::{Chain, ChainFailed},
        db::Db,
        meta,
    },
    config::Config,
    payments::{Facilitator, OnChain, Sandbox, Settlement, Till},
    treasury,
};

/// The fact that gives the payment mode, and then any network.
const PAYMENTS: &str = "payments";
/// The fact that lets a server start while its RPC is away.
const CHAIN_ID: &str = "chain_id";

pub struct Terms {
    pub chain: Option<Chain>,
    pub till: Option<Till>,
    pub sandbox: Option<Sandbox>,
    pub pins: Pins,
}

/// The facts that a database takes at its first start, and holds every later one to.
pub struct Pins {
    /// The payment mode, and then any network.
    payments: String,
    treasury: Option<Address>,
    chain_id: Option<u64>,
}

fn refuse_change(pinned: &str, wanted: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "this database was made for payments in `{pinned}`, and the settings say `{wanted}`. Its credit would change \
         its meaning, so mend STYX_PAYMENTS and STYX_RPC_URL, or use a new database and bucket"
    )
}

impl Terms {
    /// Holds the settings to the database and the chain, and with `serving` to the facilitator too.
    pub async fn agree(
        db: &Db,
        config: &Config,
        clock: &Arc<dyn Clock>,
        wrap: WrapSettlement,
        serving: bool,
    ) -> Result<Self> {
        let (payments, mode) = (&config.payments, config.payments.mode);
        let pinned = meta::get(db, PAYMENTS).await?;
        if let Some(pinned) = pinned.as_ref().filter(|pinned| !pinned.starts_with(mode.as_str())) {
            return Err(refuse_change(pinned, mode.as_str()));
        }
        let chain = connect(db, config, serving).await?;
        let sandbox = (mode == PaymentMode::Sandbox).then(|| Sandbox {
            db: db.clone(),
            clock: clock.clone(),
            chain: chain.clone(),
        });
        let mut wanted = mode.to_string();
        let settles: Option<(Arc<dyn Settlement>, _, _)> = match (&sandbox, &payments.facilitator, &chain) {
            (Some(sandbox), _, _) => {
                Some((Arc::new(sandbox.clone()), Sandbox::TOKEN, " (sandbox: play money)"))
            }
            (None, Some(facilitator), Some(chain)) => {
                let token = Token::on_chain(chain.id()).with_context(|| {
                    format!(
                        "STYX_RPC_URL serves chain {}, and payments need Base or Base Sepolia",
                        chain.id()
                    )
                })?;
                wanted = format!("{mode} on {token}");
                let facilitator = Facilitator::new(facilitator, payments.timeout)?;
                if serving {
                    facilitator.check(&token, pinned.is_none()).await?;
                }
                let notice = if token.is_test { " (test network)" } else { "" };
                Some((Arc::new(OnChain { facilitator, chain: chain.clone(), token }), token, notice))
            }
            _ => None,
        };
        let till = settles.map(|(settlement, token, notice)| Till {
            settlement: wrap(settlement),
            token,
            payee: payments.payee,
            notice,
            timeout: payments.timeout,
        });
        if let Some((expected, till)) =
            payments.network.zip(till.as_ref()).filter(|(expected, till)| *expected != till.token)
        {
            bail!(
                "STYX_NETWORK is {expected}, but STYX_PAYMENTS and STYX_RPC_URL come to {}{}",
                till.token,
                till.notice
            );
        }

        let treasury = (mode == PaymentMode::X402).then_some(payments.payee);
        let pins = Pins { payments: wanted, treasury, chain_id: chain.as_ref().map(Chain::id) };
        pins.check(db).await?;
        Ok(Self { chain, till, sandbox, pins })
    }
}

impl Pins {
    async fn check(&self, db: &Db) -> Result<()> {
        if let Some(pinned) = meta::get(db, PAYMENTS).await?.filter(|pinned| *pinned != self.payments) {
            return Err(refuse_change(&pinned, &self.payments));
        }
        if let Some((pinned, ours)) = meta::get(db, treasury::ADDRESS).await?.zip(self.treasury) {
            ensure!(
                pinned == ours.to_string(),
                "this database's treasury is {pinned}, and BARDO_OWNER_ADDRESS is another. \
                 To change it, run `admin move-treasury` under the old setting first"
            );
        }
        Ok(())
    }

    /// For when all else has succeeded, so that a first start that fails leaves them open.
    pub async fn fix(&self, db: &Db) -> Result<()> {
        meta::settle(db, PAYMENTS, &self.payments).await?;
        // Another first start may have been quicker.
        self.check(db).await?;
        if let Some(treasury) = self.treasury {
            meta::settle(db, treasury::ADDRESS, &treasury.to_string()).await?;
        }
        if let Some(id) = self.chain_id {
            let mut tx = db.begin().await?;
            meta::set(&mut tx, CHAIN_ID, &id.to_string()).await?;
            tx.commit().await?;
        }
        self.check(db).await
    }
}

async fn connect(db: &Db, config: &Config, serving: bool) -> Result<Option<Chain>> {
    let Some(settings) = &config.chain else { return Ok(None) };
    let known = meta::get(db, CHAIN_ID).await?.map(|id| id.parse()).transpose()?;
    let chain = Chain::connect(settings, known).await?;
    let registries = [
        ("STYX_IDENTITY_REGISTRY", settings.identity_registry),
        ("STYX_REPUTATION_REGISTRY", config.market.reputation_registry),
    ];
    for (setting, registry) in registries {
        let Some(registry) = registry.filter(|_| serving) else { continue };
        match chain.check_contract(registry).await {
            Err(error) if error.is::<ChainFailed>() => {}
            checked => checked.with_context(|| format!("{setting} is wrong"))?,
        }
    }
    Ok(Some(chain))
}
