//! Buying a listing, checking it, and taking it into the Grimoire.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use serde::Serialize;
use shared_proto::{
    api::{KeyDelivery, Listing, ListingKind, Purchase, PurchaseState},
    grimoire::Knowledge,
    ids::ListingId,
    limits::MAX_TEXT_BYTES,
    market::ESCROW_FROM,
    money::Usdc,
};

use super::Market;
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{files::Draft, text},
    styx::Bought,
};

/// What buying came to.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Acquired {
    pub purchase: Purchase,
    /// Where the artifact is. `None` while the seller has yet to deliver its key: buy it again then, at no cost.
    pub file: Option<PathBuf>,
    /// How many entries are new in the Grimoire.
    pub entries: u64,
}

impl Market<'_> {
    /// Pays unless the owner has bought it before, and checks the artifact against the listing's hash. It is saved as
    /// a new file at `output`, or else in the home. Its entries join the Grimoire as the marketplace's, discounted.
    pub fn buy(
        &self,
        id: ListingId,
        output: Option<&Path>,
        max_spend: Option<Usdc>,
    ) -> Result<Bought<Acquired>> {
        self.golem.grimoire.check_learns()?;
        let exists = |path: &Path| Error::invalid(format!("{} exists; name a new file", path.display()));
        if let Some(path) = output.filter(|path| path.exists()) {
            return Err(exists(path));
        }
        if output == Some(Path::new("-")) {
            return Err(Error::invalid(
                "an artifact is proven only at its end, so it goes to a file; name one",
            ));
        }
        let listing = self.listing(id)?;
        let at_home = self
            .golem
            .config
            .home
            .purchases()
            .join(format!("{id}-{}", listing.terms.file_name.as_deref().unwrap_or("artifact")));
        let path = output.map_or(at_home, Path::to_owned);
        // So that a folder that cannot be written is found before paying.
        let draft = Draft::new(&path)?;
        let Bought { value: access, cost, play_money } =
            self.vault.purchase(self.golem.member(), &listing, max_spend)?;
        if access.purchase.own {
            self.golem.config.events.notice(
                "This is the owner's own listing: buying it costs the commission, and earns no reputation.",
            );
        }
        let mut acquired = Acquired { purchase: access.purchase.clone(), file: None, entries: 0 };
        if acquired.purchase.state != PurchaseState::AwaitingKey {
            let advise = |error: Error| advise(error, &access.purchase);
            self.vault.collect_artifact(&access, &listing, &draft).map_err(advise)?;
            match output {
                Some(_) => draft.create()?.then_some(()).ok_or_else(|| advise(exists(&path)))?,
                None => draft.replace()?,
            }
            acquired.entries = self.take_in(&listing, &access.purchase, &path).at(&path).map_err(advise)?;
            acquired.file = Some(path);
        }
        Ok(Bought { value: acquired, cost, play_money })
    }

    fn take_in(&self, listing: &Listing, purchase: &Purchase, path: &Path) -> Result<u64> {
        // What the server could not read must not reach it through the searchable index.
        let (terms, local) = (&listing.terms, listing.terms.delivery == KeyDelivery::Direct);
        let malformed = |error: Error| match error.kind() {
            ErrorKind::Invalid => Error::damaged(error).hint("none of it entered the Grimoire"),
            _ => error,
        };
        if terms.kind != ListingKind::File {
            return self.golem.grimoire.take_bought(File::open(path)?, purchase, local).map_err(malformed);
        }
        let whole = text::read(path, MAX_TEXT_BYTES)
            .ok()
            .filter(|text| !text.trim().is_empty() && !text.contains('\0'));
        let about = || {
            format!(
                "{}\n{}\nA bought file of {} bytes; its listing is {}.",
                terms.title, terms.preview, terms.size, listing.id
            )
        };
        let mut knowledge = Knowledge::new(whole.unwrap_or_else(about));
        (knowledge.domain, knowledge.tags) = (terms.domain.clone(), terms.tags.clone());
        knowledge.metadata.insert("title", &serde_json::to_string(&terms.title)?)?;
        self.golem.grimoire.take_bought(&serde_json::to_vec(&knowledge)?[..], purchase, local)
    }
}

fn advise(error: Error, Purchase { id, listing, price, .. }: &Purchase) -> Error {
    match error.kind() {
        ErrorKind::Damaged if *price >= ESCROW_FROM => {
            error.hint(format!("`golem market dispute {id} --claim TEXT` asks for a refund"))
        }
        ErrorKind::Damaged => error.hint(format!("`golem market review {id}` can warn others")),
        _ => error.hint(format!("it is paid for, and `golem market buy {listing}` tries again at no cost")),
    }
}
