//! The marketplace's requests, as a client of one's own would make them.

use serde_json::{Value, json};
use shared_proto::{
    api::{Access, Listing},
    ids::{Bytes32, ListingId, PurchaseId},
    market::ArtifactKey,
};

use super::{Api, Call, Reply, usdc};

/// Something to sell.
pub struct Wares {
    pub id: ListingId,
    pub key: ArtifactKey,
    pub draft: Value,
    pub sealed: Vec<u8>,
}

impl Wares {
    /// `terms` take the place of the plainest ones.
    pub fn new(content: &[u8], price: &str, terms: Value) -> Self {
        let id = ListingId(Bytes32::random().0[..16].try_into().unwrap());
        let (key, mut sealed) = (ArtifactKey::from_bytes(Bytes32::random().0), Vec::new());
        let hash = key.seal(content, content.len() as u64, &mut sealed).unwrap();
        let mut draft = json!({
            "id": id, "title": "Notes", "size": content.len(), "content_sha256": hash, "base_price": usdc(price),
            "key": (terms["delivery"] != "direct").then(|| key.expose()),
        });
        draft.as_object_mut().unwrap().extend(terms.as_object().unwrap().clone());
        Self { id, key, draft, sealed }
    }
}

impl Api {
    pub fn market(&self, method: &str, path: &str) -> Call {
        self.call(method, &format!("/v1/styx/marketplace{path}"))
    }

    pub fn draft(&self, wares: &Wares) -> Call {
        self.market("POST", "/listings").json(&wares.draft)
    }

    pub fn publish(&self, wares: &Wares) -> Call {
        let call = self.market("PUT", &format!("/listings/{}/content", wares.id));
        call.header("content-type", "application/octet-stream").body(wares.sealed.clone())
    }

    #[track_caller]
    pub fn sell(&self, wares: &Wares) -> ListingId {
        self.draft(wares).send().ok::<Listing>();
        self.publish(wares).send().ok::<Listing>().id
    }

    pub fn listing(&self, id: ListingId) -> Listing {
        self.market("GET", &format!("/listings/{id}")).send().ok()
    }

    pub fn buy(&self, id: ListingId) -> Call {
        self.market("POST", &format!("/listings/{id}/purchase"))
    }

    pub fn dispute(&self, id: PurchaseId) -> Call {
        self.market("POST", &format!("/purchases/{id}/dispute")).json(&json!({ "text": "It is wrong" }))
    }

    pub fn rule(&self, id: PurchaseId, upheld: bool) -> Call {
        let ruling = json!({ "upheld": upheld, "reason": "I read it" });
        self.market("POST", &format!("/disputes/{id}/ruling")).json(&ruling)
    }

    pub fn take_down(&self, id: ListingId) -> Call {
        self.post(&format!("/admin/listings/{id}/takedown")).json(&json!({ "reason": "It is stolen" }))
    }

    /// With the token alone.
    pub fn collect(&self, access: &Access) -> Reply {
        let mut bearer = self.clone();
        bearer.token = Some(access.access_token.clone());
        bearer.market("GET", &format!("/purchases/{}/content", access.purchase.id)).send()
    }
}
