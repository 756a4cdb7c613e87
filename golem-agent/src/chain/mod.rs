//! Chain intelligence: following a chain or a recording of one, and keeping the state of its protocols.
//! All of it only reads, but for the minting of an owner's ERC-8004 id.

mod abi;
mod cortex;
mod event;
mod family;
mod identify;
mod known;
mod log;
mod mint;
mod pool;
mod protocols;
mod reader;
mod recording;
mod rpc;
mod swap;
mod ticks;
mod triage;
mod witness;

pub use abi::{Erc20, Erc4626, Erc8004};
pub use cortex::CorticalState;
pub use event::{Event, Swap, function_named};
pub use family::Family;
pub use identify::{Discovery, implementation_of, read_pool};
pub use log::{Block, Header};
pub use mint::Ether;
pub use pool::{Concentrated, Curve, Mark, Pool, Token, float};
pub use protocols::{Protocols, Step};
pub use reader::Reader;
pub use recording::Recording;
pub use rpc::Rpc;
pub use swap::Quote;
pub use triage::{Curio, Triage};
pub use witness::{Place, Witness, shifting};
