//! ISO 8601 times and intervals, in Unix seconds.

use jiff::civil::{Date, date};

use crate::{Result, excerpt};

/// Both ends are included.
pub type Interval = [f64; 2];

/// From the year 0 to the end of 9999, which is how CZML writes "always".
pub const EVER: Interval = [-62_167_219_200.0, 253_402_300_800.0];

/// A year, a month or a day stands for its start, and a time with no zone is UTC.
pub fn instant(text: &str) -> Result<f64> {
    let (day, clock) = text.trim().split_once(['T', 't', ' ']).unwrap_or((text.trim(), "00"));
    let read = || {
        let day: Date = ["", "-01", "-01-01"].iter().find_map(|rest| format!("{day}{rest}").parse().ok())?;
        let (clock, zone) = clock.split_at(clock.find(['Z', 'z', '+', '-']).unwrap_or(clock.len()));
        let ahead = match zone.split_at_checked(1) {
            None | Some(("Z" | "z", "")) => 0.0,
            Some(("+", offset)) => seconds_of_day(offset)?,
            Some(("-", offset)) => -seconds_of_day(offset)?,
            _ => return None,
        };
        Some(day.duration_since(date(1970, 1, 1)).as_secs_f64() + seconds_of_day(clock)? - ahead)
    };
    read().ok_or_else(|| format!("{} is not an ISO 8601 time, such as 2025-06-21T12:00:00Z", excerpt(text)))
}

/// Real files have 24:00, leap seconds and more than nine decimals, which a strict parser refuses.
fn seconds_of_day(clock: &str) -> Option<f64> {
    let (whole, decimals) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let digits = whole.replace(':', "");
    if !matches!(digits.len(), 2 | 4 | 6) || !digits.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (mut seconds, mut unit) = (0.0, 216_000.0);
    for (start, most) in (0..digits.len()).step_by(2).zip([24.0, 59.0, 60.0]) {
        unit /= 60.0;
        seconds += unit * digits[start..start + 2].parse().ok().filter(|count: &f64| *count <= most)?;
    }
    Some(seconds + unit * format!("0.{decimals}").parse::<f64>().ok()?)
}

pub fn interval(text: &str) -> Result<Interval> {
    let (start, stop) =
        text.split_once('/').ok_or_else(|| format!("{} is not two times with a slash between them", excerpt(text)))?;
    Ok([instant(start)?, instant(stop)?])
}

/// It ends before it starts if they do not meet.
pub fn overlap(a: Interval, b: Interval) -> Interval {
    [a[0].max(b[0]), a[1].min(b[1])]
}

pub fn covers(outer: Interval, inner: Interval) -> bool {
    outer[0] <= inner[0] && inner[1] <= outer[1]
}

pub fn hull(times: impl IntoIterator<Item = f64>) -> Option<Interval> {
    times.into_iter().map(|time| [time; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// The hull of those that do not stand for "always".
pub fn span(times: impl IntoIterator<Item = f64>) -> Option<Interval> {
    const TWO_YEARS: f64 = 731.0 * 86_400.0;
    hull(times.into_iter().filter(|time| (EVER[0] + TWO_YEARS..EVER[1] - TWO_YEARS).contains(time)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_in_the_kml_reference_reads() {
        let start_of_1997 = 852_076_800.0;
        let morning = start_of_1997 + 196.0 * 86_400.0 + 7.5 * 3600.0 + 15.0;
        assert_eq!(instant("1997"), Ok(start_of_1997));
        assert_eq!(instant("1997-02"), Ok(start_of_1997 + 31.0 * 86_400.0));
        assert_eq!(instant("1997-01-02"), Ok(start_of_1997 + 86_400.0));
        for text in ["1997-07-16T07:30:15Z", "1997-07-16T10:30:15+03:00", "19970716T073015", "1997-07-16T07:30.25Z"] {
            assert_eq!(instant(text), Ok(morning), "{text}");
        }
        assert_eq!(interval("0000-01-01T00:00:00Z/9999-12-31T24:00:00Z"), Ok(EVER));
        assert!(
            ["", "noon", "1997-13", "1997-01-01T25:00Z", "1997-01-01T1é"].iter().all(|text| instant(text).is_err())
        );
    }
}
