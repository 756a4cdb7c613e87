//! Holds the formats to their frozen vectors. A failure here means that stored backups would stop opening.

use shared_proto::market::{ArtifactError, ArtifactKey, BuyerKey};
use std::io::{Read, Write};

use proptest::{prelude::*, test_runner::RngSeed};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared_proto::{
    grimoire::Record,
    ids::{Bytes32, HexBytes},
    keys::{Keyring, PairingRequest, Root, SecretKey, key_message, recover},
    roster::Roster,
    sealed::{CHUNK_BYTES, Header, ObjectType, Opener, SealError, Sealer, SignatureCheck},
    signed::{Charter, Grant, SignIn, Signable, Signed, Succession, Withdrawal},
    time::Timestamp,
};

fn file(name: &Value) -> Vec<u8> {
    std::fs::read(format!("{}/tests/vectors/{}", env!("CARGO_MANIFEST_DIR"), name.as_str().unwrap())).unwrap()
}

fn vectors(section: &str) -> Value {
    serde_json::from_slice::<Value>(&file(&json!("vectors.json"))).unwrap()[section].take()
}

fn typed<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn key(value: &Value) -> SecretKey {
    value.as_str().unwrap().parse().unwrap()
}

fn keyring() -> Keyring {
    let keys = vectors("keys");
    Root::of_key(&key(&keys["wallet"]), 1).keyring(typed(&keys["owner"]), 2)
}

fn open(sealed: &[u8], keys: &Keyring) -> Result<(Header, Vec<u8>), SealError> {
    let (mut opener, mut content) = (Opener::new(sealed, keys)?, Vec::new());
    opener.read_to_end(&mut content)?;
    Ok((opener.header().clone(), content))
}

#[test]
fn every_custody_mode_reaches_the_same_keys() {
    let keys = vectors("keys");
    let wallet = key(&keys["wallet"]);
    assert_eq!(keys["key_message"], key_message(1));
    assert_eq!(keys["signatures"][0], json!(wallet.sign_text(&key_message(1))));

    let signatures: Vec<HexBytes> = typed(&keys["signatures"]);
    let digest = Bytes32(alloy_primitives::eip191_hash_message(key_message(1)).0);
    assert!(signatures.iter().all(|signature| recover(digest, &signature.0) == Ok(wallet.address())));
    let roots = signatures.iter().map(|signature| Root::from_signature(signature).unwrap());
    let recovered = Root::from_recovery_code(keys["recovery_code"].as_str().unwrap()).unwrap();
    for root in roots.chain([Root::of_key(&wallet, 1), recovered]) {
        assert_eq!(keys["recovery_code"], *root.recovery_code());
        assert_eq!(keys["root_signer"], json!(root.signer().address()));
        for epoch in keys["epochs"].as_array().unwrap() {
            assert_eq!(epoch["fingerprint"], json!(root.sek(typed(&epoch["epoch"])).fingerprint()));
        }
    }
}

#[test]
fn a_new_root_keeps_the_earlier_epochs_keys() {
    let (expected, root) = (vectors("rekey"), Root::of_key(&key(&vectors("keys")["wallet"]), 2));
    let keys = root.keyring_after(&keyring(), 3);
    assert_eq!(
        json!({ "fingerprints": Roster::empty(&keys, 1).fingerprints, "root_signer": keys.root_signer() }),
        expected
    );
}

#[test]
fn envelopes_open_for_their_golem_alone() {
    let (golem, expected) = (vectors("golem"), keyring());
    let request = PairingRequest { name: typed(&golem["name"]), public_key: key(&golem["key"]).public_key() };
    assert_eq!(golem["pairing_request"], request.to_string());
    assert_eq!(typed::<PairingRequest>(&golem["pairing_request"]), request);

    for envelope in golem["envelopes"].as_object().unwrap().values().map(typed) {
        let keys = Keyring::open(&envelope, &key(&golem["key"])).unwrap();
        assert_eq!(
            (keys.root_signer(), Roster::empty(&keys, 1)),
            (expected.root_signer(), Roster::empty(&expected, 1))
        );
        assert!(Keyring::open(&envelope, &SecretKey::generate()).is_err());
    }
}

#[test]
fn signed_messages_keep_their_digests() {
    fn check<T: Signable + DeserializeOwned + serde::Serialize>(vector: &Value) {
        let signed: Signed<T> = typed(&vector["signed"]);
        assert_eq!(vector["digest"], json!(signed.message.digest()));
        assert_eq!(vector["signer"], json!(signed.signer().unwrap()));
        assert_eq!(vector["signed"], json!(signed));
    }
    for vector in vectors("signed").as_array().unwrap() {
        match vector["type"].as_str().unwrap() {
            "SignIn" => check::<SignIn>(vector),
            "Charter" => check::<Charter>(vector),
            "Grant" | "AgentGrant" => check::<Grant>(vector),
            "Succession" => check::<Succession>(vector),
            "Withdrawal" => check::<Withdrawal>(vector),
            _ => check::<Roster>(vector),
        }
    }
}

#[test]
fn frozen_objects_open() {
    for object in vectors("objects").as_array().unwrap() {
        let (header, content) = open(&file(&object["file"]), &keyring()).unwrap();
        assert_eq!(object["header"], json!(header));
        assert_eq!(object["content_sha256"], json!(Bytes32::sha256(content)));
    }
}

#[test]
fn invalid_objects_are_refused_for_the_right_reason() {
    let piece = |piece: &Value| match piece {
        Value::String(_) => typed::<HexBytes>(piece).0,
        range => file(&range["file"])[typed::<usize>(&range["start"])..typed(&range["end"])].to_vec(),
    };
    for vector in vectors("invalid").as_array().unwrap() {
        let sealed: Vec<u8> = vector["pieces"].as_array().unwrap().iter().flat_map(piece).collect();
        let refusal = match open(&sealed, &keyring()) {
            Err(SealError::NotSealed) => "not_sealed",
            Err(SealError::Unsupported(_)) => "unsupported",
            Err(SealError::MissingEpoch(_)) => "missing_epoch",
            Err(SealError::WrongKey) => "wrong_key",
            Err(SealError::Damaged(_)) => "damaged",
            Err(SealError::Forged) => "forged",
            _ => "not refused",
        };
        assert_eq!(vector["refusal"], refusal, "{}", vector["what"]);
    }
}

#[test]
fn frozen_records_are_written_as_they_were_read() {
    let (_, content) = open(&file(&json!("bundle.sealed")), &keyring()).unwrap();
    let lines: Vec<_> = std::str::from_utf8(&content).unwrap().lines().collect();
    let known: Vec<_> =
        lines.iter().filter_map(|line| Record::parse(line).unwrap()).map(|record| record.to_line()).collect();
    assert_eq!(known, lines[..lines.len() - 1]);
}

/// They were made by another implementation, on Node's own cryptography.
fn market_vectors() -> Value {
    serde_json::from_slice(&file(&json!("market.json"))).unwrap()
}

#[test]
fn artifacts_are_sealed_as_frozen_and_invalid_ones_refused() {
    let (vectors, keys) = (market_vectors(), keyring());
    let key_for = |hash| ArtifactKey::of(keys.sek(2).unwrap(), typed(&vectors["listing"]), hash);
    for artifact in vectors["artifacts"].as_array().unwrap() {
        let content = typed::<String>(&artifact["text"]).repeat(typed(&artifact["times"]));
        let (key, mut sealed) = (key_for(Bytes32::sha256(&content)), Vec::new());
        key.seal(content.as_bytes(), content.len() as u64, &mut sealed).unwrap();
        assert_eq!(artifact["key"], json!(key.expose()));
        assert_eq!(artifact["sealed_sha256"], json!(Bytes32::sha256(sealed)));
    }
    let content: String = typed(&vectors["artifacts"][0]["text"]);
    let open = |sealed: &Value| {
        let hash = Bytes32::sha256(&content);
        let mut opener = key_for(hash).opener(content.len() as u64, hash);
        opener.push(&typed::<HexBytes>(sealed).0).and_then(|plain| opener.finish().map(|()| plain))
    };
    assert_eq!(open(&vectors["artifacts"][0]["sealed"]).unwrap(), content.as_bytes());
    for vector in vectors["invalid_artifacts"].as_array().unwrap() {
        let refusal = match open(&vector["sealed"]) {
            Err(ArtifactError::Unsupported) => "unsupported",
            Err(ArtifactError::Chunk(_)) => "chunk",
            Err(ArtifactError::Size) => "size",
            Err(ArtifactError::Hash) => "hash",
            _ => "not refused",
        };
        assert_eq!(vector["refusal"], refusal, "{}", vector["what"]);
    }
}

#[test]
fn a_frozen_wrapped_key_opens_and_invalid_ones_do_not() {
    let vectors = market_vectors();
    let listing = typed(&vectors["listing"]);
    let buyer = BuyerKey::of(keyring().sek(2).unwrap(), listing);
    let open = |vector: &Value| buyer.unwrap(&typed(&vector["wrapped_key"]), listing).map(|key| key.expose());
    assert_eq!(vectors["buyer"]["public_key"], json!(buyer.public_key()));
    assert_eq!(open(&vectors["buyer"]), Ok(typed(&vectors["artifacts"][0]["key"])));
    for vector in vectors["invalid_wrapped_keys"].as_array().unwrap() {
        assert_eq!(open(vector), Err(ArtifactError::WrappedKey), "{}", vector["what"]);
    }
}

#[test]
fn no_byte_of_an_object_can_change_or_go_missing() {
    let (sealed, keys) = (file(&json!("short.sealed")), keyring());
    for at in 0..sealed.len() {
        let mut flipped = sealed.clone();
        flipped[at] ^= 4;
        assert!(open(&flipped, &keys).is_err(), "byte {at} changed");
        assert!(open(&sealed[..at], &keys).is_err(), "cut at {at}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(402), failure_persistence: None, ..ProptestConfig::default() })]

    /// Sizes fall on and around the ends of chunks, and the bytes arrive in pieces of any size.
    #[test]
    fn what_is_sealed_opens(chunks in 0..3usize, off in 0..24usize, step in 1..200usize) {
        let size = (chunks * CHUNK_BYTES).saturating_sub(off);
        let content: Vec<u8> = (0u32..).flat_map(|n| Bytes32::sha256(n.to_be_bytes()).0).take(size).collect();
        let (keys, author) = (keyring(), key(&vectors("golem")["key"]));
        let header = Header::new(ObjectType::File, &keys, author.address().into(), Timestamp::from_seconds(1));
        let mut sealer = Sealer::new(Vec::new(), &header, keys.newest()).unwrap();
        content.chunks(step).for_each(|piece| sealer.write_all(piece).unwrap());
        let sealed = sealer.finish(&author).unwrap();

        let mut check = SignatureCheck::default();
        sealed.chunks(step).for_each(|piece| check.update(piece));
        prop_assert!(check.verify(header.golem).is_ok());
        prop_assert_eq!(check.sha256(), Bytes32::sha256(&sealed));
        prop_assert_eq!(open(&sealed, &keys).unwrap(), (header, content));
    }
}
