//! What the OpenAPI document says of all routes alike. Each route describes the rest itself.

use bytes::Bytes;
use shared_proto::{
    api::{Code, ListingOrder, Problem, StatementFormat},
    recall::Ranking,
};
use utoipa::{
    OpenApi,
    openapi::{
        self, ContentBuilder, HeaderBuilder, Ref, RefOr, ResponseBuilder,
        path::Operation,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

#[derive(OpenApi)]
#[openapi(
    info(title = "Styx", description = "End-to-end encrypted memory for agents, paid for in USDC over x402."),
    components(schemas(Problem, Code, StatementFormat, Ranking, ListingOrder)),
    security(("session" = [])),
)]
struct Base;

/// The document as it is served.
#[derive(Clone)]
pub struct Document(pub Bytes);

pub fn base() -> openapi::OpenApi {
    let mut document = Base::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("session", bearer);
    document.info.contact = None;
    document
}

pub fn finish(mut document: openapi::OpenApi) -> Document {
    for item in document.paths.paths.values_mut() {
        [&mut item.get, &mut item.post, &mut item.put, &mut item.delete]
            .into_iter()
            .flatten()
            .for_each(add_errors);
    }
    Document(document.to_pretty_json().expect("the document is plain JSON").into())
}

fn add_errors(operation: &mut Operation) {
    let problem = |description| {
        let content = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
        ResponseBuilder::new().description(description).content("application/problem+json", content)
    };
    let mut parameters = operation.parameters.iter().flatten();
    if parameters
        .any(|parameter| matches!(parameter, RefOr::T(parameter) if parameter.name == "PAYMENT-SIGNATURE"))
    {
        let offers = HeaderBuilder::new().description(Some("The x402 v2 challenge, as base64 JSON")).build();
        let unpaid = problem("Not paid, and nothing was taken. The body is also the x402 v1 challenge")
            .header("PAYMENT-REQUIRED", offers);
        operation.responses.responses.insert("402".into(), unpaid.into());
    }
    operation.responses.responses.insert("default".into(), problem("An error; see its `code`").into());
}
