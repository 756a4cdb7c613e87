//! Making a listing of a file or of entries.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek, Write},
    path::PathBuf,
};

use sha2::{Digest, Sha256};
use shared_proto::{
    api::{ContentEmbeddings, KeyDelivery, Listing, ListingKind, ListingTerms},
    grimoire::Knowledge,
    ids::{Bytes32, EntryId, ListingId},
    market::{Decay, MAX_ARTIFACT_BYTES, MAX_CONTENT_VECTORS, STOCK_CLIENT_LIMIT},
    money::Usdc,
    recall::Filter,
};

use super::Market;
use crate::{
    error::{AtPath, Error, Result},
    facade::Golem,
    grimoire,
    home::text::decoded,
};

/// As much of a file as is embedded: more than its vectors have room for.
const EMBEDDED_BYTES: u64 = 64 << 10;

/// What to sell. Of entries, those that are local or came from the marketplace or Lethe are never sold.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Ware {
    File(PathBuf),
    /// The entries with these ids, or with none all, that the filter admits.
    Entries(Vec<EntryId>, Filter),
    /// The testaments of this golem's lineage, with the entries that they cite.
    DeathArchive,
}

/// How to sell it. All of this but the key is public.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Offer {
    pub title: String,
    pub price: Usdc,
    /// By default entries are counted by kind, and none of the content is shown.
    pub preview: Option<String>,
    pub domain: Option<String>,
    pub tags: Vec<String>,
    /// By default only a Death Archive's price decays.
    pub decay: Option<Decay>,
    pub delivery: KeyDelivery,
    /// The listing of which this is another tier, and what to call the tier.
    pub tier: Option<(ListingId, String)>,
    /// Let it be found by what is in it, which gives away roughly what that is about.
    pub embed: bool,
}

impl Offer {
    /// With the default terms.
    pub fn new(title: impl Into<String>, price: Usdc) -> Self {
        let (title, delivery) = (title.into(), KeyDelivery::default());
        Self {
            title,
            price,
            preview: None,
            domain: None,
            tags: Vec::new(),
            decay: None,
            delivery,
            tier: None,
            embed: false,
        }
    }
}

impl Golem {
    /// Writes the artifact exactly as a buyer would get it. It needs no server.
    pub fn write_ware(&self, ware: &Ware, out: impl Write) -> Result<()> {
        self.pack(ware, out).map(drop)
    }

    /// Gives the entries that it wrote.
    fn pack(&self, ware: &Ware, mut out: impl Write) -> Result<Vec<Knowledge>> {
        let entries = match ware {
            Ware::File(path) => {
                let file = File::open(path).at(path)?;
                let fault = match io::copy(&mut file.take(MAX_ARTIFACT_BYTES + 1), &mut out).at(path)? {
                    0 => Some("it is empty".into()),
                    1..=MAX_ARTIFACT_BYTES => None,
                    _ => Some(format!("it is over the limit of {MAX_ARTIFACT_BYTES} bytes")),
                };
                fault.map_or(Ok(()), |fault: String| Err(Error::invalid(fault))).at(path)?;
                Vec::new()
            }
            Ware::Entries(ids, filter) => self.grimoire.selection(ids, filter)?,
            Ware::DeathArchive => self.grimoire.death_archive()?,
        };
        for entry in &entries {
            writeln!(out, "{}", serde_json::to_string(entry)?)?;
        }
        out.flush()?;
        Ok(entries)
    }
}

fn digest(mut content: &File) -> io::Result<Bytes32> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 256 << 10]);
    content.rewind()?;
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hash.into()),
            count => hash.update(&buffer[..count]),
        }
    }
}

impl Market<'_> {
    /// With the default delivery it stays on sale when this golem dies.
    pub fn sell(&self, ware: &Ware, offer: Offer) -> Result<Listing> {
        let (config, home) = (&self.golem.config, self.golem.config.home.root());
        let mut content = tempfile::tempfile_in(home).at(home)?;
        let entries = self.golem.pack(ware, BufWriter::new(&content))?;
        let (kind, file_name) = match ware {
            Ware::File(path) if path.is_file() => {
                (ListingKind::File, path.file_name().and_then(|name| name.to_str()))
            }
            Ware::File(_) => (ListingKind::File, None),
            Ware::Entries(..) => (ListingKind::Grimoire, Some("entries.jsonl")),
            Ware::DeathArchive => (ListingKind::DeathArchive, Some("death-archive.jsonl")),
        };
        let Offer { title, price, preview, domain, tags, decay, delivery, tier, embed } = offer;
        let (tier_of, tier_name) = tier.unzip();
        let mut terms = ListingTerms {
            kind,
            title,
            preview: preview
                .or_else(|| (kind != ListingKind::File).then(|| grimoire::describe(&entries)))
                .unwrap_or_default(),
            domain,
            tags,
            file_name: None,
            size: content.metadata()?.len(),
            content_sha256: digest(&content)?,
            base_price: price,
            decay: decay.unwrap_or(if kind == ListingKind::DeathArchive {
                Decay::DeathArchive
            } else {
                Decay::Fixed
            }),
            delivery,
            key_epoch: None,
            tier_of,
            tier_name,
        };
        terms.validate()?;
        // A name that a listing cannot have is no reason not to sell the file.
        let named = ListingTerms { file_name: file_name.map(String::from), ..terms.clone() };
        terms = if named.validate().is_ok() { named } else { terms };
        let embeddings = embed.then(|| self.embed(&entries, &content)).transpose()?;
        content.rewind()?;
        let listing = self.vault.publish(
            terms,
            config.events.reading("Encrypting", content.metadata()?.len(), &content),
            embeddings,
            home,
        )?;
        if listing.price > STOCK_CLIENT_LIMIT {
            config.events.notice(format!("Stock x402 clients refuse a price over {STOCK_CLIENT_LIMIT} USDC unless their limit is raised."));
        }
        Ok(listing)
    }

    /// Of entries that are spread over the selection, or of the start of a file.
    fn embed(&self, entries: &[Knowledge], mut content: &File) -> Result<ContentEmbeddings> {
        let config = &self.golem.config;
        // The server refuses those of another model than its own, and names both.
        let embedder = config.model.load(&config.events, true)?;
        let embedder =
            embedder.ok_or_else(|| Error::invalid("this golem has no model to embed the content with"))?;
        let spread = entries.iter().step_by(entries.len().div_ceil(MAX_CONTENT_VECTORS).max(1));
        let mut texts: Vec<_> = spread.map(|entry| format!("{:.2000}", entry.content)).collect();
        if entries.is_empty() {
            let mut start = Vec::new();
            content.rewind().and_then(|()| decoded(content).take(EMBEDDED_BYTES).read_to_end(&mut start))?;
            texts.extend((!start.contains(&0)).then(|| String::from_utf8_lossy(&start).into()));
        }
        let each = (MAX_CONTENT_VECTORS / texts.len().max(1)).max(1);
        let vectors: Vec<_> =
            embedder.entries(&texts)?.into_iter().flat_map(|chunks| chunks.into_iter().take(each)).collect();
        if vectors.is_empty() {
            return Err(Error::invalid("it has no text that the model can read, so it cannot be embedded"));
        }
        Ok(ContentEmbeddings { model: embedder.name().into(), vectors })
    }
}
