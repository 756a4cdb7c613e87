//! What the tests stand on.

mod api;
mod chain;
mod facilitator;
mod market;
mod mortal;
mod process;
mod proxy;
mod site;
mod stores;
mod terminal;
mod valkey;
mod world;

pub use api::{Api, Call, Reply};
pub use chain::Chain;
pub use facilitator::Fault;
pub use market::Wares;
pub use mortal::Mortal;
pub use process::{Cli, Server};
pub use proxy::Proxy;
use shared_proto::{ids::Bytes32, money::Usdc};
pub use site::{Asked, Page, Site};
pub use stores::{Stack, Stores, WITHOUT_DEFENCES, block_on};
pub use terminal::Terminal;
pub use valkey::Valkey;
pub use world::{TestClock, World};

/// Makes two tests of each function, which takes the stack to run on.
macro_rules! on_both_stacks {
    ($($test:ident),+ $(,)?) => {
        mod embedded {
            $(#[test] fn $test() { super::$test(crate::support::Stack::Embedded) })+
        }

        mod postgres_s3 {
            $(
                #[test]
                #[ignore = "needs PostgreSQL and S3, which scripts/test provides"]
                fn $test() { super::$test(crate::support::Stack::PostgresS3) }
            )+
        }
    };
}

/// The same for tests that need the local chain too.
macro_rules! on_chain {
    ($($test:ident),+ $(,)?) => {
        on_chain!(@ embedded Embedded $($test)+);
        on_chain!(@ postgres_s3 PostgresS3 $($test)+);
    };
    (@ $name:ident $stack:ident $($test:ident)+) => {
        mod $name {
            $(
                #[test]
                #[ignore = "needs the local chain, which scripts/test provides"]
                fn $test() { super::$test(crate::support::Stack::$stack) }
            )+
        }
    };
}

/// Waits for something that another process does. The limit only ends a test that would hang.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
    while !is_so() {
        assert!(std::time::Instant::now() < deadline, "it never came to be that {what}");
        std::thread::sleep(std::time::Duration::from_millis(25));
    }
}

/// Chance that a seed repeats.
pub struct Dice(pub Bytes32);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = Bytes32::sha256(self.0.0);
        usize::from(u16::from_be_bytes([self.0.0[0], self.0.0[1]])) % bound
    }
}

/// Bytes that do not compress.
pub fn noise(size: usize) -> Vec<u8> {
    let (seed, mut bytes) = (Bytes32::random(), Vec::with_capacity(size + 32));
    while bytes.len() < size {
        bytes.extend(Bytes32::sha256([&seed.0[..], &bytes.len().to_be_bytes()].concat()).0);
    }
    bytes.truncate(size);
    bytes
}

/// The text of each hit of a recall.
pub fn contents(result: &serde_json::Value) -> Vec<&str> {
    result["hits"].as_array().unwrap().iter().map(|hit| hit["content"].as_str().unwrap()).collect()
}

pub fn usdc(amount: &str) -> Usdc {
    amount.parse().unwrap()
}

pub fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.windows(needle.len()).any(|window| window == needle)
}

/// Runs `count` copies of `work` at once, each given its number.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&std::sync::Barrier::new(count), &work);
    std::thread::scope(|scope| {
        let spawn = |number| {
            scope.spawn(move || {
                start.wait();
                work(number)
            })
        };
        (0..count).map(spawn).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// A sync that must do all of its work.
#[track_caller]
pub fn sync(golem: &golem::Golem) -> golem::Synced {
    let synced = golem.sync(None).unwrap();
    assert!(synced.delivery.obstacle.is_none(), "{:?}", synced.delivery.obstacle);
    synced
}

/// Remembers an entry that is given as JSON.
pub fn learn(golem: &golem::Golem, fields: serde_json::Value) -> shared_proto::ids::EntryId {
    golem.remember(serde_json::from_str(&fields.to_string()).unwrap()).unwrap().id
}

/// What `scripts/test` provides under this name.
pub fn provided(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run scripts/test"))
}
