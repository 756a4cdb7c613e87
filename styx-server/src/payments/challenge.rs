//! Offers: making them, and matching a payment to one.

use std::time::Duration;

use shared_proto::{
    api::Code,
    ids::Bytes32,
    time::days,
    x402::{self, Offer, Payment, PaymentRequired, Resource, v1},
};

use super::{Ask, Gate, Order, Price, Till, extensions};
use crate::http::ApiError;

/// Facilitators refuse a payment with under 6 s left to live.
const MIN_PAYMENT_VALIDITY: Duration = Duration::from_secs(10);
/// How much longer than its offer a payment may live: room for a wrong clock. Until it expires it must be
/// watched, and may hold its request's key.
const MAX_EXTRA_VALIDITY: Duration = days(1);

impl Till {
    /// Our terms for `price`, with no quote.
    pub(super) fn offer(&self, price: &Price, window: Duration) -> Offer {
        let mut offer = Offer::new(&self.token, price.amount, self.payee, window.as_secs());
        offer.extra.extend(price.buys.clone().map(|(key, value)| (key.into(), value.into())));
        offer
    }

    /// Which of `prices` the payment pays, or why none. Only what is signed decides.
    pub(super) fn choice(
        &self,
        payment: &Payment,
        prices: &[Price],
        now: u64,
        window: Duration,
    ) -> Result<usize, String> {
        let authorization = &payment.payload.authorization;
        if !payment.accepted.is_in(&self.token) {
            return Err(format!("pay by `exact` in {} on {}", self.token.address, self.token.network()));
        }
        if authorization.to != self.payee {
            return Err(format!("it pays {}, not {}", authorization.to, self.payee));
        }
        if authorization.valid_before.0 < now + MIN_PAYMENT_VALIDITY.as_secs() {
            return Err("it has expired, or is about to".into());
        }
        if authorization.valid_before.0 > now + (window + MAX_EXTRA_VALIDITY).as_secs() {
            return Err("its validBefore is over a day past the offer's maxTimeoutSeconds".into());
        }
        let choice = prices.iter().position(|price| price.amount == authorization.value);
        choice.ok_or_else(|| format!("{} USDC is not a price on offer", authorization.value))
    }
}

impl Gate {
    /// A 402, with an offer for each of the order's prices: version 2's in a header, and version 1's in the body.
    pub(super) fn challenge<O: Order>(
        &self,
        till: &Till,
        order: &O,
        ask: &Ask,
        code: Code,
        why: &str,
    ) -> ApiError {
        let quote = Bytes32::random().to_string();
        let offer = |price| {
            let mut offer = till.offer(price, order.window());
            offer.extra.insert("quote".into(), quote.clone().into());
            offer
        };
        let challenge = PaymentRequired {
            x402_version: x402::VERSION,
            error: Some(format!("{why:.200}")),
            resource: self.resource::<O>(till, ask, &ask.path),
            accepts: order.prices().iter().map(offer).collect(),
            extensions: extensions::for_challenge(O::discovery()),
        };
        ApiError::new(code, format!("{why}{}", till.notice))
            .with_header(x402::PAYMENT_REQUIRED, x402::encode_header(&challenge))
            .with_fields(&v1::PaymentRequired::like(&challenge, &till.token))
    }

    /// This server, as the caller reaches it.
    pub fn base_url(&self, ask: &Ask) -> String {
        self.public_url.clone().unwrap_or_else(|| format!("http://{}", ask.host))
    }

    fn resource<O: Order>(&self, till: &Till, ask: &Ask, path: &str) -> Resource {
        Resource {
            url: self.base_url(ask) + path,
            description: format!("{}{}", O::DESCRIPTION, till.notice),
            mime_type: "application/json".into(),
        }
    }

    /// What whoever settles is given: our terms, and none of what the payer echoed, such as the secret quote.
    /// It learns the route only if that is one to be listed.
    pub(super) fn for_settling<O: Order>(
        &self,
        till: &Till,
        offer: Offer,
        payment: &Payment,
        ask: &Ask,
    ) -> Payment {
        let discovery = O::discovery().filter(|_| self.public_url.is_some());
        let path = ask.path.split('?').next().filter(|_| discovery.is_some()).unwrap_or("/");
        Payment {
            resource: Some(self.resource::<O>(till, ask, path)),
            extensions: extensions::for_facilitator(discovery),
            ..Payment::new(offer, payment.payload.clone())
        }
    }

    pub(super) fn refusal<O: Order>(&self, till: &Till, order: &O, ask: &Ask, reason: &str) -> ApiError {
        let why = format!("the payment was refused, and nothing was taken: {reason:.200}");
        self.challenge(till, order, ask, Code::PaymentRefused, &why)
    }
}
