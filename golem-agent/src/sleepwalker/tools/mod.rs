//! The observatory: tools that read a chain, or a recording of one.
//!
//! They are read-only by type. An [`Observatory`] is made from settings alone, so it holds no key, and its link to a
//! node can ask only for blocks, logs, code, storage and the results of calls. It runs nothing but a [`ReadTool`]:
//!
//! ```
//! use golem::{Settings, tools::{ImpermanentLoss, Observatory}};
//!
//! let observatory = Observatory::new(Settings::new("no-home", "no-owner"))?;
//! assert_eq!(observatory.run(&ImpermanentLoss::new(4.0, None))?["loss"], 0.2);
//! # Ok::<(), golem::Error>(())
//! ```
//!
//! No other type can be one:
//!
//! ```compile_fail,E0277
//! struct Trade;
//! impl golem::tools::ReadTool for Trade {}
//! ```
//!
//! And nothing reaches the link itself:
//!
//! ```compile_fail,E0624
//! fn send(observatory: &golem::tools::Observatory) {
//!     let _ = observatory.reader();
//! }
//! ```

mod history;
mod others;
mod trade;

use std::path::PathBuf;

pub use history::{ClassifyRegime, ComputeLvr, ComputeVpin, OrderFlow};
pub use others::{ImpermanentLoss, ReadAgent};
use serde_json::Value;
use shared_proto::ids::Address;
pub use trade::{CompareVenues, MevRisk, PriceImpact, Trade};

use crate::{
    chain::Reader,
    error::Result,
    home::{Config, Settings},
};

mod sealed {
    pub trait Reads {
        fn read(&self, observatory: &super::Observatory) -> crate::error::Result<serde_json::Value>;
    }
}
use sealed::Reads;

/// A tool of the observatory's. Only this crate's own are.
pub trait ReadTool: Reads {}
impl ReadTool for ClassifyRegime {}
impl ReadTool for CompareVenues {}
impl ReadTool for ComputeLvr {}
impl ReadTool for ComputeVpin {}
impl ReadTool for ImpermanentLoss {}
impl ReadTool for MevRisk {}
impl ReadTool for OrderFlow {}
impl ReadTool for PriceImpact {}
impl ReadTool for ReadAgent {}

/// A pool's past.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum History {
    /// A file of logs. If it has several pools, one must be named.
    Logs(PathBuf, Option<Address>),
    /// A pool on the chain, over so many of the last blocks.
    Chain(Address, u64),
}

/// A pool as it stands.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Venue {
    Chain(Address),
    /// A file that has a V3 pool's ticks.
    Ticks(PathBuf),
}

pub struct Observatory {
    config: Config,
}

impl Observatory {
    /// It needs no golem. [`Settings::chain_url`] is for the tools that ask a node.
    pub fn new(settings: Settings) -> Result<Self> {
        Ok(Self { config: Config::load(settings)? })
    }

    pub(crate) fn of(config: &Config) -> Self {
        Self { config: config.clone() }
    }

    /// Gives a JSON object. Amounts that are exact are strings of raw units.
    pub fn run(&self, tool: &impl ReadTool) -> Result<Value> {
        tool.read(self)
    }

    fn reader(&self) -> Result<Reader> {
        Reader::new(&self.config)
    }
}
