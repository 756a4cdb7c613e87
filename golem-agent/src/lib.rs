//! Memory for an agent that outlives it.
//!
//! A [`Golem`] keeps what an agent has learned in a local, searchable store (its Grimoire), and backs it
//! up to a Styx server, end-to-end encrypted. An [`Owner`] enrols and revokes golems. The `golem` command,
//! but for its knowledge browser, its MCP server and its gateway, uses nothing but what is exported here.
//!
//! Every call blocks. From async code, make it on a blocking thread.
//!
//! ```
//! use golem::{Golem, Init, Knowledge, Settings};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut settings = Settings::new(folder.path().join("home"), folder.path().join("owner"));
//! settings.enabled = Some(false); // Stay offline.
//! let (golem, _) = Golem::init(settings, Init::default())?;
//! golem.remember(Knowledge::new("Gas on Base is cheapest on Sunday mornings"))?;
//! assert_eq!(golem.recall("When is gas cheapest?", 5)?.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | Make a golem, or open the one that the `golem` command uses | [`Golem::init`]; [`Golem::open`] with [`Settings::from_env`] |
//! | Write and read | [`Golem::remember`], [`Golem::recall`], [`Golem::search`], [`Golem::forget`], [`Golem::import`] |
//! | Back up, and share with siblings | [`Golem::sync`] once, or [`Golem::run`] on a thread of its own |
//! | Learn from what happens | [`Golem::report`], [`Golem::predict`] |
//! | Trade, or use the commons | [`Golem::market`], [`Golem::lethe`] |
//! | End, and begin again | [`Golem::die`], [`Init::inherit`] |
//!
//! Each thread opens its own [`Golem`]; any number may share a home. An [`Error`] has a [`kind`](Error::kind) for
//! programs. An upload that cannot be sent is no error: it waits in a queue, and [`Delivery::obstacle`] says why.
//! Structs gain fields, so start from their `new` or `default`, and then set what you need. The crate's
//! `examples` folder has whole programs.

// Each module imports only those listed after it.

#[doc(hidden)]
pub mod cli;

mod tui;

mod mcp;

mod gateway;

mod phrases;

mod api;

mod facade;

mod browse;

mod sleepwalker;

mod life;

mod chain;

mod styx;

mod grimoire;

mod reasoner;

mod exchange;

mod home;

mod events;

mod error;

pub use api::LocalApi;
pub use chain::Ether;
pub use error::{Error, ErrorKind, Result};
pub use events::{Event, Observer, Unit};
pub use exchange::{DateOrder, Format, ImportOptions};
pub use facade::{
    Acquired, Backup, BackupOptions, Born, Checked, Consulted, Credential, Credit, Discrepancy, Enrolment,
    Finding, Frame, Funds, Golem, Health, Heart, Init, Lethe, LetheReport, Market, MentalModels, MoveOptions,
    Moved, Offer, Owner, Pairing, Profile, Published, Reconciled, Registered, Registration, Rekeyed,
    Restored, RunOptions, Sleepwalker, Status, Subscription, Synced, Verification, Ware,
};
pub use grimoire::{
    Decided, Entry, Farewell, Held, History, Hit, Imported, Indexed, LetheSuccessTracker, PublishTrigger,
    QueryTrigger, Recalled, Success,
};
pub use home::{Budget, LetheSettings, ModelSettings, Settings};
pub use life::{Beat, MentalModel, ModelRecord, Scaffold, Scaffolds, Utterance};
/// The ids, amounts and wire types that this crate's calls take and give.
pub use shared_proto as proto;
pub use shared_proto::{grimoire::Knowledge, recall::Query};
pub use sleepwalker::{
    Accuracy, Artifact, ArtifactState, Calibration, Judgement, Kept, Observed, PoolTotals, Recipe,
    RecipeTest, Sales, TrackRecord, tools,
};
pub use styx::{Bought, Delivery, Heard, IndexReport, Mended, Oracle, Preview, Spent, Uploaded, Waiting};
