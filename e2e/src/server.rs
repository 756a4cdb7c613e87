//! The `styx-server` program, except that with `E2E_DIE_AT_STEP=n` it dies at the nth step of Vault writes
//! and of withdrawals.
//!
//! A step is the moment before or after any commit, the sandbox's too, or the start or end of storing a blob.

use std::sync::atomic::{AtomicU32, Ordering};

use styx_server::backends::STEP;
use tracing::{
    Event, Id, Subscriber,
    field::{Field, Visit},
    span::Attributes,
};
use tracing_subscriber::{Layer, layer::Context, prelude::*, registry::LookupSpan};

struct Reaper {
    steps_left: AtomicU32,
}

/// The fields of a request's or a job's span.
#[derive(Default)]
struct Request(Vec<String>);

impl Visit for Request {
    fn record_debug(&mut self, _: &Field, value: &dyn std::fmt::Debug) {
        self.0.push(format!("{value:?}"));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Reaper {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut request = Request::default();
        attributes.record(&mut request);
        let watched: [&[&str]; 3] =
            [&["POST", "/v1/styx/entries"], &["POST", "/v1/styx/withdrawals"], &["pay_out"]];
        if watched.iter().any(|fields| request.0.iter().take(fields.len()).eq(fields.iter())) {
            context.span(id).expect("the span is new").extensions_mut().insert(request);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut spans = context.event_scope(event).into_iter().flatten();
        let in_a_write = event.metadata().target() == STEP
            && spans.any(|span| span.extensions().get::<Request>().is_some());
        if in_a_write && self.steps_left.fetch_sub(1, Ordering::SeqCst) == 1 {
            // Like SIGKILL, this runs no destructor and rolls nothing back.
            std::process::exit(137);
        }
    }
}

fn main() -> std::process::ExitCode {
    if let Ok(step) = std::env::var("E2E_DIE_AT_STEP") {
        let steps_left = AtomicU32::new(step.parse().expect("E2E_DIE_AT_STEP is a number"));
        tracing_subscriber::registry().with(Reaper { steps_left }).init();
    }
    styx_server::cli::main()
}
