//! CSV, as spreadsheets save it in any locale.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde_json::{Map, Value};

use super::row::Written;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    /// Too small to have thousands.
    Degrees,
    Metres,
}

/// Each column's own name, its others, and what it holds.
const COLUMNS: [(&str, &[&str], Kind); 11] = [
    ("name", &["id"], Kind::Text),
    ("longitude", &["lon", "lng", "long"], Kind::Degrees),
    ("latitude", &["lat"], Kind::Degrees),
    ("height", &["altitude", "alt"], Kind::Metres),
    ("range", &[], Kind::Metres),
    ("heading", &[], Kind::Degrees),
    ("pitch", &[], Kind::Degrees),
    ("roll", &[], Kind::Degrees),
    ("fov", &[], Kind::Degrees),
    ("fit", &[], Kind::Text),
    ("time", &[], Kind::Text),
];
const SEPARATORS: [char; 3] = [',', ';', '\t'];
const MARKS: [char; 2] = ['.', ','];
/// What other locales put between thousands.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Each line then ends in a line feed alone.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let guess = match bytes {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err("is a workbook; save it as CSV".into()),
        [0, _, ..] => UTF_16BE,
        [_, 0, ..] => UTF_16LE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    // A byte order mark overrules the guess.
    Ok(guess.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The separator, and how many rows come before the header.
fn separator_of(text: &str) -> Result<(u8, usize), String> {
    let first = text.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    if let Some(&[named]) = first.trim_matches('"').strip_prefix("sep=").map(str::as_bytes) {
        return Ok((named, 1));
    }
    let unquoted = String::from_iter(first.split('"').step_by(2));
    match Vec::from_iter(SEPARATORS.into_iter().filter(|&own| unquoted.contains(own)))[..] {
        // A single column, which may hold decimal commas.
        [] => Ok((b'\t', 0)),
        [only] => Ok((only as u8, 0)),
        [one, other, ..] => Err(format!(
            "its first row has both {one:?} and {other:?}; put a line such as sep=; before it to say which separates"
        )),
    }
}

/// With their lines, and without those that are blank.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (u64, csv::StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let placed = |record: csv::StringRecord| {
        let position = record.position().expect("the reader gives one");
        // That is where the search began, before any empty lines.
        let skipped = text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        (position.line() + skipped as u64, record)
    };
    reader.into_records().map_while(Result::ok).filter(|record| record.iter().any(|cell| !cell.is_empty())).map(placed)
}

/// `None` for one that is left out.
fn column(title: &str) -> Result<Option<(&'static str, Kind)>, String> {
    let lower = title.to_lowercase();
    match COLUMNS.iter().find(|(own, others, _)| *own == lower || others.contains(&&*lower)) {
        Some(&(name, _, kind)) => Ok(Some((name, kind))),
        None if title.is_empty() || title.starts_with('#') => Ok(None),
        None => Err(format!(
            "its first row must name the columns, and {title:?} is none of {}; begin a name with # to leave its column out",
            COLUMNS.map(|(name, ..)| name).join(", ")
        )),
    }
}

/// The text from its header on, and how many lines of comment come before that. A header too may begin with `#`.
fn past_comments(text: &str) -> (&str, u64) {
    let names_a_column =
        |line: &str| line.split(SEPARATORS).any(|title| matches!(column(title.trim().trim_matches('"')), Ok(Some(_))));
    let is_comment = |line: &&str| line.trim().is_empty() || line.starts_with('#') && !names_a_column(line);
    let comments = text.split_inclusive('\n').take_while(is_comment);
    let (bytes, lines) = comments.fold((0, 0), |(bytes, lines), line| (bytes + line.len(), lines + 1));
    (&text[bytes..], lines)
}

pub fn rows(text: &str) -> Result<impl Iterator<Item = Written>, String> {
    let (text, comments) = past_comments(text);
    let (separator, before) = separator_of(text)?;
    let (_, header) = records(text, separator).nth(before).ok_or("has no rows")?;
    let columns = header.iter().map(column).collect::<Result<Vec<_>, _>>()?;
    if columns.iter().all(Option::is_none) {
        return Err("its first row must name the columns, and leaves them all out".into());
    }
    if let Some((name, _)) =
        columns.iter().flatten().find(|&&own| columns.iter().filter(|&&other| other == Some(own)).count() > 1)
    {
        return Err(format!("has the column {name} twice"));
    }
    let body = move || records(text, separator).skip(before + 1).map(move |(line, record)| (line + comments, record));
    let mut marks = Vec::new();
    for (line, record) in body() {
        // It would swallow the rows after it.
        if record.iter().next_back().is_some_and(|cell| cell.contains('\n')) && text.matches('"').count() % 2 == 1 {
            return Err(format!("line {line}: a quote is never closed"));
        }
        let numbers = columns.iter().zip(&record).filter_map(|(column, cell)| Some((column.as_ref()?.1, cell)));
        for (kind, cell) in numbers.filter(|(kind, _)| *kind != Kind::Text) {
            if let [Some(_), None] | [None, Some(_)] = MARKS.map(|mark| read_with(cell, mark, kind)) {
                marks.extend(
                    MARKS.into_iter().find(|&mark| read_with(cell, mark, kind).is_some() && cell.contains(mark)),
                );
                marks.sort_unstable();
                marks.dedup();
            }
        }
    }
    let mark = match marks[..] {
        [only] => Some(only),
        [] if separator == b',' => Some('.'),
        _ => None,
    };
    Ok(body().map(move |(line, record)| {
        let mut members = Map::new();
        let mut cells = record.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        let read = cells.try_for_each(|(i, cell)| {
            let (name, value) = match columns.get(i) {
                Some(Some((name, Kind::Text))) => (name, cell.into()),
                Some(Some((name, kind))) => {
                    (name, number(cell, *kind, mark).map_err(|cause| format!("{name}: {cell:?} {cause}"))?.into())
                }
                // A data frame's own index has a first column with no name.
                Some(None) if i == 0 || !header[i].is_empty() => return Ok(()),
                _ => {
                    return Err(
                        "has more cells than there are columns; a number with a decimal comma needs quotes".to_owned()
                    );
                }
            };
            members.insert(name.to_string(), value);
            Ok(())
        });
        (Some(line), read.map(|()| Value::from(members)))
    }))
}

/// `mark` is the decimal mark that the file's other numbers show, if they agree.
fn number(cell: &str, kind: Kind, mark: Option<char>) -> Result<f64, String> {
    match MARKS.map(|mark| read_with(cell, mark, kind)) {
        [Some(one), Some(other)] if one != other => {
            let known = mark.filter(|&mark| cell.contains(mark)).and_then(|mark| read_with(cell, mark, kind));
            known.ok_or_else(|| {
                format!("could be {one} or {other}; write it with no mark between thousands, or with one more decimal")
            })
        }
        [one, other] => one.or(other).ok_or_else(|| "is not a number".into()),
    }
}

/// The number that a cell is if `mark` is the decimal one.
fn read_with(cell: &str, mark: char, kind: Kind) -> Option<f64> {
    let cell = cell.trim_end_matches(|c| c == '°' && kind == Kind::Degrees).replace('\u{2212}', "-");
    let (whole, fraction) =
        cell.split_once(mark).map_or((&*cell, String::new()), |(whole, rest)| (whole, format!(".{rest}")));
    let groups = Vec::from_iter(whole.split(|c| MARKS.contains(&c) || GAPS.contains(&c)));
    let leading = groups[0].trim_start_matches(['-', '+']);
    let has_thousands = kind == Kind::Metres
        && (1..=3).contains(&leading.len())
        && !leading.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && group.bytes().all(|c| c.is_ascii_digit()));
    let number: f64 = (groups.concat() + &fraction).parse().ok()?;
    (number.is_finite() && (groups.len() == 1 || has_thousands)).then_some(number)
}
