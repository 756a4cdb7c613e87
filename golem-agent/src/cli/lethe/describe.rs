//! Lethe's replies, for a person. Others' words are indented, so that they cannot pass for ours.

use shared_proto::{
    api::{
        AboutHit, Appeal, Contribution, LetheHit, LetheInfo, LineageStanding, LogLine, Note, NoteState,
        OwnStanding, Proposal, ProposalState, Pulse, Subscription, Tally,
    },
    money::Usdc,
};

use crate::{
    LetheReport, LetheSuccessTracker, Preview, PublishTrigger, Published,
    cli::output::{count, fields, indented, table, tell, usdc, when},
};

pub fn each<T>(items: &[T], none: &str, describe: impl Fn(&T) -> String) -> String {
    if items.is_empty() {
        tell(none);
    }
    items.iter().map(describe).collect::<Vec<_>>().join("\n\n")
}

fn entries_of(number: u64) -> String {
    count(number, "entry", "entries")
}

fn lines(lines: impl IntoIterator<Item = (bool, String)>) -> String {
    lines.into_iter().filter_map(|(is_so, line)| is_so.then(|| line + "\n")).collect()
}

pub fn votes(Tally { confirmed, contradicted }: Tally) -> String {
    let shown = |weight: f64| (weight * 10.0).round() / 10.0;
    format!("{} for and {} against", shown(confirmed), shown(contradicted))
}

fn preview(Preview { id, trigger, note, removed, held }: &Preview) -> String {
    let Some(Note { domain, content, kind, confidence, decay_class, regimes, .. }) = note else {
        return format!("{id}  is held back: {}", held.as_deref().unwrap_or_default());
    };
    let occasion = match trigger {
        PublishTrigger::Asked => "",
        PublishTrigger::ExpelPromotion => " after every ten episodes, or within six hours",
        PublishTrigger::CuratorSweep => " within six hours",
        _ => " at the next sync",
    };
    let regimes: String = regimes.iter().map(|regime| format!(", {regime}")).collect();
    let removed =
        if removed.is_empty() { String::new() } else { format!("\n  Taken out: {}.", removed.join("; ")) };
    format!(
        "{id}  goes to {domain}{occasion}, as: {kind}, confidence {confidence}, {decay_class}{regimes}\n{}{removed}",
        indented(content)
    )
}

pub fn previews(all: &[Preview]) -> String {
    let none = "Nothing is due. An entry is for Lethe if its domain is one of Lethe's, such as `--domain lending`, and it \
        is a warning, or sure enough: 0.6 for an insight. `golem lethe preview ID --domain DOMAIN` shows any entry.";
    each(all, none, preview)
}

fn entry(
    Contribution { id, domain, state, content, kind, published_at, bloodstain, votes: tally, .. }: &Contribution,
) -> String {
    let state = match (state, published_at) {
        (NoteState::Waiting, _) => "waits out its delay".into(),
        (NoteState::Duplicate, _) => "a duplicate: Lethe had the same words".into(),
        (NoteState::Published | NoteState::Suppressed, Some(time)) => {
            format!("{state}, from {}, {}", when(*time), votes(*tally))
        }
        _ => state.to_string(),
    };
    let text = content.as_ref().map(|content| format!("\n{}", indented(content))).unwrap_or_default();
    format!("{id}  {kind} in {domain}{}, {state}{text}", if *bloodstain { ", from a deathbed" } else { "" })
}

pub fn entries(all: &[Contribution]) -> String {
    each(all, "This owner has published nothing.", entry)
}

fn totals(Published { entries, held, waiting, cost, play_money, reasoning_cost, .. }: &Published) -> String {
    let price =
        if *cost > Usdc::ZERO { format!(", for {}", usdc(*cost, *play_money)) } else { String::new() };
    lines([
        (!entries.is_empty(), format!("Gave {} to Lethe{price}.", entries_of(entries.len() as u64))),
        (!held.is_empty(), format!("Held {} back from Lethe.", entries_of(held.len() as u64))),
        (*waiting > 0, format!("Left {} for later.", entries_of(*waiting))),
        (*reasoning_cost > Usdc::ZERO, format!("The Reasoner cost {reasoning_cost} USD to anonymise them.")),
    ])
}

pub fn published(published: &Published) -> String {
    let each = published.entries.iter().map(entry).chain(published.held.iter().map(preview));
    match each.chain([totals(published)]).collect::<Vec<_>>().join("\n\n") {
        text if text.is_empty() => "Nothing is due; `golem lethe preview` says what would be.".into(),
        text => text,
    }
}

pub fn report(
    LetheReport { published, withdrawn, votes, asked, learned, cost, collected }: &LetheReport,
) -> String {
    let held: String = published.held.iter().take(5).map(|held| format!("  {}\n", preview(held))).collect();
    let questions = count(asked.len() as u64, "question", "questions");
    totals(published)
        + &held
        + &lines([
            (
                published.obstacle.is_some(),
                format!(
                    "Nothing more goes to Lethe just now: {}.",
                    published.obstacle.as_deref().unwrap_or_default()
                ),
            ),
            (*withdrawn > 0, format!("Withdrew {} from Lethe.", entries_of(*withdrawn))),
            (*votes > 0, format!("Cast {} in Lethe.", count(*votes, "vote", "votes"))),
            (
                !asked.is_empty(),
                format!("Asked Lethe {questions}, for {cost} USDC, and learned {}.", entries_of(*learned)),
            ),
            (*collected > Usdc::ZERO, format!("Lethe's readers have earned it {collected} USDC of credit.")),
        ])
}

pub fn hits(all: &[LetheHit]) -> String {
    each(all, "Nothing matches.", |LetheHit { content, about }| {
        let AboutHit { id, domain, kind, confidence, published_at, lineage, score, .. } = about;
        let marks = [
            (about.bloodstain, ", from a deathbed"),
            (about.conflicting, ", another hit disagrees"),
            (about.outlier, ", unlike the rest"),
        ];
        let marks: String = marks.into_iter().filter_map(|(is_so, mark)| is_so.then_some(mark)).collect();
        format!(
            "{id}  {kind} in {domain}, confidence {confidence:.2}, {}{marks}\n{}\n  score {score:.2}, from {}, lineage {lineage}",
            votes(about.votes),
            indented(content),
            when(*published_at)
        )
    })
}

pub fn success(tracker: &LetheSuccessTracker) -> String {
    if tracker.domains.is_empty() {
        return "Nothing has come of Lethe's entries yet. `golem validate` and `golem outcome` say how one fared.".into();
    }
    let rows = tracker.domains.iter().map(|(domain, success)| {
        [domain.to_string(), format!("{:.2}", success.rate), success.samples.to_string()]
    });
    table([["DOMAIN", "SUCCESS", "SAMPLES"].map(String::from)].into_iter().chain(rows))
}

pub fn info(info: &LetheInfo) -> String {
    let rows = info.domains.iter().map(|domain| {
        let about = domain.description.replace('\n', " ");
        [
            domain.name.to_string(),
            domain.entries.to_string(),
            domain.quota.to_string(),
            domain.fee.to_string(),
            about,
        ]
    });
    let span = |seconds| indicatif::HumanDuration(std::time::Duration::from_secs(seconds));
    let rules = fields([
        ("A query costs", Some(format!("{} USDC", info.query_price))),
        (
            "Membership",
            Some(format!(
                "an identity score of {}; members: {}, quorum: {}",
                info.score_gate, info.members, info.quorum
            )),
        ),
        (
            "Quotas",
            Some(format!("{} to {} a day in a domain, and {1} in all", info.min_quota, info.max_quota)),
        ),
        ("Fees", Some(format!("{} to {} USDC", info.min_fee, info.max_fee))),
        (
            "Delay",
            Some(format!(
                "at least {}, and at most {}",
                span(info.min_delay_seconds),
                span(info.max_delay_seconds)
            )),
        ),
    ]);
    format!(
        "{}\n\n{rules}",
        table([["DOMAIN", "ENTRIES", "QUOTA", "FEE", "ABOUT"].map(String::from)].into_iter().chain(rows))
    )
}

fn standing_fields(standing: &LineageStanding) -> [(&'static str, Option<String>); 6] {
    let LineageStanding { lineage, entries, judged, contradicted, votes, composite, content, safety, .. } =
        standing;
    let until = standing.suspended_until.map(|until| format!(", until {}", when(until))).unwrap_or_default();
    [
        ("Lineage", Some(lineage.to_string())),
        ("Entries", Some(entries.to_string())),
        (
            "Judged",
            Some(format!("{judged}, of which {contradicted} contradicted, by votes that weigh {votes:.1}")),
        ),
        ("Record", Some(format!("{composite:.2} (content {content:.2}, safety {safety:.2})"))),
        ("Sanction", Some(standing.sanction.map_or("none".into(), |sanction| format!("{sanction}{until}")))),
        ("Suspensions", (standing.suspensions > 0).then(|| standing.suspensions.to_string())),
    ]
}

pub fn standing(standing: &LineageStanding) -> String {
    fields(standing_fields(standing))
}

pub fn own_standing(own: &OwnStanding) -> String {
    let reputation = &own.reputation;
    fields(standing_fields(&own.public).into_iter().chain([
        (
            "Tier",
            Some(format!(
                "{}, with a score of {} (identity {})",
                reputation.tier, reputation.score, reputation.identity_score
            )),
        ),
        ("Cannot publish", own.obstacle.clone()),
        ("Published today", Some(format!("{} of {}", own.published_today, own.quota))),
        ("A vote weighs", Some(format!("{:.2}", own.voice))),
        ("Due", Some(format!("{} USDC", own.due))),
    ]))
}

pub fn log_line(LogLine { at, measure, domain, entry, lineage, detail }: &LogLine) -> String {
    let places = [
        domain.as_ref().map(|domain| format!(" in {domain}")),
        entry.map(|entry| format!(", entry {entry}")),
        lineage.map(|lineage| format!(", lineage {:.10}…", lineage.to_string())),
    ];
    format!(
        "{}  {}{}\n{}",
        when(*at),
        measure.as_str().replace('_', " "),
        places.into_iter().flatten().collect::<String>(),
        indented(detail)
    )
}

pub fn proposal(
    Proposal { id, domain, quota, fee, reason, state, closes_at, yes, no, ballot }: &Proposal,
) -> String {
    let terms =
        [quota.map(|quota| format!("a quota of {quota}")), fee.map(|fee| format!("a fee of {fee} USDC"))];
    let state = if *state == ProposalState::Open {
        format!("open until {}", when(*closes_at))
    } else {
        state.to_string()
    };
    let ours = ballot.map(|yes| if yes { "; you voted yes" } else { "; you voted no" }).unwrap_or_default();
    format!(
        "{id}  {} in {domain}: {state}, {yes} yes and {no} no{ours}\n{}",
        terms.into_iter().flatten().collect::<Vec<_>>().join(" and "),
        indented(reason)
    )
}

pub fn appeal(Appeal { id, entry, text, state, reason, .. }: &Appeal) -> String {
    let matter = entry.map_or("its sanction".into(), |entry| format!("the suppression of {entry}"));
    let ruling = reason
        .as_ref()
        .map(|reason| format!("\n  The arbiter says:\n{}", indented(reason)))
        .unwrap_or_default();
    format!("{id}  against {matter}: {state}\n{}{ruling}", indented(text))
}

pub fn pulse(Pulse { from, until, domains }: &Pulse) -> String {
    let rows = domains.iter().map(|it| {
        let [a, b, c, d, e] = [it.published, it.lineages, it.warnings, it.flags, it.suppressed]
            .map(|number| number.to_string());
        [it.domain.to_string(), a, b, c, d, e, it.topics.join(", ")]
    });
    let heading =
        ["DOMAIN", "NEW", "LINEAGES", "WARNINGS", "FLAGS", "SUPPRESSED", "TOPICS"].map(String::from);
    format!("From {} to {} UTC\n{}", when(*from), when(*until), table([heading].into_iter().chain(rows)))
}

pub fn subscription(it: &Subscription) -> String {
    let domains: Vec<_> = it.domains.iter().map(ToString::to_string).collect();
    fields([
        ("Subscription", Some(it.id.to_string())),
        ("URL", Some(it.url.clone())),
        ("Domains", Some(if domains.is_empty() { "all".into() } else { domains.join(", ") })),
        ("Secret", it.secret.as_ref().map(|secret| format!("{secret} (shown this once)"))),
        ("Delivered until", it.delivered_until.map(when)),
        (if it.ended { "Ended" } else { "Failing" }, it.failure.clone()),
    ])
}
