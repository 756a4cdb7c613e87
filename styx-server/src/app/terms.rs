//! What a database's money is. It is fixed at its first start, so that play money never turns real.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use shared_proto::{api::PaymentMode, time::Clock, x402::Token};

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
        if let Some(pinned) =
            meta::get(db, PAYMENTS).await?.filter(|pinned| !pinned.starts_with(mode.as_str()))
        {
            return Err(refuse_change(&pinned, mode.as_str()));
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
                    facilitator.check(&token).await?;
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

        let pinned = meta::settle(db, PAYMENTS, &wanted).await?;
        if pinned != wanted {
            return Err(refuse_change(&pinned, &wanted));
        }
        if mode == PaymentMode::X402 {
            let address = meta::settle(db, treasury::ADDRESS, &payments.payee.to_string()).await?;
            ensure!(
                address == payments.payee.to_string(),
                "this database's treasury is {address}, and BARDO_OWNER_ADDRESS is another. \
                 To change it, run `admin move-treasury` under the old setting first"
            );
        }
        if let Some(chain) = chain.as_ref().filter(|_| serving) {
            let mut tx = db.begin().await?;
            meta::set(&mut tx, CHAIN_ID, &chain.id().to_string()).await?;
            tx.commit().await?;
        }
        Ok(Self { chain, till, sandbox })
    }
}

async fn connect(db: &Db, config: &Config, serving: bool) -> Result<Option<Chain>> {
    let Some(settings) = &config.chain else { return Ok(None) };
    let known = meta::get(db, CHAIN_ID).await?.map(|id| id.parse()).transpose()?;
    let chain = Chain::connect(settings, known).await?;
    if let Some(registry) = settings.identity_registry.filter(|_| serving) {
        match chain.check_contract(registry).await {
            Err(error) if error.is::<ChainFailed>() => {}
            checked => checked.context("STYX_IDENTITY_REGISTRY is wrong")?,
        }
    }
    Ok(Some(chain))
}
