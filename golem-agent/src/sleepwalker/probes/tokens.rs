//! Tokens that few hold, that cannot be sold, or that are drained through approvals.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    grimoire::Severity,
    life::{ArtifactKind, Field},
};

use super::{DAY, Finding, Probe, Scene, recipe};
use crate::{
    chain::{Erc20, Event, Family, Step},
    sleepwalker::{
        RecipeTest, mev,
        words::{amount, counted, percent, significant},
    },
};

const CONCENTRATION: Probe = Probe("ownership_concentration", Field::Safety, ArtifactKind::Warning, 0.85);
const UNSELLABLE: Probe = Probe("unsellable_token", Field::Safety, ArtifactKind::Warning, 0.9);
const DRAIN: Probe = Probe("approval_drain", Field::Safety, ArtifactKind::Warning, 0.8);

/// Of one token: the holders and the approvals that are kept.
const HOLDERS: usize = 32;
const APPROVALS: usize = 100;
const CONCENTRATED_FROM: f64 = 0.5;
/// Buyers in a row, with no seller between, after which selling is tried; and after which it is taken to fail, with no node.
const BUYERS: (usize, usize) = (3, 30);
/// Holders that one transaction must take from.
const DRAINED_FROM: usize = 5;

/// The buyer, the transaction and its block.
type Buy = (Address, B256, u64);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Held {
    /// What each of the largest holders has gained while it was watched, and by which transaction most.
    gains: BTreeMap<Address, (f64, f64, B256)>,
    /// Less what was burned.
    minted: f64,
    /// Each with its owner and its spender.
    approvals: Vec<(Address, Address)>,
    /// Who drained it last, and from whom.
    drained: Option<(Address, Vec<Address>)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tokens {
    held: BTreeMap<Address, Held>,
    /// For each pool and each of its tokens: who has bought it since anyone last sold.
    buyers: BTreeMap<Address, [Vec<Buy>; 2]>,
}

impl Held {
    fn transfer(&mut self, from: Address, to: Address, amount: f64, tx: B256) {
        self.minted += amount * (f64::from(from.is_zero()) - f64::from(to.is_zero()));
        if let Some((gain, ..)) = self.gains.get_mut(&from) {
            *gain -= amount;
        }
        let (gain, largest, cited) = self.gains.entry(to).or_default();
        (*gain, *cited, *largest) =
            (*gain + amount, if amount > *largest { tx } else { *cited }, largest.max(amount));
        if self.gains.len() > HOLDERS {
            let least = self.gains.iter().min_by(|a, b| a.1.0.total_cmp(&b.1.0)).map(|(holder, _)| *holder);
            if let Some(holder) = least {
                self.gains.remove(&holder);
            }
        }
    }

    /// `steps` are all of one transaction's. A trade or a settlement gives something back; a drain does not.
    fn drain(&mut self, scene: &mut Scene, token: Address, steps: &[Step]) {
        let transfers = || {
            steps.iter().filter_map(|step| {
                if let Event::Transfer { from, to, amount } = step.event {
                    Some((step.address, from, to, f64::from(amount)))
                } else {
                    None
                }
            })
        };
        let (receivers, mut taken) = (
            transfers().map(|(.., to, _)| to).collect::<BTreeSet<_>>(),
            BTreeMap::<_, BTreeMap<_, f64>>::new(),
        );
        for (_, from, to, amount) in transfers().filter(|(it, from, _, amount)| {
            *it == token && !from.is_zero() && *amount > 0.0 && !receivers.contains(from)
        }) {
            *taken.entry(to).or_default().entry(from).or_default() += amount;
        }
        let is_trade = steps.iter().any(|step| matches!(step.event, Event::Swap(_) | Event::Shares { .. }));
        let Some((to, victims)) = taken
            .into_iter()
            .find(|(to, victims)| victims.len() >= DRAINED_FROM && !is_trade && !to.is_zero())
        else {
            return;
        };
        let mut spenders = BTreeMap::<_, usize>::new();
        for (_, spender) in self.approvals.iter().filter(|(owner, _)| victims.contains_key(owner)) {
            *spenders.entry(*spender).or_default() += 1;
        }
        // A route through several pools looks much the same, but those approve nobody, and its router passes the tokens on.
        let is_kept = transfers().all(|(_, from, ..)| from != to);
        let spender = spenders
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .filter(|(_, count)| is_kept && *count >= DRAINED_FROM.min(victims.len().div_ceil(2)));
        let Some((spender, count)) = spender else { return };
        let through = format!(
            "{count} of them had approved {spender:#x}: unless you know that to be a settlement of theirs, revoke any approval to it."
        );
        let (total, name) = (victims.values().sum::<f64>(), scene.name(token));
        let finding = Finding {
            subject: format!("{to} {}", scene.block.time / DAY),
            title: format!("Holders of {name} were drained"),
            text: format!(
                "In block {}, one transaction took {} from {} of {name} to {to:#x}, and gave them none of the tokens that are watched. {through}",
                scene.block.number,
                amount(scene.protocols.0.get(&token).and_then(|it| it.token.as_ref()), total),
                counted(victims.len(), "holder"),
            ),
            severity: Some(Severity::Critical),
            blocks: None,
            transactions: vec![steps[0].tx],
            figures: json!({ "recipient": to, "spender": spender, "victims": victims.len(), "amount": total }),
            recipe: recipe(
                RecipeTest::Holds,
                7 * DAY,
                (format!("kept {token:#x} {to:#x}"), true),
                "for a week, nothing is given back",
            ),
        };
        scene.found(&DRAIN, token, finding);
        self.drained = Some((to, victims.into_keys().take(HOLDERS).collect()));
    }

    /// A node gives true balances. Without one, they are known only if all that was minted was seen.
    fn concentration(&self, scene: &mut Scene, token: Address) -> Option<()> {
        let block = scene.block.number;
        let is_party =
            |holder: &Address| !holder.starts_with(&[0; 18]) && !scene.protocols.0.contains_key(holder);
        let mut holders: Vec<_> = self
            .gains
            .iter()
            .filter(|(holder, _)| is_party(holder))
            .map(|(holder, (gain, _, tx))| (*holder, *gain, *tx))
            .collect();
        holders.sort_by(|a, b| b.1.total_cmp(&a.1));
        holders.truncate(5);
        let mut supply = self.minted;
        if let Some(reader) = scene.reader.filter(|_| !holders.is_empty()) {
            supply = f64::from(reader.call(token, Erc20::totalSupplyCall {}, block).ok()??);
            for (holder, balance, _) in &mut holders {
                *balance =
                    f64::from(reader.call(token, Erc20::balanceOfCall { holder: *holder }, block).ok()??);
            }
            holders.sort_by(|a, b| b.1.total_cmp(&a.1));
        } else if self.gains.len() < DRAINED_FROM
            || self.gains.values().any(|(gain, ..)| *gain < 0.0)
            || self.gains.values().map(|it| it.0).sum::<f64>() > supply * 1.001
        {
            return None;
        }
        let (holder, balance, tx) = *holders.first().filter(|_| supply > 0.0)?;
        let (share, name) = (balance / supply, scene.name(token));
        let fact = scene.fact(format!("concentrated {token:#x}"), share >= CONCENTRATED_FROM);
        let is_contract = Some(scene.reader)
            .filter(|_| share >= CONCENTRATED_FROM)?
            .and_then(|reader| reader.code(holder, block).ok())
            .map(|code| !code.is_empty());
        let nature = is_contract.map_or("", |it| {
            if it {
                " It is a contract, which may be a lock or a treasury."
            } else {
                " It is a plain account: one key can sell all of that."
            }
        });
        let (all, known) = (
            holders.iter().map(|it| it.1).sum::<f64>() / supply,
            scene.protocols.0.get(&token).and_then(|it| it.token.as_ref()),
        );
        let others = if holders.len() > 1 && all > share + 0.005 {
            format!(" The {} largest that were seen, pools aside, hold {}.", holders.len(), percent(all))
        } else {
            String::new()
        };
        let finding = Finding {
            subject: holder.to_string(),
            title: format!("Ownership of {name} is concentrated"),
            text: format!(
                "At block {block}, {holder:#x} holds {} of {name}: {} of {}.{nature}{others}",
                percent(share),
                amount(known, balance),
                amount(known, supply)
            ),
            severity: Some(if is_contract == Some(false) { Severity::High } else { Severity::Medium }),
            blocks: None,
            transactions: vec![tx],
            figures: json!({ "holder": holder, "share": significant(share, 4), "is_contract": is_contract }),
            recipe: recipe(RecipeTest::Holds, 7 * DAY, fact, "for a week, one holder has half of it or more"),
        };
        scene.found(&CONCENTRATION, token, finding);
        Some(())
    }
}

/// Whether each of the last buyers that still holds the token is refused when it sends that to the pool. `None` if fewer than two can try.
fn is_refused(scene: &Scene, token: Address, pool: Address, buyers: &[Buy]) -> Option<bool> {
    let (reader, block, mut refusals) = (scene.reader?, scene.block.number, 0);
    // A cooldown or a cap is no trap, so it tries a little, for those who have had it a while.
    for (holder, ..) in buyers.iter().rev().filter(|(.., bought)| *bought < block).take(BUYERS.0) {
        let amount =
            reader.call(token, Erc20::balanceOfCall { holder: *holder }, block).ok()?? / U256::from(100);
        if amount > U256::ZERO {
            let reply =
                reader.simulate(*holder, token, &Erc20::transferCall { to: pool, amount }, block).ok()?;
            if reply.is_some_and(|reply| reply.is_empty() || reply.iter().any(|byte| *byte != 0)) {
                return Some(false);
            }
            refusals += 1;
        }
    }
    (refusals >= 2).then_some(true)
}

impl Tokens {
    pub fn take(&mut self, scene: &mut Scene, steps: &[Step]) {
        let protocols = scene.protocols;
        self.held.retain(|address, _| protocols.0.contains_key(address));
        self.buyers.retain(|address, _| protocols.0.contains_key(address));
        for (address, _, steps) in scene.protocols.by_pool(steps) {
            for (step, swap, sold) in
                mev::swaps(&steps).filter_map(|(step, swap)| Some((step, swap, mev::side(swap)?)))
            {
                let buyers = self.buyers.entry(address).or_default();
                if std::mem::take(&mut buyers[sold]).len()
                    >= if scene.reader.is_some() { BUYERS.0 } else { BUYERS.1 }
                {
                    scene.fact(format!("unsellable {address:#x} {sold}"), false);
                }
                let buyers = &mut buyers[1 - sold];
                buyers.retain(|(buyer, ..)| *buyer != swap.recipient);
                buyers.push((swap.recipient, step.tx, scene.block.number));
                buyers.drain(..buyers.len().saturating_sub(BUYERS.1));
            }
        }
        for steps in steps.chunk_by(|a, b| a.tx == b.tx) {
            let mut tokens = BTreeSet::new();
            for step in steps.iter().filter(|step| {
                protocols.0.get(&step.address).is_some_and(|it| it.family == Family::Erc20Token)
            }) {
                let held = self.held.entry(step.address).or_default();
                match step.event {
                    Event::Transfer { from, to, amount } => {
                        held.transfer(from, to, f64::from(amount), step.tx);
                        tokens.insert(step.address);
                        if held
                            .drained
                            .as_ref()
                            .is_some_and(|(taker, victims)| *taker == from && victims.contains(&to))
                        {
                            scene.fact(format!("kept {:#x} {from:#x}", step.address), false);
                        }
                    }
                    Event::Approval { owner, spender, amount }
                        if amount > U256::ZERO && !held.approvals.contains(&(owner, spender)) =>
                    {
                        held.approvals.push((owner, spender));
                        held.approvals.drain(..held.approvals.len().saturating_sub(APPROVALS));
                    }
                    _ => {}
                }
            }
            for token in tokens.into_iter().filter(|_| steps.len() >= DRAINED_FROM) {
                self.held.entry(token).or_default().drain(scene, token, steps);
            }
        }
    }

    pub fn survey(&self, scene: &mut Scene) {
        for (token, held) in &self.held {
            held.concentration(scene, *token);
        }
        let protocols = scene.protocols;
        for (&address, (side, buyers)) in self
            .buyers
            .iter()
            .flat_map(|(address, sides)| sides.iter().enumerate().map(move |side| (address, side)))
        {
            let Some(pool) = protocols.pool(address).filter(|_| buyers.len() >= BUYERS.0) else { continue };
            let tried = pool
                .tokens
                .as_ref()
                .and_then(|tokens| is_refused(scene, tokens[side].address, address, buyers));
            // A pool that has traded both ways is merely one-sided for now.
            let is_new = protocols.0[&address].first_seen + 10 >= buyers[0].2;
            let Some(is_trapped) =
                tried.or(Some(true).filter(|_| scene.reader.is_none() && buyers.len() >= BUYERS.1 && is_new))
            else {
                continue;
            };
            let fact = scene.fact(format!("unsellable {address:#x} {side}"), is_trapped);
            let proof = match tried {
                Some(_) => format!(
                    "At block {}, a simulated transfer of a hundredth of their balances to the pool fails for its latest buyers. Do not buy it.",
                    scene.block.number
                ),
                None => "With no node to try a sale on, that is a suspicion and no proof.".into(),
            };
            let finding = Finding {
                subject: side.to_string(),
                title: format!("A token in {} may be a trap", pool.name(address)),
                text: format!(
                    "{} can be bought in {} but not sold: {} in a row bought it, and nobody sold. {proof}",
                    pool.tokens
                        .as_ref()
                        .map(|tokens| &tokens[side])
                        .filter(|it| !it.address.is_zero())
                        .map_or(pool.symbol(side), |it| format!("{} ({:#x})", it.symbol, it.address)),
                    pool.name(address),
                    counted(buyers.len(), "buyer")
                ),
                severity: Some(if tried.is_some() { Severity::Critical } else { Severity::Medium }),
                blocks: Some((buyers[0].2, scene.block.number)),
                transactions: buyers.iter().map(|(_, tx, _)| *tx).collect(),
                figures: json!({ "token": pool.tokens.as_ref().map(|tokens| tokens[side].address), "buyers": buyers.len(), "simulated": tried.is_some() }),
                recipe: recipe(RecipeTest::Holds, 7 * DAY, fact, "for a week, its buyers still cannot sell"),
            };
            if is_trapped {
                scene.found(&UNSELLABLE, address, finding);
            }
        }
    }
}
