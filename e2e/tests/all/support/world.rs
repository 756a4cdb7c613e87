//! A server in this process, with a clock that the test moves and jobs that run when it says.

use std::{
    ops::Deref,
    sync::{
        Arc, Mutex,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use golem::{BackupOptions, Credential, Golem, Init, Knowledge, Owner, Result, Settings};
use shared_proto::{
    api::VaultEntry,
    keys::SecretKey,
    sealed::ObjectType,
    time::{Clock, SystemClock, Timestamp},
};
use styx_server::app::{App, Seams};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{
    Api, Cli, Fault, Stack, Stores, block_on,
    facilitator::{Faults, Unreliable},
    stores::RUNTIME,
};

/// Stands still until it is moved.
pub struct TestClock(AtomicI64);

impl TestClock {
    pub fn at(time: Timestamp) -> Arc<Self> {
        Arc::new(Self(time.millis().into()))
    }
}

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.load(Ordering::SeqCst))
    }
}

pub struct World {
    pub url: String,
    pub app: App,
    /// What golems have told their user.
    pub notices: Arc<Mutex<Vec<String>>>,
    clock: Arc<TestClock>,
    faults: Faults,
    apps: Mutex<Vec<App>>,
    stop: CancellationToken,
    stores: Stores,
}

impl Deref for World {
    type Target = Stores;

    fn deref(&self) -> &Stores {
        &self.stores
    }
}

fn seams(clock: &Arc<TestClock>, faults: &Faults) -> Seams {
    let faults = faults.clone();
    Seams { clock: clock.clone(), settlement: Box::new(|sandbox| Arc::new(Unreliable { sandbox, faults })) }
}

fn serve(
    stores: &Stores,
    clock: &Arc<TestClock>,
    faults: &Faults,
    stop: &CancellationToken,
) -> (App, String) {
    let app = block_on(App::prepare(stores.config(), seams(clock, faults))).unwrap();
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (serving, stop) = (app.clone(), stop.clone());
    RUNTIME.spawn(async move { serving.serve(listener, stop).await });
    (app, url)
}

impl World {
    pub fn start(stack: Stack) -> Self {
        Self::with(stack, &[])
    }

    pub fn with(stack: Stack, settings: &[(&'static str, &str)]) -> Self {
        Self::on(Stores::new(stack, settings))
    }

    pub fn on(stores: Stores) -> Self {
        let clock = TestClock::at(SystemClock.now());
        let (faults, stop) = (Faults::default(), CancellationToken::new());
        let (app, url) = serve(&stores, &clock, &faults, &stop);
        Self {
            url,
            apps: Mutex::new(vec![app.clone()]),
            app,
            notices: Arc::default(),
            clock,
            faults,
            stop,
            stores,
        }
    }

    /// Starts another server on the same stores, and gives it with its URL.
    pub fn second_server(&self) -> (App, String) {
        let (app, url) = serve(&self.stores, &self.clock, &self.faults, &self.stop);
        self.apps.lock().unwrap().push(app.clone());
        (app, url)
    }

    /// For another server with this world's clock and facilitator.
    pub(super) fn seams(&self) -> Seams {
        seams(&self.clock, &self.faults)
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Moves the clock, with the server asleep.
    pub fn skip(&self, span: Duration) {
        self.clock.0.fetch_add(span.as_millis() as i64, Ordering::SeqCst);
    }

    /// Moves the clock, and runs the jobs that are then due.
    pub fn pass(&self, span: Duration) {
        self.skip(span);
        block_on(self.app.run_due_jobs()).unwrap();
    }

    pub fn next_settlement(&self, fault: Fault) {
        self.faults.lock().unwrap().push_back(fault);
    }

    pub fn audit(&self) -> serde_json::Value {
        serde_json::json!(block_on(self.app.audit()).unwrap())
    }

    pub fn faults_in_audit(&self) -> Vec<String> {
        block_on(self.app.audit()).unwrap().faults
    }

    #[track_caller]
    pub fn assert_audit_is_clean(&self) {
        assert_eq!(self.faults_in_audit(), [""; 0]);
    }

    pub fn settings(&self, home: &str) -> Settings {
        let mut settings = Settings::new(self.path(home), self.path("owner-dir"));
        let notices = self.notices.clone();
        (settings.url, settings.clock) = (Some(self.url.clone()), self.clock.clone());
        settings.model.name = Some("none".into());
        settings.observer = Some(Arc::new(move |event| {
            if let golem::Event::Notice(text) = event {
                notices.lock().unwrap().push(text.into());
            }
        }));
        settings
    }

    pub fn credential(&self, owner: &str) -> Credential {
        Credential::KeyFile(self.path(&format!("{owner}.key")))
    }

    /// Options for a golem of the owner "alice".
    pub fn options(&self, name: &str) -> Init {
        let mut options = Init::default();
        (options.name, options.owner) = (Some(name.parse().unwrap()), Some(self.credential("alice")));
        options
    }

    /// Enrols a golem of alice's, whose home is named as it is. It buys no credit unasked.
    pub fn golem(&self, name: &str) -> Golem {
        Golem::init(self.settings(name), self.options(name)).unwrap();
        self.budget(name, "top_up = 0")
    }

    /// Like [`Self::golem`], but it has opted in to the searchable index.
    pub fn searchable(&self, name: &str) -> Golem {
        self.golem(name);
        self.budget(name, "top_up = 0\n[recall]\nsearchable = true")
    }

    /// Opens a golem with these lines as its budget.
    pub fn budget(&self, home: &str, lines: &str) -> Golem {
        std::fs::write(self.path(&format!("{home}/golem.toml")), format!("[budget]\n{lines}")).unwrap();
        Golem::open(self.settings(home)).unwrap()
    }

    pub fn credit(&self) -> golem::Credit {
        golem::Credit::connect(self.settings("nobody"), &self.credential("alice")).unwrap()
    }

    /// Enrols a golem of another owner, mallory.
    pub fn strangers_golem(&self, name: &str) -> Golem {
        let mut options = self.options(name);
        options.owner = Some(self.credential("mallory"));
        Golem::init(self.settings(name), options).unwrap().0
    }

    pub fn heir(&self, name: &str, of: &str) -> Result<(Golem, golem::Restored)> {
        let mut options = self.options(name);
        options.inherit = Some(of.parse().unwrap());
        Golem::init(self.settings(name), options).map(|(golem, born)| (golem, born.inherited.unwrap()))
    }

    pub fn owner(&self) -> Owner {
        Owner::connect(self.settings("nobody"), &self.credential("alice")).unwrap()
    }

    pub fn key(&self, file: &str) -> SecretKey {
        std::fs::read_to_string(self.path(file)).unwrap().parse().unwrap()
    }

    pub fn anonymous(&self) -> Api {
        Api::anonymous(&self.url)
    }

    /// Signed in with the key in `file`, to the account of `owner`.
    pub fn api(&self, file: &str, owner: &str) -> Api {
        Api::sign_in(&self.url, self.key(file), self.key(&format!("{owner}.key")))
    }

    /// Enrols a golem of alice's, and signs in as it.
    pub fn golem_api(&self, name: &str) -> Api {
        self.golem(name);
        self.api(&format!("{name}/golem.key"), "alice")
    }

    pub fn cli(&self, home: &str) -> Cli {
        Cli::new(self, &self.url, home)
    }

    /// Has the golem learn one thing and back up, and gives the bundle.
    pub fn learn_and_back_up(&self, golem: &Golem, content: &str) -> VaultEntry {
        golem.remember(Knowledge::new(content)).unwrap();
        let delivery = golem.backup(BackupOptions::default()).unwrap().delivery;
        assert!(delivery.obstacle.is_none(), "{:?}", delivery.obstacle);
        delivery
            .uploaded
            .into_iter()
            .map(|bought| bought.value)
            .rfind(|entry| entry.object_type == ObjectType::Bundle)
            .unwrap()
    }

    pub fn export(&self, golem: &Golem) -> String {
        let mut lines = Vec::new();
        golem.export(&mut lines).unwrap();
        String::from_utf8(lines).unwrap()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.stop.cancel();
        self.apps.lock().unwrap().iter().for_each(|app| block_on(app.close()));
    }
}
