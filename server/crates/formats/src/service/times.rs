//! The times for which a service has pictures: ISO 8601 instants, and runs of them as `start/end/period`.

use jiff::civil::{DateTime, date};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

#[derive(Debug, Clone, Default)]
pub struct Times(Vec<Run>);

#[derive(Debug, Clone)]
struct Run {
    /// As the service wrote it, which is how it wants to be asked.
    written: String,
    start: DateTime,
    end: DateTime,
    /// `None` where any time between will do.
    period: Option<Span>,
}

fn instant(text: &str) -> Option<DateTime> {
    if ["present", "current", "now"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Some(date(9000, 1, 1).into());
    }
    let padding = "-01-01".get(text.len().checked_sub(4)?..).unwrap_or_default();
    let in_utc = text.parse::<Timestamp>().map(|time| Offset::UTC.to_datetime(time));
    in_utc.or_else(|_| format!("{text}{padding}").parse()).ok()
}

impl Run {
    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('/').map(str::trim);
        let written = parts.next()?;
        let start = instant(written)?;
        let end = parts.next().map_or(Some(start), instant)?.max(start);
        let period = parts.next().and_then(|period| period.parse::<Span>().ok()).filter(|period| period.is_positive());
        Some(Self { written: written.into(), start, end, period })
    }

    /// The last that is not after `time`, or else the first.
    fn latest(&self, time: DateTime) -> DateTime {
        let limit = time.clamp(self.start, self.end);
        let Some(period) = self.period else { return limit };
        let nth = |n: i64| self.start.checked_add(period.checked_mul(n).ok()?).ok().filter(|time| *time <= limit);
        // Months differ in length, so the count is searched for and not divided out.
        let steps = (0..40).rev().fold(0, |n, bit| if nth(n | 1 << bit).is_some() { n | 1 << bit } else { n });
        nth(steps).unwrap_or(self.start)
    }

    fn write(&self, time: DateTime) -> String {
        let full = format!("{}Z", time.strftime("%Y-%m-%dT%H:%M:%S"));
        let is_daily = self.period.is_none_or(|period| period.get_hours() + period.get_minutes() as i32 == 0);
        match self.written.len() {
            _ if time == self.start => self.written.clone(),
            length @ (4 | 7 | 10) if is_daily => full[..length].into(),
            _ => full,
        }
    }
}

impl Times {
    /// Each text may be a list with commas. What is not a time is passed over.
    pub(super) fn parse<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        Self(texts.flat_map(|text| text.split(',')).filter_map(Run::parse).collect())
    }

    /// The last that is not after this time, or else the first. `None` if there are none.
    pub fn at(&self, unix_seconds: f64) -> Option<String> {
        let time = Offset::UTC.to_datetime(Timestamp::from_second(unix_seconds.floor() as i64).ok()?);
        let past = self.0.iter().filter(|run| run.start <= time).max_by_key(|run| (run.end.min(time), run.start));
        let run = past.or_else(|| self.0.iter().min_by_key(|run| run.start))?;
        Some(run.write(run.latest(time)))
    }

    /// The first and the last, as written.
    pub fn span(&self) -> Option<[String; 2]> {
        let (first, last) = (self.0.iter().min_by_key(|run| run.start)?, self.0.iter().max_by_key(|run| run.end)?);
        Some([first.written.clone(), last.write(last.latest(last.end))])
    }

    pub fn byte_size(&self) -> usize {
        self.0.len() * (size_of::<Run>() + 32)
    }
}
