//! Dates, as people and spreadsheets spell them. Each is respelt as ISO 8601, which `Timestamp` checks.

use std::sync::LazyLock;

use regex::Regex;
use shared_proto::time::Timestamp;

use super::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// The day from which spreadsheets count, in days before 1970.
const SPREADSHEET_EPOCH: f64 = 25_569.0;

/// A weekday, three parts of a date, a time and a zone, of which only the date is needed.
static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
        (?<a>[0-9]{1,4}|[a-z]+)(?:st|nd|rd|th)?(?<between>[-/.,\s年]+)(?<b>[0-9]{1,2}|[a-z]+)(?:st|nd|rd|th)?[-/.,\s月]+(?<c>[0-9]{1,4})日?
        (?:(?:,?\s+(?:at\s+)?|t)(?<hour>[0-9]{1,2})(?::(?<rest>[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?))?\s*(?<half>am|pm)?
            \s*(?:z|utc|gmt)?(?<offset>[+-](?:[0-9]{2}(?::?[0-9]{2})?|[0-9]))?)?$";
    Regex::new(pattern).expect("it is a pattern")
});
/// `date` prints the year after the time and the zone.
static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.*?)(\s+[0-9]{1,2}:[0-9]{2}.*?)(\s+[0-9]{4})$").expect("it is a pattern")
});

pub enum Doubt {
    /// It is a date in either order.
    Ambiguous,
    NoDate,
}

/// A spreadsheet's serial day, or Unix seconds or milliseconds. From 1970 or 1973 to about 2100, none is another.
fn counted(text: &str) -> Option<Timestamp> {
    let count: f64 = text.replace(',', ".").parse().ok()?;
    let millis = match count {
        SPREADSHEET_EPOCH..73_000.0 => ((count - SPREADSHEET_EPOCH) * 86_400.0).round() * 1e3,
        1e8..4.2e9 => count * 1e3,
        1e11..4.2e12 => count,
        _ => return None,
    };
    Some(Timestamp::from_millis(millis.round() as i64))
}

/// What a date may mean. These differ only where the spelling leaves a choice.
struct Readings {
    day_first: Option<Timestamp>,
    month_first: Option<Timestamp>,
    year_first: Option<Timestamp>,
    /// The sign after its first part.
    sign: char,
}

impl Readings {
    /// Those who write 26-03-09 put the year first as often as last.
    fn may_be_any(&self) -> bool {
        self.sign == '-'
            && self.year_first.is_some()
            && self.year_first != self.day_first.or(self.month_first)
    }
}

fn readings(text: &str) -> Option<Readings> {
    let text = YEAR_LAST.replace(&text.to_lowercase(), "$1$3$2").into_owned();
    let parts = SPELLING.captures(&text)?;
    let part = |name| parts.name(name).map_or("", |part| part.as_str());
    let named = |word: &str| {
        MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(word)).map(|at| at + 1)
    };
    let hour = match (part("hour").parse().unwrap_or(0u32), part("half")) {
        (hour, "") => hour,
        (hour @ 1..=12, half) => hour % 12 + if half == "pm" { 12 } else { 0 },
        _ => return None,
    };
    let time = |year: &str, month: &str, day: &str| {
        let year = match (year.len(), year.parse::<u32>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 70 { 2_000 } else { 1_900 },
            _ => return None,
        };
        let (month, day) = (named(month).or(month.parse().ok())?, day.parse::<u32>().ok()?);
        let rest = if part("rest").is_empty() { "00" } else { part("rest") };
        let offset = part("offset");
        let offset =
            if offset.len() == 2 { format!("{}0{}", &offset[..1], &offset[1..]) } else { offset.into() };
        format!("{year:04}-{month:02}-{day:02}T{hour:02}:{rest}{offset}").parse().ok()
    };
    let (a, b, c) = (part("a"), part("b"), part("c"));
    let [day_first, month_first, year_first] = match () {
        _ if named(a).is_some() => [time(c, a, b); 3],
        _ if a.len() == 4 => [time(a, b, c); 3],
        _ if named(b).is_some() => [time(c, b, a); 3],
        _ => [time(c, b, a), time(c, a, b), time(a, b, c).filter(|_| c.len() <= 2)],
    };
    Some(Readings { day_first, month_first, year_first, sign: part("between").chars().next()? })
}

/// `order` is asked only for a date that could be read in several ways.
pub fn parse(text: &str, order: &dyn Fn() -> Option<DateOrder>) -> Result<Timestamp, Doubt> {
    if let Some(time) = counted(text).or_else(|| text.parse().ok()) {
        return Ok(time);
    }
    let readings = readings(text).ok_or(Doubt::NoDate)?;
    let Readings { day_first, month_first, year_first, sign } = readings;
    let any = day_first.or(month_first).or(year_first).ok_or(Doubt::NoDate)?;
    if [day_first, month_first, year_first].into_iter().flatten().all(|time| time == any) {
        return Ok(any);
    }
    match (order(), day_first, month_first) {
        (Some(DateOrder::YearFirst), ..) => year_first.ok_or(Doubt::NoDate),
        (Some(DateOrder::DayFirst), Some(time), _) | (Some(DateOrder::MonthFirst), _, Some(time)) => Ok(time),
        (None, ..) if readings.may_be_any() => Err(Doubt::Ambiguous),
        // Few who write dots put the month first.
        (None, Some(one), Some(other)) if one != other && sign != '.' => Err(Doubt::Ambiguous),
        _ => Ok(any),
    }
}

/// That of a date such as 31/01/2024.
pub fn evident_order(text: &str) -> Option<DateOrder> {
    match readings(text.trim()).filter(|readings| !readings.may_be_any())? {
        Readings { day_first: Some(_), month_first: None, .. } => Some(DateOrder::DayFirst),
        Readings { day_first: None, month_first: Some(_), .. } => Some(DateOrder::MonthFirst),
        _ => None,
    }
}
