//! Sandwiches and just-in-time liquidity, in one pool's steps of one block.

use alloy_primitives::{Address, B256, I256};

use crate::chain::{Event, Step, Swap, float};

/// Swaps after a front-run among which its back-run is looked for, and steps after a mint for its burn.
const REACH: usize = 64;
/// How far what a back-run sells may be from what its front-run bought.
const SLACK: (f64, f64) = (0.02, 1e-6);

pub struct Sandwich {
    pub attacker: Address,
    pub front: B256,
    pub back: B256,
    /// Each with what it put in.
    pub victims: Vec<(B256, f64)>,
    /// The token that the victims sold, which the other amounts are of.
    pub side: usize,
    pub stake: f64,
    /// What came back, less the stake.
    pub returned: I256,
    /// With whatever it kept of the other token, before gas.
    pub profit: f64,
}

pub struct Jit {
    /// The mint, the first swap and the burn.
    pub transactions: [B256; 3],
    pub position: (i32, i32, u128),
    /// Of the fees on the swaps that it wrapped, the share that it took.
    pub share: f64,
    /// What those swaps put in, of each token.
    pub wrapped: [f64; 2],
}

pub fn swaps<'a>(steps: &[&'a Step]) -> impl Iterator<Item = (&'a Step, &'a Swap)> {
    steps.iter().filter_map(|step| match &step.event {
        Event::Swap(swap) => Some((*step, swap)),
        _ => None,
    })
}

/// The token that went in, if one went in and the other out.
pub fn side(swap: &Swap) -> Option<usize> {
    (0..2).find(|side| swap.amounts[*side].is_positive() && swap.amounts[1 - side].is_negative())
}

/// One party buys, others buy after it in their own transactions, and it sells what it bought at a profit.
pub fn sandwiches(steps: &[&Step]) -> Vec<Sandwich> {
    let (swaps, mut found, mut backs) = (swaps(steps).collect::<Vec<_>>(), Vec::new(), Vec::new());
    for (at, (first, front)) in swaps.iter().enumerate() {
        let (Some(sold), later) =
            (side(front).filter(|_| !backs.contains(&at)), &swaps[at + 1..swaps.len().min(at + REACH)])
        else {
            continue;
        };
        let (stake, bought) = (float(front.amounts[sold]), -float(front.amounts[1 - sold]));
        let closes = |(index, (step, back)): &(usize, &(&Step, &Swap))| {
            // A router sends and receives for many, so short of all going back to one party, the amounts must be as good as the same.
            let off = (float(back.amounts[1 - sold]) / bought - 1.0).abs();
            let is_same =
                [back.sender, back.recipient].contains(&front.recipient) || front.sender == back.sender;
            let is_whole = off <= if back.recipient == front.recipient { SLACK.0 } else { SLACK.1 };
            step.tx != first.tx
                && side(back) == Some(1 - sold)
                && is_same
                && is_whole
                && !backs.contains(&(at + 1 + index))
        };
        let Some((between, (last, back))) = later.iter().enumerate().find(closes) else { continue };
        let is_victim = |(step, swap): &&(&Step, &Swap)| {
            side(swap) == Some(sold)
                && ![first.tx, last.tx].contains(&step.tx)
                && swap.recipient != front.recipient
        };
        let victims: Vec<_> = later[..between]
            .iter()
            .filter(is_victim)
            .map(|(step, swap)| (step.tx, float(swap.amounts[sold])))
            .collect();
        let returned = back.amounts[sold].saturating_add(front.amounts[sold]).saturating_neg();
        let profit = float(returned) + (bought - float(back.amounts[1 - sold])) * stake / bought;
        if !victims.is_empty() && profit > 0.0 {
            backs.push(at + 1 + between);
            found.push(Sandwich {
                attacker: front.recipient,
                front: first.tx,
                back: last.tx,
                victims,
                side: sold,
                stake,
                returned,
                profit,
            });
        }
    }
    found
}

/// A mint, then a swap, then a burn of the same range and liquidity.
pub fn jits(steps: &[&Step]) -> Vec<Jit> {
    let (mut found, mut burns) = (Vec::new(), Vec::new());
    for (at, mint) in steps.iter().enumerate() {
        let Event::Liquidity { is_added: true, position: Some(position), .. } = mint.event else { continue };
        let later = &steps[at + 1..steps.len().min(at + REACH)];
        let undoes = |(index, step): &(usize, &&Step)| {
            matches!(step.event, Event::Liquidity { is_added: false, position: Some(it), .. } if it == position)
                && !burns.contains(&(at + index))
        };
        let Some((between, _)) = later.iter().enumerate().find(undoes) else { continue };
        burns.push(at + between);
        let Some((swap, _)) = swaps(&later[..between]).next() else { continue };
        let depth = swap.before.or(swap.after).map_or(0.0, |mark| mark.liquidity).max(position.2 as f64);
        let wrapped = [0, 1]
            .map(|side| swaps(&later[..between]).map(|(_, swap)| float(swap.amounts[side]).max(0.0)).sum());
        found.push(Jit {
            transactions: [mint.tx, swap.tx, later[between].tx],
            position,
            share: position.2 as f64 / depth.max(1.0),
            wrapped,
        });
    }
    found
}
