//! What a log means, whichever protocol wrote it.

use alloy_primitives::{Address, B256, Bytes, I256, U256, keccak256};
use alloy_sol_types::SolEvent;

use super::{
    Family,
    abi::{Admin, Erc20, Erc4626, Governor, Lending, V2, V3, V4},
    log::Log,
};

#[derive(Debug, Clone)]
pub struct Swap {
    pub sender: Address,
    pub recipient: Address,
    /// Into the pool.
    pub amounts: [I256; 2],
    /// A V3 pool's square root of the price, liquidity and tick afterwards.
    pub after: Option<(U256, u128, i32)>,
}

#[derive(Debug, Clone)]
pub enum Event {
    Swap(Swap),
    /// Liquidity is added or taken. A V3 position has its ticks and its liquidity.
    Liquidity {
        is_added: bool,
        amounts: [U256; 2],
        position: Option<(i32, i32, u128)>,
    },
    Reserves([U256; 2]),
    Initialized {
        sqrt_price: U256,
        tick: i32,
    },
    /// A V3 pool has its fee and its spacing.
    Created {
        pool: Address,
        tokens: [Address; 2],
        tier: Option<(u32, i32)>,
    },
    /// A V4 pool is made.
    Hooked {
        pool: B256,
        fee: u32,
        hooks: Address,
    },
    /// A contract's code, or who may change it, is another.
    Control {
        what: &'static str,
        from: Option<Address>,
        to: Address,
    },
    Transfer {
        from: Address,
        to: Address,
        amount: U256,
    },
    Approval {
        owner: Address,
        spender: Address,
        amount: U256,
    },
    /// A deposit in a vault, or a withdrawal.
    Shares {
        is_deposit: bool,
        assets: U256,
        shares: U256,
    },
    /// Each call has its target, and its function's signature or else its data.
    Proposal {
        id: U256,
        proposer: Address,
        calls: Vec<(Address, String, Bytes)>,
        ends: U256,
        description: String,
    },
    Decided {
        id: U256,
        is_executed: bool,
    },
    /// `affects` is the strategies that it bears on.
    Parameter {
        name: &'static str,
        of: Option<String>,
        from: Option<String>,
        to: String,
        affects: &'static str,
    },
}

/// Functions that a proposal may call, with the parameter that each sets.
const SETTERS: [(&str, &str); 13] = [
    ("setFeeProtocol(uint8,uint8)", "protocol fee"),
    ("enableFeeAmount(uint24,int24)", "fee tier"),
    ("setOwner(address)", "owner"),
    ("transferOwnership(address)", "owner"),
    ("upgradeTo(address)", "implementation"),
    ("upgradeToAndCall(address,bytes)", "implementation"),
    ("upgradeAndCall(address,address,bytes)", "implementation"),
    ("configureReserveAsCollateral(address,uint256,uint256,uint256)", "liquidation threshold"),
    ("setReserveFactor(address,uint256)", "reserve factor"),
    ("_setCollateralFactor(address,uint256)", "collateral factor"),
    ("_setReserveFactor(uint256)", "reserve factor"),
    ("setVotingPeriod(uint32)", "voting period"),
    ("transfer(address,uint256)", "treasury balance"),
];

/// The signature of a call that it knows, and the parameter that this sets.
pub fn function_named(signature: &str, data: &[u8]) -> Option<(&'static str, &'static str)> {
    let is_called = |known: &str| {
        if signature.is_empty() { data.starts_with(&keccak256(known)[..4]) } else { known == signature }
    };
    SETTERS.into_iter().find(|(known, _)| is_called(known))
}

fn read<E: SolEvent>(log: &Log) -> Option<E> {
    let fits = log.topics.first() == Some(&E::SIGNATURE_HASH)
        && log.topics.len() == <E::TopicList as alloy_sol_types::TopicList>::COUNT;
    fits.then(|| E::decode_raw_log_validate(&log.topics, &log.data).ok()).flatten()
}

fn pools(log: &Log) -> Option<(Family, Event)> {
    let liquidity = |is_added, amount0, amount1, position| Event::Liquidity {
        is_added,
        amounts: [amount0, amount1],
        position,
    };
    let v3 = read::<V3::Swap>(log)
        .map(|it| {
            let after = Some((U256::from(it.sqrtPrice), it.liquidity, it.tick.as_i32()));
            Event::Swap(Swap {
                sender: it.sender,
                recipient: it.recipient,
                amounts: [it.amount0, it.amount1],
                after,
            })
        })
        .or_else(|| {
            read::<V3::Mint>(log).map(|it| {
                liquidity(
                    true,
                    it.amount0,
                    it.amount1,
                    Some((it.lower.as_i32(), it.upper.as_i32(), it.liquidity)),
                )
            })
        })
        .or_else(|| {
            read::<V3::Burn>(log).map(|it| {
                liquidity(
                    false,
                    it.amount0,
                    it.amount1,
                    Some((it.lower.as_i32(), it.upper.as_i32(), it.liquidity)),
                )
            })
        })
        .or_else(|| {
            read::<V3::Initialize>(log)
                .map(|it| Event::Initialized { sqrt_price: U256::from(it.sqrtPrice), tick: it.tick.as_i32() })
        });
    let v2 = || {
        let net = |into: U256, out: U256| I256::from_raw(into.wrapping_sub(out));
        read::<V2::Swap>(log)
            .map(|it| {
                Event::Swap(Swap {
                    sender: it.sender,
                    recipient: it.to,
                    amounts: [net(it.in0, it.out0), net(it.in1, it.out1)],
                    after: None,
                })
            })
            .or_else(|| {
                read::<V2::Sync>(log)
                    .map(|it| Event::Reserves([U256::from(it.reserve0), U256::from(it.reserve1)]))
            })
            .or_else(|| read::<V2::Mint>(log).map(|it| liquidity(true, it.amount0, it.amount1, None)))
            .or_else(|| read::<V2::Burn>(log).map(|it| liquidity(false, it.amount0, it.amount1, None)))
    };
    v3.map(|event| (Family::UniswapV3Pool, event)).or_else(|| Some((Family::UniswapV2Pair, v2()?)))
}

fn others(log: &Log) -> Option<(Family, Event)> {
    use Family::{Erc20Token, Erc4626Vault, UniswapV2Factory, UniswapV3Factory, UniswapV4PoolManager};
    let shares = |is_deposit, assets, shares| (Erc4626Vault, Event::Shares { is_deposit, assets, shares });
    let decided = |id, is_executed| (Family::Governor, Event::Decided { id, is_executed });
    let control = |what, from, to| (Family::Unknown, Event::Control { what, from, to });
    read::<Erc20::Transfer>(log)
        .map(|it| (Erc20Token, Event::Transfer { from: it.from, to: it.to, amount: it.amount }))
        .or_else(|| {
            read::<Erc20::Approval>(log).map(|it| {
                (Erc20Token, Event::Approval { owner: it.owner, spender: it.spender, amount: it.amount })
            })
        })
        .or_else(|| read::<Erc4626::Deposit>(log).map(|it| shares(true, it.assets, it.shares)))
        .or_else(|| read::<Erc4626::Withdraw>(log).map(|it| shares(false, it.assets, it.shares)))
        .or_else(|| {
            read::<V3::PoolCreated>(log).map(|it| {
                (
                    UniswapV3Factory,
                    Event::Created {
                        pool: it.pool,
                        tokens: [it.token0, it.token1],
                        tier: Some((it.fee.to(), it.spacing.as_i32())),
                    },
                )
            })
        })
        .or_else(|| {
            read::<V2::PairCreated>(log).map(|it| {
                (
                    UniswapV2Factory,
                    Event::Created { pool: it.pair, tokens: [it.token0, it.token1], tier: None },
                )
            })
        })
        .or_else(|| {
            read::<V4::Initialize>(log).map(|it| {
                (UniswapV4PoolManager, Event::Hooked { pool: it.id, fee: it.fee.to(), hooks: it.hooks })
            })
        })
        .or_else(|| read::<Admin::Upgraded>(log).map(|it| control("implementation", None, it.implementation)))
        .or_else(|| read::<Admin::BeaconUpgraded>(log).map(|it| control("beacon", None, it.beacon)))
        .or_else(|| read::<Admin::AdminChanged>(log).map(|it| control("admin", Some(it.from), it.to)))
        .or_else(|| read::<Admin::OwnershipTransferred>(log).map(|it| control("owner", Some(it.from), it.to)))
        .or_else(|| read::<V3::OwnerChanged>(log).map(|it| control("owner", Some(it.from), it.to)))
        .or_else(|| read::<Governor::ProposalExecuted>(log).map(|it| decided(it.id, true)))
        .or_else(|| read::<Governor::ProposalCanceled>(log).map(|it| decided(it.id, false)))
        .or_else(|| {
            let it = read::<Governor::ProposalCreated>(log)?;
            let calls = it
                .targets
                .into_iter()
                .zip(it.signatures)
                .zip(it.calldatas)
                .map(|((to, signature), data)| (to, signature, data))
                .collect();
            Some((
                Family::Governor,
                Event::Proposal {
                    id: it.id,
                    proposer: it.proposer,
                    calls,
                    ends: it.end,
                    description: it.description,
                },
            ))
        })
}

fn parameters(log: &Log) -> Option<Event> {
    const POOLS: &str = "liquidity provision, routing";
    const LOANS: &str = "lending, leverage";
    const VOTES: &str = "governance";
    let changed = |name, of: Option<Address>, from: U256, to: U256, affects| Event::Parameter {
        name,
        of: of.map(|of| format!("{of:#x}")),
        from: Some(from.to_string()),
        to: to.to_string(),
        affects,
    };
    let set = |name, of, to, affects| Event::Parameter { name, of, from: None, to, affects };
    let part = |share: u8| if share == 0 { "none".into() } else { format!("1/{share}") };
    let parts = |first, second| {
        if first == second {
            format!("{} of the fees", part(first))
        } else {
            format!("{} of token0's fees and {} of token1's", part(first), part(second))
        }
    };
    read::<V3::SetFeeProtocol>(log)
        .map(|it| Event::Parameter {
            name: "protocol fee",
            of: None,
            from: Some(parts(it.old0, it.old1)),
            to: parts(it.new0, it.new1),
            affects: POOLS,
        })
        .or_else(|| {
            read::<V3::FeeAmountEnabled>(log).map(|it| {
                set(
                    "fee tier",
                    Some(format!("{} pips", it.fee)),
                    format!("enabled, with a tick spacing of {}", it.spacing),
                    POOLS,
                )
            })
        })
        .or_else(|| {
            read::<V4::ProtocolFeeUpdated>(log)
                .map(|it| set("protocol fee", Some(it.id.to_string()), it.fee.to_string(), POOLS))
        })
        .or_else(|| {
            let it = read::<Lending::CollateralConfigurationChanged>(log)?;
            Some(set(
                "liquidation threshold",
                Some(format!("{:#x}", it.asset)),
                format!("{} bps, with an LTV of {} bps", it.threshold, it.ltv),
                LOANS,
            ))
        })
        .or_else(|| {
            read::<Lending::ReserveFactorChanged>(log)
                .map(|it| changed("reserve factor", Some(it.asset), it.from, it.to, LOANS))
        })
        .or_else(|| {
            read::<Lending::BorrowCapChanged>(log)
                .map(|it| changed("borrow cap", Some(it.asset), it.from, it.to, LOANS))
        })
        .or_else(|| {
            read::<Lending::SupplyCapChanged>(log)
                .map(|it| changed("supply cap", Some(it.asset), it.from, it.to, LOANS))
        })
        .or_else(|| {
            read::<Lending::NewCollateralFactor>(log)
                .map(|it| changed("collateral factor", Some(it.market), it.from, it.to, LOANS))
        })
        .or_else(|| {
            read::<Lending::NewReserveFactor>(log)
                .map(|it| changed("reserve factor", None, it.from, it.to, LOANS))
        })
        .or_else(|| {
            read::<Governor::VotingDelaySet>(log)
                .map(|it| changed("voting delay", None, it.from, it.to, VOTES))
        })
        .or_else(|| {
            read::<Governor::VotingPeriodSet>(log)
                .map(|it| changed("voting period", None, it.from, it.to, VOTES))
        })
        .or_else(|| {
            read::<Governor::ProposalThresholdSet>(log)
                .map(|it| changed("proposal threshold", None, it.from, it.to, VOTES))
        })
        .or_else(|| {
            read::<Governor::QuorumNumeratorUpdated>(log)
                .map(|it| changed("quorum", None, it.from, it.to, VOTES))
        })
        .or_else(|| {
            read::<Governor::MinDelayChange>(log)
                .map(|it| changed("timelock delay", None, it.from, it.to, VOTES))
        })
}

impl Event {
    /// With the family of contracts that writes such a log. `None` for one that it does not know.
    pub(super) fn of(log: &Log) -> Option<(Family, Self)> {
        pools(log).or_else(|| others(log)).or_else(|| Some((Family::Unknown, parameters(log)?)))
    }

    /// Whether the log is a swap's by its first topic, whatever else it has.
    pub(super) fn claims_swap(log: &Log) -> bool {
        log.topics
            .first()
            .is_some_and(|topic| [V2::Swap::SIGNATURE_HASH, V3::Swap::SIGNATURE_HASH].contains(topic))
    }
}
