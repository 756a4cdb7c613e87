//! An owner's Vault, as one of its golems or the owner itself sees it.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
};

use sha2::{Digest, Sha256};
use shared_proto::{
    api::{
        ExtendParams, GolemInfo, GolemList, IDEMPOTENCY_KEY, ListParams, SetRenewal, Usage, VaultEntry,
        VaultPage,
    },
    ids::{Bytes32, GolemId, GolemName, ObjectId},
    keys::Keyring,
    limits::{MAX_BLOB_BYTES, MAX_PAGE},
    money::Usdc,
    pricing::Ttl,
    roster::{Member, Roster},
    sealed::{ObjectType, Opener},
};
use ureq::http::Method;

use super::{
    Bought,
    http::Request,
    pay::check_before_repeating,
    session::{Session, collect},
};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    events::Watched,
    home::files::{Draft, folder_of},
};

/// A session, with the keys and the checked roster that make sense of what it fetches.
pub struct Vault {
    pub session: Session,
    pub keys: Keyring,
    pub roster: Roster,
}

impl Vault {
    /// Names come from the signed roster, so a server cannot pass one golem off as another.
    pub fn golem(&self, name: &GolemName) -> Result<&Member> {
        self.roster.named(name).ok_or_else(|| {
            let names: Vec<_> =
                self.roster.members.iter().rev().take(20).map(|member| member.name.as_str()).collect();
            let why = format!("the owner {} has no golem named {name}", self.roster.owner);
            Error::new(ErrorKind::NotFound, why)
                .hint(format!("it has: {}", if names.is_empty() { "none".into() } else { names.join(", ") }))
        })
    }

    pub fn member(&self, golem: GolemId) -> Result<&Member> {
        let missing = || Error::new(ErrorKind::Untrusted, format!("the owner's roster has no golem {golem}"));
        self.roster.member(golem).ok_or_else(missing)
    }

    pub fn golems(&self) -> Result<Vec<GolemInfo>> {
        let listed = self.session.call::<GolemList>(&Request::get("/golems"))?.items.into_iter();
        Ok(listed
            .filter_map(|info| Some(GolemInfo { name: self.roster.member(info.id)?.name.clone(), ..info }))
            .collect())
    }

    /// Up to `limit` entries, newest first.
    pub fn list(
        &self,
        golem: Option<GolemId>,
        object_type: Option<ObjectType>,
        limit: usize,
    ) -> Result<Vec<VaultEntry>> {
        let per_page = u32::try_from(limit).map_or(MAX_PAGE, |limit| limit.clamp(1, MAX_PAGE));
        let entries = collect(limit, |cursor| {
            let params =
                ListParams { golem, object_type, limit: Some(per_page), cursor, ..ListParams::default() };
            self.session
                .call(&Request::get("/entries").query(&params))
                .map(|page: VaultPage| (page.items, page.next_cursor))
        })?;
        let asked_for = |entry: &VaultEntry| {
            golem.is_none_or(|golem| entry.golem == golem)
                && object_type.is_none_or(|wanted| entry.object_type == wanted)
        };
        if !entries.iter().all(asked_for) {
            return Err(Error::new(
                ErrorKind::Untrusted,
                "Styx listed an entry of another golem or type than was asked for",
            ));
        }
        Ok(entries)
    }

    pub fn list_by_name(
        &self,
        golem: Option<&GolemName>,
        object_type: Option<ObjectType>,
    ) -> Result<Vec<VaultEntry>> {
        self.list(
            golem.map(|name| self.golem(name)).transpose()?.map(|member| member.golem),
            object_type,
            usize::MAX,
        )
    }

    pub fn entry(&self, id: ObjectId) -> Result<VaultEntry> {
        let entry: VaultEntry = self.session.call(&Request::get(format!("/entries/{id}")))?;
        if entry.id != id {
            return Err(Error::new(ErrorKind::Untrusted, format!("Styx gave entry {} for {id}", entry.id)));
        }
        Ok(entry)
    }

    pub fn usage(&self) -> Result<Usage> {
        self.session.call(&Request::get("/usage"))
    }

    pub fn price(&self, ttl: Ttl, bytes: u64) -> Usdc {
        self.session.info.vault_prices.price(ttl, bytes)
    }

    pub fn extend(
        &self,
        id: ObjectId,
        by: Ttl,
        key: &str,
        max_spend: Option<Usdc>,
    ) -> Result<Bought<VaultEntry>> {
        let price = self.price(by, self.entry(id)?.size);
        self.session.check_cap(price, max_spend)?;
        let request = Request::post(format!("/entries/{id}/extend")).query(&ExtendParams { ttl: Some(by) });
        self.session
            .buy(request, key, price, &|| Ok(()))
            .map_err(|error| check_before_repeating(error, "golem vault list"))
    }

    pub fn delete(&self, id: ObjectId) -> Result<()> {
        let request =
            Request::new(Method::DELETE, format!("/entries/{id}")).header(IDEMPOTENCY_KEY, Bytes32::random());
        self.session.send(&request).map(drop)
    }

    pub fn set_renewal(&self, id: ObjectId, renew: bool) -> Result<VaultEntry> {
        self.session
            .call(&Request::new(Method::PUT, format!("/entries/{id}/renewal")).json(&SetRenewal { renew }))
    }

    /// Downloads an entry into `spool`'s disk, still sealed, and opens it if it is what the listing says
    /// and its author could have written it. The content is proven only when it has been read to its end.
    pub fn open(&self, entry: &VaultEntry, spool: &Path, task: &str) -> Result<Opener<Watched<File>>> {
        self.unseal(entry, self.session.http.events.reading(task, entry.size, self.fetch(entry, spool)?))
    }

    /// The same, for bytes that are at hand.
    pub(super) fn unseal<R: Read>(&self, entry: &VaultEntry, sealed: R) -> Result<Opener<R>> {
        // Our keys match the roster, so an object that they do not open is not one of this owner's.
        let content =
            Opener::new(sealed, &self.keys).map_err(Error::from).map_err(|error| match error.kind() {
                ErrorKind::WrongKey => Error::damaged(error),
                _ => error,
            })?;
        let header = content.header();
        if (header.id, header.golem, header.object_type, header.sequence)
            != (entry.id, entry.golem, entry.object_type, entry.sequence)
        {
            return Err(Error::damaged(format!(
                "it was swapped: the bytes are those of {} {}",
                header.object_type, header.id
            )));
        }
        if !self.roster.member(header.golem).is_some_and(|author| author.could_write_in(header.epoch)) {
            return Err(Error::damaged(format!(
                "its author {} was not one of this owner's golems",
                header.golem
            )));
        }
        Ok(content)
    }

    pub(super) fn fetch(&self, entry: &VaultEntry, spool: &Path) -> Result<File> {
        let http = &self.session.http;
        let response = self.session.send(&Request::get(format!("/entries/{}/content", entry.id)))?;
        let body = response.into_body().into_reader().take(entry.size.min(MAX_BLOB_BYTES) + 1);
        let mut body = http.events.reading("Downloading", entry.size, body);
        let (mut file, mut hash) = (tempfile::tempfile_in(spool).at(spool)?, Sha256::new());
        let mut buffer = vec![0; 256 << 10];
        loop {
            let count = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => count,
                // The server cuts a large download short when it finds damage. A cut alone is no proof of any.
                Err(_) if self.entry(entry.id)?.damaged => {
                    return Err(Error::damaged("its stored bytes fail their SHA-256"));
                }
                Err(error) => return Err(http.unreachable(error)),
            };
            hash.update(&buffer[..count]);
            file.write_all(&buffer[..count]).at(spool)?;
        }
        if Bytes32::from(hash) != entry.sha256 {
            return Err(Error::damaged("the bytes that arrived fail their SHA-256"));
        }
        file.rewind().at(spool)?;
        Ok(file)
    }

    /// Decrypts an entry into a new file, which appears only once all of it is proven.
    pub fn save(&self, id: ObjectId, path: &Path) -> Result<VaultEntry> {
        let exists = || Error::invalid(format!("{} exists; name a new file", path.display()));
        if path == Path::new("-") {
            return Err(Error::invalid(
                "a download is proven only at its end, so it goes to a file; name one",
            ));
        }
        if path.exists() {
            return Err(exists());
        }
        let entry = self.entry(id)?;
        let draft = Draft::new(path)?;
        let decrypt = || -> Result<()> {
            let mut content = self.open(&entry, folder_of(path), "Decrypting")?;
            let mut out = io::BufWriter::with_capacity(256 << 10, draft.file());
            io::copy(&mut content, &mut out)?;
            Ok(out.flush()?)
        };
        decrypt().map_err(|error| error.about(format!("{} {id}", entry.object_type)))?;
        if draft.create()? { Ok(entry) } else { Err(exists()) }
    }
}
