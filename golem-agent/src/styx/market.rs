//! The marketplace's requests. Keys are made and artifacts are checked here, and never by the server's word.

use std::{
    io::{BufWriter, Read, Write},
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    api::{
        Access, AskAccess, Buy, Code, ContentEmbeddings, DeliverKey, KeyDelivery, Listing, ListingState,
        ListingTerms, NewListing, Purchase, PurchasePage, PurchaseParams, PurchaseState,
    },
    ids::{ListingId, PurchaseId},
    limits::MAX_PAGE,
    market::{ArtifactKey, BuyerKey, sealed_size},
    money::Usdc,
};
use ureq::http::Method;

use super::{Bought, Member, Purpose, Vault, http::Request, pay::check_before_repeating, session::collect};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::files::Draft,
};

fn request(method: Method, path: &str) -> Request<'static> {
    Request::new(method, format!("/marketplace{path}"))
}

impl Vault {
    /// `path` comes after `/marketplace`.
    pub fn market_get<T: DeserializeOwned>(&self, path: &str, params: &impl Serialize) -> Result<T> {
        self.session.call(&request(Method::GET, path).query(params))
    }

    pub fn market_put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.session.call(&request(Method::PUT, path).json(body))
    }

    pub fn market_delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.session.call(&request(Method::DELETE, path))
    }

    /// A priced request, which is refused before it is made if `price` is over the cap.
    pub fn market_pay<T: DeserializeOwned>(
        &self,
        member: Member,
        (path, body): (&str, &impl Serialize),
        price: Usdc,
        max_spend: Option<Usdc>,
    ) -> Result<Bought<T>> {
        self.session.check_cap(price, max_spend)?;
        let paid = member.spend(
            &self.session,
            request(Method::POST, path).json(body),
            price,
            Purpose::Asked,
            |_| price,
        );
        paid.map_err(|error| check_before_repeating(error, "golem owner statement"))
    }

    /// `path` is `/purchases` or `/sales`.
    pub fn deals(
        &self,
        path: &str,
        listing: Option<ListingId>,
        state: Option<PurchaseState>,
    ) -> Result<Vec<Purchase>> {
        collect(usize::MAX, |cursor| {
            let params = PurchaseParams { listing, state, limit: Some(MAX_PAGE), cursor };
            self.market_get(path, &params).map(|page: PurchasePage| (page.items, page.next_cursor))
        })
    }

    /// Encrypts `content`, which `terms` describe, by way of a file in `spool`, and puts it on sale.
    pub fn publish(
        &self,
        mut terms: ListingTerms,
        content: impl Read,
        embeddings: Option<ContentEmbeddings>,
        spool: &Path,
    ) -> Result<Listing> {
        let id = ListingId::new(self.session.now());
        let key = ArtifactKey::of(self.keys.newest(), id, terms.content_sha256);
        let sealed = tempfile::NamedTempFile::new_in(spool).at(spool)?;
        let mut out = BufWriter::new(sealed.as_file());
        if key.seal(content, terms.size, &mut out)? != terms.content_sha256 {
            return Err(Error::invalid("the file changed while it was being read; nothing was listed"));
        }
        out.flush().at(spool)?;
        let is_escrowed = terms.delivery == KeyDelivery::Escrowed;
        terms.key_epoch = (!is_escrowed).then(|| self.keys.epoch());
        let new = NewListing { id, terms, key: is_escrowed.then(|| key.expose()), embeddings };
        self.session.send(&request(Method::POST, "/listings").json(&new))?;
        let upload = request(Method::PUT, &format!("/listings/{id}/content")).file(sealed.path());
        self.session.call(&upload).map_err(|error| check_before_repeating(error, "golem market listings"))
    }

    /// Wraps the key of each direct sale that waits for one, and gives those purchases.
    pub fn deliver_keys(&self) -> Result<Vec<PurchaseId>> {
        let mut delivered = Vec::new();
        if self.session.info.network.is_none() {
            return Ok(delivered);
        }
        for Purchase { id, listing, terms, public_key, .. } in
            self.deals("/sales", None, Some(PurchaseState::AwaitingKey))?
        {
            // With no epoch, another program of this owner's made the key, and has to deliver it.
            let Some((sek, buyer)) = terms.key_epoch.and_then(|epoch| self.keys.sek(epoch)).zip(public_key)
            else {
                continue;
            };
            let wrapped_key = ArtifactKey::of(sek, listing, terms.content_sha256).wrap(buyer, listing)?;
            match self.market_put::<Purchase>(&format!("/purchases/{id}/key"), &DeliverKey { wrapped_key }) {
                Err(late) if late.is(Code::PurchaseConflict) => {}
                outcome => delivered.push(outcome?.id),
            }
        }
        Ok(delivered)
    }

    /// Pays the listing's price, unless the owner has bought it already.
    pub fn purchase(
        &self,
        member: Member,
        listing: &Listing,
        max_spend: Option<Usdc>,
    ) -> Result<Bought<Access>> {
        let public_key = Some(BuyerKey::of(self.keys.newest(), listing.id).public_key());
        let mut earlier = self.deals("/purchases", Some(listing.id), None)?.into_iter();
        if let Some(Purchase { id, .. }) = earlier.find(|purchase| purchase.state != PurchaseState::Refunded)
        {
            let access = self.session.call(
                &request(Method::POST, &format!("/purchases/{id}/access")).json(&AskAccess { public_key }),
            )?;
            return Ok(Bought {
                value: access,
                cost: Usdc::ZERO,
                play_money: self.session.uses_play_money(),
            });
        }
        if listing.state != ListingState::Listed {
            let why =
                format!("listing {0} is no longer for sale; `golem market show {0}` says more", listing.id);
            return Err(Error::invalid(why));
        }
        let order = Buy { public_key, price: Some(listing.price) };
        self.market_pay(
            member,
            (&format!("/listings/{}/purchase", listing.id), &order),
            listing.price,
            max_spend,
        )
    }

    /// Decrypts a delivered artifact into `draft`, and holds it to what the listing promised.
    pub fn collect_artifact(&self, access: &Access, listing: &Listing, draft: &Draft) -> Result<()> {
        let (http, ListingTerms { size, content_sha256, .. }) = (&self.session.http, &listing.terms);
        // It may have been bought in an earlier epoch, and for a direct delivery that key stands.
        let bought_with =
            access.purchase.public_key.filter(|_| listing.terms.delivery == KeyDelivery::Direct);
        let mut ours = (1..=self.keys.epoch())
            .rev()
            .filter_map(|epoch| Some(BuyerKey::of(self.keys.sek(epoch)?, listing.id)));
        let buyer = ours.find(|key| bought_with.is_none_or(|public| key.public_key() == public));
        let buyer = buyer.ok_or_else(|| {
            Error::new(
                ErrorKind::WrongKey,
                "it was bought with an X25519 key that is not this owner's golems'",
            )
        })?;
        let wrapped = access.wrapped_key.as_ref().ok_or_else(|| Error::damaged("Styx gave no key for it"))?;
        let mut opener = buyer.unwrap(wrapped, listing.id)?.opener(*size, *content_sha256);
        // The token goes to our own server, whatever `content_url` says.
        let download = request(Method::GET, &format!("/purchases/{}/content", access.purchase.id));
        let response = http.checked(
            http.exchange(&download.header("authorization", format!("Bearer {}", access.access_token)))?,
        )?;
        let mut body =
            http.events.reading("Downloading", sealed_size(*size), response.into_body().into_reader());
        let mut buffer = vec![0; 256 << 10];
        loop {
            match body.read(&mut buffer).map_err(|error| http.unreachable(error))? {
                0 => return Ok(opener.finish()?),
                count => draft.file().write_all(&opener.push(&buffer[..count])?)?,
            }
        }
    }
}
