//! Limits that both ends enforce.

/// The content of one sealed object, if it does not compress.
const MAX_BLOB_CONTENT_BYTES: u64 = 1 << 30;
/// One sealed object: the content, and room for the header, a tag per chunk and the signature.
pub const MAX_BLOB_BYTES: u64 = MAX_BLOB_CONTENT_BYTES + (1 << 20);
/// What one sealed object may unpack to, so that a hostile one cannot fill a disk without bound.
pub const MAX_OPENED_BYTES: u64 = 16 << 30;
/// The text of one entry, or of one version of the playbook.
pub const MAX_TEXT_BYTES: usize = 256 << 10;
/// One line of an import. JSON escapes can make a full entry's text this long.
pub const MAX_IMPORT_LINE_BYTES: usize = 1 << 20;
/// One line of a bundle: an import line, with room for its stamps and for other escaping.
pub const MAX_RECORD_BYTES: usize = 2 << 20;
/// A search query.
pub const MAX_QUERY_BYTES: usize = 4 << 10;
/// Entries in one request to index, and that request's body.
pub const MAX_BATCH_ENTRIES: usize = 256;
pub const MAX_BATCH_BYTES: usize = 8 << 20;

/// Items in one page of a list.
pub const MAX_PAGE: u32 = 200;
/// Levels of nesting in users' JSON.
pub(crate) const MAX_JSON_DEPTH: usize = 64;
/// Golems in one roster, revoked ones included. Every client downloads and checks all of it.
pub const MAX_GOLEMS: usize = 2_000;
/// Epochs of one owner. Each revocation and each rekey uses one, and an envelope holds the key of each.
pub const MAX_EPOCHS: u32 = 2_048;

/// The least withdrawal. Each costs a transaction on the chain.
pub const MIN_WITHDRAWAL: crate::money::Usdc = crate::money::Usdc::from_micros(1_000_000);

/// Signals of one episode or situation. The Curator weighs them in pairs.
pub const MAX_SIGNALS: usize = 32;

/// A signal, an action or an outcome. Findings are sentences made of them.
pub const MAX_SIGNAL_BYTES: usize = 80;
