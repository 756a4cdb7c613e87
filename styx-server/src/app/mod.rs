//! Puts the parts together: their state, their routes and their jobs.

mod audit;
mod meta;
mod openapi;
mod router;
mod work;

use std::sync::Arc;

use anyhow::Result;
pub use audit::Audit;
use shared_proto::{
    api::PaymentMode,
    pricing::VaultPrices,
    time::{Clock, SystemClock},
};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use crate::vault::Swept;
use crate::{
    backends::{blobs, db::Db},
    config::Config,
    http,
    identity::Identity,
    jobs::{self, Worker},
    payments::{Gate, Sandbox, Settlement, Till},
    vault::Vault,
};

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
    identity: Identity,
    sandbox: Option<Sandbox>,
    gate: Arc<Gate>,
    vault: Vault,
}

impl App {
    /// Makes the stores if they are missing, and brings them up to date.
    pub async fn prepare(config: Config, seams: Seams) -> Result<Self> {
        let app = Self::assemble(Db::migrated(&config.database).await?, config, seams);
        app.vault.prepare_store().await?;
        let mut tx = app.db.begin().await?;
        jobs::push(&mut tx, work::SWEEP_JOB, "", app.clock.now()).await?;
        tx.commit().await?;
        Ok(app)
    }

    /// Uses stores that a server has prepared.
    pub async fn attach(config: Config, seams: Seams) -> Result<Self> {
        let app = Self::assemble(Db::existing(&config.database).await?, config, seams);
        app.vault.check_store().await?;
        Ok(app)
    }

    fn assemble(db: Db, config: Config, Seams { clock, settlement }: Seams) -> Self {
        let sandbox = (config.payments.mode == PaymentMode::Sandbox)
            .then(|| Sandbox { db: db.clone(), clock: clock.clone() });
        let till = sandbox.clone().map(|sandbox| Till {
            settlement: settlement(Arc::new(sandbox)),
            token: Sandbox::TOKEN,
            payee: config.payments.payee,
            notice: " (sandbox: play money)",
        });
        let prices = if till.is_some() { VaultPrices::STANDARD } else { VaultPrices::FREE };
        let gate =
            Arc::new(Gate::new(db.clone(), clock.clone(), till, config.public_url.clone(), work::decode));
        let identity = Identity {
            db: db.clone(),
            clock: clock.clone(),
            public_url: config.public_url.as_deref().map(Arc::from),
            admission: Arc::new(config.admission.clone()),
        };
        let vault = Vault {
            db: db.clone(),
            blobs: blobs::open(&config.blobs),
            clock: clock.clone(),
            gate: gate.clone(),
            prices,
            staging_bytes: config.limits.staging_bytes,
        };
        Self { config: Arc::new(config), db, clock, identity, sandbox, gate, vault }
    }

    /// Answers requests until `stop`.
    pub async fn serve(&self, listener: TcpListener, stop: CancellationToken) {
        http::listen(listener, self.router(), stop).await;
    }

    /// Runs jobs until `stop`. There are two workers, so that a long sweep holds up no payment.
    pub async fn work(&self, stop: CancellationToken) {
        let worker = self.worker();
        tokio::join!(worker.work(stop.clone()), worker.work(stop));
    }

    pub async fn run_due_jobs(&self) -> Result<()> {
        self.worker().run_due().await
    }

    fn worker(&self) -> Worker {
        Worker { db: self.db.clone(), clock: self.clock.clone(), handler: Arc::new(self.clone()) }
    }

    /// Renews and deletes Vault entries, and forgets expired sessions and keys.
    pub async fn sweep(&self) -> Result<Swept> {
        let swept = self.vault.sweep().await?;
        self.identity.purge().await?;
        self.gate.purge().await?;
        Ok(swept)
    }

    pub async fn invite(&self) -> Result<String> {
        self.identity.invite().await
    }

    /// Starts the jobs that were given up, and says how many they were.
    pub async fn retry_jobs(&self) -> Result<u64> {
        jobs::revive(&self.db, self.clock.now()).await
    }

    pub async fn close(&self) {
        self.db.close().await;
    }
}
