//! A Sleepwalker's dealings with Styx: listing its artifacts, hearing of sales and reviews, and reading its siblings' testaments.

use std::collections::HashMap;

use shared_proto::{
    api::{BrowseParams, Listing, PurchaseState},
    grimoire::Record,
    ids::{Bytes32, EntryId},
    life::{ArtifactKind, Field, Happening},
    market::Decay,
    money::Usdc,
    recall::Filter,
    sealed::ObjectType,
};

use crate::{
    error::{ErrorKind, Result},
    facade::{Golem, Market, Offer, Ware},
    grimoire::{self, Changes},
    sleepwalker::{self, Artifact, ArtifactState, Fate, Kept, Price, Sales, Strategy, TrackRecord, set},
};

/// The day, and how many it has listed on it.
const LISTED: &str = "sleepwalker.listed";
/// The artifact that it was listing, whose listing may be there though it never heard so.
const LISTING: &str = "sleepwalker.listing";
/// The newest of the owner's testaments that a study reads.
const MAX_TESTAMENTS: usize = 100;
const TESTAMENTS: &str = "sleepwalker.testaments";

/// To find its listing by. Its id would give away what it found to whoever tried a few.
fn tag(artifact: &Artifact) -> String {
    Bytes32::sha256(&artifact.text).to_string()[2..18].into()
}

/// It says what the artifact is about and how its seller has fared, and nothing of the finding.
fn offer(artifact: &Artifact, price: Usdc, record: &TrackRecord) -> Offer {
    let title = &artifact.title[..artifact.title.floor_char_boundary(200)];
    let evidence = artifact.contract.zip(artifact.blocks()).map(|(contract, blocks)| {
        format!(
            " It rests on {blocks} of {contract}, and cites {} of their transactions.",
            artifact.transactions.len()
        )
    });
    let by_probe = record
        .by_probe
        .get(&artifact.probe)
        .map(|it| format!("\nThis probe's recipes held in {} of {}.", it.held, it.of));
    let mut offer = Offer::new(title, price);
    offer.preview = Some(format!(
        "One {} by the probe {}, with a confidence of {}, its figures as JSON, and a recipe to check it on new blocks.{}\n\nIts seller's record, by its own count, when it was listed:\n{}{}",
        artifact.kind.as_str().replace('_', " "),
        artifact.probe,
        artifact.confidence,
        evidence.unwrap_or_default(),
        record.describe(),
        by_probe.unwrap_or_default(),
    ));
    offer.domain = Some(artifact.domain.to_string());
    offer.tags = [artifact.kind.to_string(), artifact.probe.clone(), tag(artifact)]
        .into_iter()
        .chain(artifact.contract.map(|it| it.to_string()))
        .collect();
    offer.decay =
        Some(if artifact.kind == ArtifactKind::DeathStudy { Decay::DeathArchive } else { Decay::Lp });
    offer
}

impl Golem {
    fn list(
        &self,
        market: &Market,
        artifact: &Artifact,
        price: Usdc,
        record: &TrackRecord,
    ) -> Result<Listing> {
        if self.grimoire.note::<Option<_>>(LISTING)? == Some(artifact.id) {
            let asked =
                BrowseParams { tag: Some(tag(artifact)), golem: Some(self.id()), ..BrowseParams::default() };
            if let Some(listing) = market.browse(&asked)?.items.pop() {
                return Ok(listing);
            }
        }
        let mut changes = Changes::default();
        changes.note(LISTING, &artifact.id)?;
        self.body().commit(changes)?;
        market.sell(&Ware::Entries(vec![artifact.id], Filter::default()), offer(artifact, price, record))
    }

    /// Lists what is due, and takes back what a reorg has undone. Those of a live chain wait unless it `is_fresh`.
    pub(in crate::facade) fn stock_shop(&self, strategy: &Strategy, is_fresh: bool) -> Result<()> {
        let (_alone, today) = (self.config.home.turn("stocking")?, self.config.clock.now().day());
        let (day, count): (String, u64) = self.grimoire.note(LISTED)?;
        let (mut count, mut due) =
            (if day == today { count } else { 0 }, self.grimoire.artifacts::<Kept>(true)?);
        let is_due = |kept: &Kept| {
            kept.state == ArtifactState::Unlisted
                && !kept.doubted
                && (is_fresh || !kept.live)
                && count < strategy.listings_a_day
        };
        due.retain(|kept| kept.state == ArtifactState::Retracting || is_due(kept));
        if due.is_empty() {
            return Ok(());
        }
        let (market, record) = (self.market()?, self.track_record()?);
        let is_open = market.is_open();
        // What is to come off sale goes first, then any that may be listed already, then the newest, which are worth most.
        let (unsure, mut refusal) = (self.grimoire.note::<Option<EntryId>>(LISTING)?, Ok(()));
        due.sort_by_key(|kept| (kept.state == ArtifactState::Retracting, Some(kept.artifact.id) == unsure));
        for Kept { artifact, state, listing, verdict, live, .. } in due.into_iter().rev() {
            let (id, mut changes) = (artifact.id, Changes::default());
            let is_saleable = is_open
                && verdict.is_none_or(|it| it.held != Some(false))
                && self.grimoire.find(id)?.is_some_and(|it| !it.knowledge.local);
            match (state, strategy.price(artifact.kind)) {
                (ArtifactState::Retracting, _) => match listing.map(|listing| market.delist(listing)) {
                    Some(Err(error)) if error.kind() != ErrorKind::NotFound => {
                        refusal = refusal.and(Err(error))
                    }
                    _ => {
                        self.config.events.notice(format!("Took back: {}.", artifact.title));
                        set(&mut changes, id, "state", &ArtifactState::Retracted)?;
                    }
                },
                _ if count >= strategy.listings_a_day => continue,
                (_, Price::Of(price)) if is_saleable => {
                    let listing = match self.list(&market, &artifact, price, &record) {
                        Err(error) if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Refused) => {
                            refusal = refusal.and(Err(error));
                            continue;
                        }
                        listed => Some(listed?.id),
                    };
                    count += 1;
                    set(&mut changes, id, "listing", &listing)?;
                    // A reorg may have undone it meanwhile.
                    if self.artifact(id)?.state == ArtifactState::Unlisted {
                        set(&mut changes, id, "state", &ArtifactState::Listed)?;
                    }
                    changes.note(LISTED, &(&today, count))?;
                    if live {
                        self.config.events.notice(format!("Listed for {price} USDC: {}.", artifact.title));
                    }
                    changes.events.push(Happening::ArtifactPublished { id, listing, price });
                }
                _ => set(&mut changes, id, "state", &ArtifactState::Unpriced)?,
            }
            self.body().commit(changes)?;
        }
        refusal
    }

    fn count_sales(&self, market: &Market) -> Result<()> {
        let (all, mut sales, mut changes) =
            (self.artifacts()?, HashMap::<_, Vec<_>>::new(), Changes::default());
        if all.iter().all(|kept| kept.listing.is_none()) {
            return Ok(());
        }
        for sale in
            market.sales()?.into_iter().filter(|sale| !sale.own && sale.state != PurchaseState::Refunded)
        {
            sales.entry(sale.listing).or_default().push(sale);
        }
        for (kept, listing, sales) in
            all.iter().filter_map(|kept| Some((kept, kept.listing?, sales.get(&kept.listing?)?)))
        {
            let earned = sales
                .iter()
                .fold(Usdc::ZERO, |sum, sale| sum.saturating_add(sale.price.saturating_sub(sale.commission)));
            let (id, mut now) =
                (kept.artifact.id, Sales { purchases: sales.len() as u64, earned, ..kept.sales.clone() });
            if sales.iter().filter(|sale| sale.reviewed).count() as u64 != now.reviews
                && let Some(rating) = market.listing(listing)?.rating
            {
                (now.reviews, now.accuracy, now.actionability) =
                    (rating.reviews, rating.accuracy, rating.actionability);
            }
            let new = sales.iter().take(now.purchases.saturating_sub(kept.sales.purchases) as usize);
            changes.events.extend(new.map(|sale| Happening::ArtifactPurchased {
                id,
                listing,
                price: sale.price,
            }));
            if now != kept.sales {
                set(&mut changes, id, "sales", &now)?;
            }
        }
        self.body().commit(changes)
    }

    /// Its lineage's, and those of its owner's other golems. Each of those is read from the Vault once.
    fn owners_deaths(&self) -> Result<Vec<Fate>> {
        let (vault, mut changes) = (self.member().connect()?, Changes::default());
        let (mut known, mut read) = (self.grimoire.note::<Vec<(_, Fate)>>(TESTAMENTS)?, Vec::new());
        for entry in vault
            .list(None, Some(ObjectType::Testament), MAX_TESTAMENTS)?
            .into_iter()
            .filter(|it| !it.expired && !it.damaged)
        {
            if let Some(at) = known.iter().position(|(id, _)| *id == entry.id) {
                read.push(known.swap_remove(at));
                continue;
            }
            let opened = vault.open(&entry, self.config.home.root(), "Reading a testament");
            let records = match opened.and_then(|records| grimoire::read_records(records, entry.golem)) {
                Err(error) if error.kind() != ErrorKind::Unreachable => continue,
                records => records?,
            };
            let cited = |id| {
                records.iter().find_map(|record| {
                    if let Record::Entry(it) = record
                        && it.id == id
                    {
                        it.knowledge().ok()
                    } else {
                        None
                    }
                })
            };
            read.extend(records.iter().find_map(|record| {
                if let Record::Testament(it) = record {
                    Some((entry.id, Fate::of_testament(it, cited)))
                } else {
                    None
                }
            }));
        }
        changes.note(TESTAMENTS, &read)?;
        self.body().commit(changes)?;
        let cited = |id| self.grimoire.find(id).ok().flatten().map(|entry| entry.knowledge);
        let lineage = self.testaments()?.into_iter().map(|testament| Fate::of_testament(&testament, cited));
        Ok(lineage.chain(read.into_iter().map(|(_, fate)| fate)).collect())
    }

    /// Hears of sales and reviews, and studies any new deaths.
    pub(in crate::facade) fn make_rounds(&self, strategy: &Strategy) -> Result<()> {
        let _alone = self.config.home.turn("stocking")?;
        self.count_sales(&self.market()?)?;
        if strategy.studies(Field::Agents) {
            sleepwalker::study(self.body(), self.owners_deaths()?)
        } else {
            Ok(())
        }
    }

    /// For a sync. What came of a live chain is left to a run, which knows whether it is up to date.
    pub(in crate::facade) fn tend_shop(&self) -> Result<()> {
        if !self.is_sleepwalker() || self.grimoire.check_learns().is_err() {
            return Ok(());
        }
        let strategy = self.strategy()?;
        let rounds = self.make_rounds(&strategy);
        sleepwalker::reflect(self.body(), &strategy, None)?;
        self.stock_shop(&strategy, false).and(rounds)
    }
}
