//! The portal's files, which the build put in this program.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, HeaderName, header},
    response::{AppendHeaders, IntoResponse, Response},
};
use utoipa_axum::routes;

use super::meta::VERSION;
use crate::http::{ApiError, ApiResult, Path, Routes};

/// A file's name, its bytes, and the same in gzip.
type Asset = (&'static str, &'static [u8], &'static [u8]);

/// The page and what it loads. `None` if the build had no portal.
static BUNDLE: Option<(&str, &[Asset])> = include!(concat!(env!("OUT_DIR"), "/portal.rs"));

/// Where the page says what using this server costs, to whoever runs no script.
const NOTICE: &str = "<!--notice-->";

/// The page holds keys. It runs only this server's files, talks to nobody else, and cannot be framed.
/// A wallet's icon is a `data:` URL. A worker takes its policy from its own file, so each file has these.
const GUARDS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("permissions-policy", "camera=(), microphone=(), geolocation=()"),
];

struct Home {
    media_type: &'static str,
    text: String,
}

impl Home {
    fn new(page: Option<&str>, payment_notice: &str) -> Self {
        let about = format!(
            "Styx {VERSION}: memory for agents that outlives them.\n{payment_notice}\n\n\
             To use it, set BARDO_STYX_URL to this address and run `golem init`.\n\
             The API is described at /openapi.json.\n"
        );
        match page {
            Some(page) => Self { media_type: "text/html; charset=utf-8", text: page.replace(NOTICE, &about) },
            None => Self {
                media_type: "text/plain; charset=utf-8",
                text: about
                    + "\nThis program was built without the portal. To add it, install Node 20.19 or later with npm,\n\
                       and in a checkout of Styx run `cargo clean --release -p styx-server` and build it again.\n",
            },
        }
    }
}

pub fn routes(payment_notice: &str) -> Routes {
    let page = Arc::new(Home::new(BUNDLE.map(|(page, _)| page), payment_notice));
    Routes::new().routes(routes!(home)).routes(routes!(asset)).with_state(page)
}

fn guarded(media_type: &'static str, reply: impl IntoResponse) -> Response {
    let guards = GUARDS.map(|(name, value)| (HeaderName::from_static(name), value));
    (guards, [(header::CONTENT_TYPE, media_type)], reply).into_response()
}

/// The portal
#[utoipa::path(get, path = "/", tag = "server", security(()),
    responses((status = 200, description = "Its page, or how to add it", body = String, content_type = "text/html")))]
async fn home(State(home): State<Arc<Home>>) -> Response {
    guarded(home.media_type, home.text.clone())
}

fn takes_gzip(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|codings| codings.split(',').any(|coding| coding.trim() == "gzip"))
}

/// A file of the portal. The names change with each version
#[utoipa::path(get, path = "/assets/{file}", tag = "server", security(()), params(("file" = String, Path)),
    responses((status = 200, description = "The file")))]
async fn asset(Path(file): Path<String>, headers: HeaderMap) -> ApiResult<Response> {
    let found = BUNDLE.and_then(|(_, assets)| assets.iter().find(|(name, ..)| *name == file));
    let (name, plain, packed) = found.ok_or_else(|| ApiError::not_found("such file; load the page again"))?;
    // The name of each of these has a hash of its bytes.
    let for_good = "public, max-age=31536000, immutable";
    let (media_type, life) = match name.rsplit('.').next() {
        Some("js") => ("text/javascript; charset=utf-8", for_good),
        Some("css") => ("text/css; charset=utf-8", for_good),
        Some("svg") => ("image/svg+xml", for_good),
        _ => ("text/plain; charset=utf-8", "no-cache"),
    };
    let coding = takes_gzip(&headers).then_some((header::CONTENT_ENCODING, "gzip"));
    let bytes = if coding.is_some() { *packed } else { *plain };
    let caching = [(header::CACHE_CONTROL, life), (header::VARY, "accept-encoding")];
    Ok(guarded(media_type, (caching, AppendHeaders(coding), bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_portal_the_page_says_how_to_add_it() {
        let home = Home::new(None, "It is free.");
        assert!(home.media_type.starts_with("text/plain"));
        assert!(["It is free.", "without the portal", "Node"].iter().all(|words| home.text.contains(words)));
    }
}
