//! Puts the parts together: their state, their routes and their jobs.

mod admin;
mod audit;
mod edge;
mod erase;
mod meta;
mod openapi;
mod overview;
mod portal;
mod router;
mod terms;
mod work;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
pub use audit::Audit;
use shared_proto::{
    pricing::VaultPrices,
    time::{Clock, SystemClock},
};
use terms::{Pins, Terms};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use crate::vault::Swept;
use crate::{
    backends::{
        blobs,
        db::Db,
        hub::{self, Hub},
        secrets::Secrets,
    },
    clade::Clade,
    config::{Config, Role},
    http,
    identity::{Agents, Identity},
    jobs::{self, Worker},
    lethe::{self, Lethe},
    market::Market,
    payments::{Gate, Sandbox, Settlement},
    recall::Recall,
    reputation::{Reputations, SANDBOX_SCORE},
    treasury::{self, Nonces, Treasury},
    vault::Vault,
};

/// How long requests and jobs under way get to finish at shutdown: a settlement's default timeout, and a
/// little more. Cutting one off loses nothing.
const SHUTDOWN_WAIT: Duration = Duration::from_secs(35);
/// So that a long sweep, or a search of the chain, holds up no payment.
const WORKERS: usize = 4;

type WrapSettlement = Box<dyn FnOnce(Arc<dyn Settlement>) -> Arc<dyn Settlement> + Send>;

/// What the server takes from outside itself.
pub struct Seams {
    pub clock: Arc<dyn Clock>,
    /// Stands between the gate and whatever settles.
    pub settlement: WrapSettlement,
}

impl Default for Seams {
    fn default() -> Self {
        Self { clock: Arc::new(SystemClock), settlement: Box::new(|settlement| settlement) }
    }
}

#[derive(Clone)]
pub struct App {
    config: Arc<Config>,
    db: Db,
    clock: Arc<dyn Clock>,
    hub: Arc<dyn Hub>,
    secrets: Secrets,
    identity: Identity,
    sandbox: Option<Sandbox>,
    gate: Arc<Gate>,
    treasury: Option<Treasury>,
    vault: Vault,
    clade: Clade,
    recall: Recall,
    market: Market,
    lethe: Lethe,
}

impl App {
    /// Makes the stores if they are missing, and brings them up to date.
    pub async fn prepare(config: Config, seams: Seams) -> Result<Self> {
        let (app, pins) = Self::assemble(Db::migrated(&config.database).await?, config, seams, true).await?;
        app.vault.prepare_store().await?;
        app.recall.check_models().await?;
        pins.fix(&app.db).await?;
        app.secrets.adopt(&app.db, &app.config.master_key).await?;
        app.market.forget_lost_secret().await?;
        app.lethe.forget_lost_secret().await?;
        // So that a Redis that refuses us is in the log from the start.
        app.hub.wake().await;
        let mut recurring = vec![work::SWEEP_JOB];
        if let Some(treasury) = &app.treasury {
            treasury.begin_watching().await?;
            treasury.resume().await?;
            recurring.extend(treasury.chain.as_ref().map(|_| treasury::WATCH_JOB));
        }
        let mut tx = app.db.begin().await?;
        for kind in recurring {
            jobs::push(&mut tx, kind, "", app.clock.now()).await?;
        }
        tx.commit().await?;
        Ok(app)
    }

    /// Uses stores that a server has prepared.
    pub async fn attach(config: Config, seams: Seams) -> Result<Self> {
        let (app, _) = Self::assemble(Db::existing(&config.database).await?, config, seams, false).await?;
        app.vault.check_store().await?;
        app.secrets.adopt(&app.db, &app.config.master_key).await?;
        Ok(app)
    }

    async fn assemble(
        db: Db,
        config: Config,
        Seams { clock, settlement }: Seams,
        serving: bool,
    ) -> Result<(Self, Pins)> {
        let Terms { chain, till, sandbox, pins } =
            Terms::agree(&db, &config, &clock, settlement, serving).await?;
        let secrets = Secrets::unlock(&db, &config.master_key).await?;
        let agents = config.chain.as_ref().zip(chain.clone()).and_then(|(settings, chain)| {
            Some(Arc::new(Agents::new(chain, settings.identity_registry?, settings.agent_required)))
        });
        let identity = Identity {
            db: db.clone(),
            clock: clock.clone(),
            public_url: config.public_url.as_deref().map(Arc::from),
            admission: Arc::new(config.admission.clone()),
            operators: config.operators.clone().into(),
            chain: chain.clone(),
            agents,
        };
        let (public_url, blobs) = (config.public_url.clone(), blobs::open(&config.blobs));
        let notes = config.payments.facilitator.as_ref().map(|_| blobs.clone());
        let gate = Arc::new(Gate::new(
            db.clone(),
            clock.clone(),
            secrets.clone(),
            notes,
            till.clone(),
            public_url,
            work::decode,
        ));
        let vault = Vault {
            db: db.clone(),
            blobs,
            clock: clock.clone(),
            gate: gate.clone(),
            prices: if till.is_some() { VaultPrices::STANDARD } else { VaultPrices::FREE },
            limits: config.limits,
        };
        let nonces = Nonces::of(&db).await?;
        let treasury = till.map(|till| Treasury {
            db: db.clone(),
            clock: clock.clone(),
            secrets: secrets.clone(),
            identity: identity.clone(),
            gate: gate.clone(),
            till,
            chain: chain.filter(|_| sandbox.is_none()),
            key: config.payments.treasury_key.clone(),
            nonces,
        });
        let hub = hub::open(config.redis_url.as_deref())?;
        let clade = Clade { vault: vault.clone(), hub: hub.clone(), closing: CancellationToken::new() };
        let recall = Recall::new(vault.clone(), hub.clone(), identity.clone(), &config)?;
        let least_score = if sandbox.is_some() { SANDBOX_SCORE } else { 0 };
        let reputations =
            Reputations { identity: identity.clone(), config: Arc::new(config.market.clone()), least_score };
        let lethe = Lethe::new(gate.clone(), secrets.clone(), &recall, reputations.clone(), &config);
        let market = Market::new(vault.clone(), secrets.clone(), recall.models.clone(), reputations);
        Ok((
            Self {
                config: Arc::new(config),
                db,
                clock,
                hub,
                secrets,
                identity,
                sandbox,
                gate,
                treasury,
                vault,
                clade,
                recall,
                market,
                lethe,
            },
            pins,
        ))
    }

    /// Answers requests and runs jobs until `stop`, and then lets those under way finish.
    pub async fn run(&self, listener: TcpListener, stop: CancellationToken) {
        let deadline = async {
            stop.cancelled().await;
            tokio::time::sleep(SHUTDOWN_WAIT).await;
            tracing::warn!("Some work was cut off. Another server, or the next start, finishes it.");
        };
        tokio::select! {
            _ = async { tokio::join!(self.serve(listener, stop.clone()), self.work(&stop)) } => {}
            () = deadline => {}
        }
    }

    /// Answers requests until `stop`, and tells the workers of all servers of the jobs that they leave.
    pub async fn serve(&self, listener: TcpListener, stop: CancellationToken) {
        let requests = async {
            let end_waits = async {
                stop.cancelled().await;
                self.clade.closing.cancel();
            };
            let most = self.config.limits.connections;
            tokio::join!(http::listen(listener, self.router(), most, stop.clone()), end_waits);
            self.gate.drain().await;
        };
        let wake_ups = async {
            loop {
                self.db.job_became_due().await;
                self.hub.wake().await;
            }
        };
        tokio::select! { () = requests => {}, () = wake_ups => {}, () = self.hub.listen() => {} }
    }

    async fn work(&self, stop: &CancellationToken) {
        let worker = self.worker();
        futures_util::future::join_all((0..WORKERS).map(|_| worker.work(self.hub.wake_ups(), stop))).await;
    }

    pub async fn run_due_jobs(&self) -> Result<()> {
        self.worker().run_due(&CancellationToken::new()).await
    }

    fn worker(&self) -> Worker {
        let prefix = if self.config.role == Role::Lethe { lethe::JOBS } else { "" };
        Worker { db: self.db.clone(), clock: self.clock.clone(), handler: Arc::new(self.clone()), prefix }
    }

    /// Work that was cut off may still hold a connection, so this does not wait for long.
    pub async fn close(&self) {
        let _ = tokio::time::timeout(Duration::from_secs(5), self.db.close()).await;
    }
}
