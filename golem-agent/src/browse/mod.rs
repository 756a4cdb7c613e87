//! The rules by which a Grimoire is browsed, which `docs/browsing.md` states and the portal follows too.

mod card;
mod diff;
mod filter;
mod graph;
mod rank;
mod shelf;
mod words;

pub use card::{Card, Category};
pub use diff::{Revision, diff};
pub use filter::{Feeling, Filter};
pub use graph::{Edge, Graph, Node};
pub use rank::{Ask, Cosines, Listing, Sort};
pub use shelf::Shelf;
use words::Terms;
pub use words::{MAX_QUERY_CHARS, is_short};
