//! The three clocks, and the vitality that they come to.

use indicatif::HumanCount;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
};
use shared_proto::life::Snapshot;

use crate::{
    life::DREAD_HORIZON,
    phrases::{self, count, percent},
    tui::{
        desks::Life,
        parts::{
            figures::{bar, lag, phase_colour, spaced},
            page::Page,
            sketch::{arc, strokes, write_at},
        },
    },
};

const GAUGE_HEIGHT: u16 = 7;

/// `share` is `None` for a clock that is off.
fn gauge(name: &'static str, share: Option<f64>, area: Rect, buffer: &mut Buffer) {
    let middle = (f64::from(area.width) / 2.0, f64::from(area.height) - 2.0);
    let radius = (middle.0 / 2.0 - 0.75).min(middle.1 - 1.0);
    let colour = match share {
        None => Color::Reset,
        Some(0.5..) => Color::Green,
        Some(0.3..) => Color::Yellow,
        Some(_) => Color::Red,
    };
    strokes(buffer, area, Style::new().dim(), &arc(middle, radius, -0.25, 0.25));
    if let Some(share) = share.filter(|share| *share > 0.0) {
        let band = (0..4)
            .flat_map(|ring| arc(middle, radius - 0.2 * f64::from(ring), -0.25, share.min(1.0) / 2.0 - 0.25));
        strokes(buffer, area, Style::new().fg(colour), &Vec::from_iter(band));
    }
    write_at(buffer, area, (middle.0, middle.1 - 0.5), share.map_or("off".into(), percent).bold().fg(colour));
    write_at(buffer, area, (middle.0, middle.1 + 0.5), name.bold());
}

/// What is left, and how long that lasts at the rate so far.
fn means(Snapshot { mortality, tick, .. }: &Snapshot) -> String {
    let Some(means) = mortality.means else { return "off: it has no means to count".into() };
    let (spent, spare) =
        (means.first.saturating_sub(means.remaining), means.remaining.saturating_sub(means.reserve));
    let lasts = (spent.micros() > 0 && *tick > 0 && mortality.death.is_none()).then(|| {
        let ticks = spare.micros() as f64 / spent.micros() as f64 * *tick as f64;
        format!("; {} more at its rate so far", count(ticks as u64, "tick", "ticks"))
    });
    format!(
        "{} of {} USDC left, with a reserve of {}{}",
        means.remaining,
        means.first,
        means.reserve,
        lasts.unwrap_or_default()
    )
}

/// Draws the gauges, and gives the room that is left for the page.
pub fn draw(Life { state, .. }: &Life, area: Rect, buffer: &mut Buffer, page: &mut Page) -> Rect {
    let [top, rest] = Layout::vertical([Constraint::Length(GAUGE_HEIGHT), Constraint::Fill(1)]).areas(area);
    let (clocks, survival) = (&state.mortality, (1.0 - state.mortality.hazard).powi(DREAD_HORIZON));
    let gauges = [
        ("Economic", clocks.means.map(|_| clocks.economic)),
        ("Epistemic", Some(clocks.epistemic)),
        ("Stochastic", Some(survival)),
        ("Vitality", Some(clocks.vitality)),
    ];
    for ((name, share), area) in
        gauges.into_iter().zip(Layout::horizontal([Constraint::Fill(1); 4]).areas::<4>(top))
    {
        gauge(name, share, area, buffer);
    }
    page.field("Life", Some(phrases::clocks(state.tick, clocks)));
    let lasted = format!(" for {}", count(state.tick.saturating_sub(clocks.phase_since), "tick", "ticks"));
    page.row("Phase", vec![clocks.phase.as_str().bold().fg(phase_colour(clocks.phase)), lasted.into()]);
    let pressure = 1.0 - clocks.vitality;
    page.row(
        "Survival",
        [bar(pressure, 12, Color::Red), vec![format!(" a pressure of {pressure:.2}").into()]].concat(),
    );
    page.gap();
    page.field("Economic", Some(means(state)));
    page.field("Epistemic", Some(phrases::epistemic(clocks)));
    let outlook = clocks
        .death
        .is_none()
        .then(|| format!("; {:.1}% to last {} more", 100.0 * survival, HumanCount(DREAD_HORIZON as u64)));
    page.field("Stochastic", Some(phrases::hazard(clocks) + &outlook.unwrap_or_default()));
    page.gap();
    if let Some(chain) = &state.chain {
        page.row(
            "Chain",
            vec![
                lag(chain),
                format!(" at block {} of chain {}", HumanCount(chain.block), chain.chain_id).into(),
            ],
        );
    }
    page.field("Regime", state.regime.map(|regime| spaced(regime.as_str())));
    page.field("Curator", Some(phrases::curation(&state.curator)));
    rest
}
