//! One view of a batch. A faulty row is kept with its fault, so that the others go on.

use std::collections::HashSet;

use farglobe_protocol::{Camera, Document, Problem, Time};
use serde_json::{Map, Value, json};

use super::sheet;

/// Leaves room for the longest ending within a file system's 255.
const MAX_NAME_BYTES: usize = 200;
const PICTURE_ENDINGS: [&str; 4] = ["png", "jpg", "jpeg", "webp"];

pub struct Row {
    /// Of its files, without their endings. It is safe as a file's name unless the row is faulty.
    pub name: String,
    /// In the file that it came from.
    pub line: Option<u64>,
    view: Result<View, String>,
}

struct View {
    /// As JSON text, which takes a fraction of the memory.
    camera: String,
    time: Option<Time>,
    /// It has a place with no height and no range, which the scene's camera is to look at.
    borrows_range: bool,
}

/// A row as its file has it, with its line.
pub type Written = (Option<u64>, Result<Value, String>);

/// JSON Lines, a JSON list or CSV.
pub fn read_rows(bytes: &[u8], most: usize) -> Result<Vec<Row>, String> {
    let text = sheet::decode(bytes)?;
    match text.trim_start().chars().next() {
        Some('[') => {
            let rows: Vec<Value> = serde_json::from_str(&text).map_err(|error| error.to_string())?;
            number(rows.into_iter().map(|row| (None, Ok(row))), most)
        }
        Some('{') => {
            let lines = text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
            let read = |text| {
                serde_json::from_str(text).map_err(|error| format!("is not JSON from column {}", error.column()))
            };
            number(lines.map(|(text, line)| (Some(line), read(text))), most)
        }
        _ => number(sheet::rows(&text)?, most),
    }
}

/// Rows with no name are numbered from 0.
pub fn number(written: impl Iterator<Item = Written>, most: usize) -> Result<Vec<Row>, String> {
    let (mut rows, mut taken) = (Vec::new(), HashSet::new());
    for (line, members) in written {
        if rows.len() == most {
            return Err(format!("has more than {most} rows"));
        }
        let mut name = numbered(rows.len());
        let view = members.and_then(|members| {
            let Value::Object(mut members) = members else { return Err("must be a JSON object".into()) };
            members.retain(|_, value| !value.is_null());
            name = members.shift_remove("name").map_or(Ok(name.clone()), file_name)?;
            // Many file systems do not tell capitals from small letters.
            if !taken.insert(name.to_lowercase()) {
                return Err("name: an earlier row has it too".into());
            }
            View::read(members)
        });
        rows.push(Row { name, line, view });
    }
    if rows.is_empty() { Err("has no rows".into()) } else { Ok(rows) }
}

fn numbered(index: usize) -> String {
    format!("{index:06}")
}

/// Refuses what any common system would take for a path, a device or a hidden file.
fn file_name(name: Value) -> Result<String, String> {
    let given = match name {
        Value::String(text) => text,
        Value::Number(number) => number.to_string(),
        _ => return Err("name: must be a string".into()),
    };
    let is_picture = |(_, ending): &(&str, &str)| PICTURE_ENDINGS.contains(&&*ending.to_ascii_lowercase());
    let name = given.rsplit_once('.').filter(is_picture).map_or(&*given, |(stem, _)| stem).trim();
    let first = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_device = matches!(
        first.as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']
    );
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
        return Err(format!("name: must have 1 to {MAX_NAME_BYTES} bytes"));
    }
    if is_device || name.starts_with('.') || name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c)) {
        return Err(format!(
            r#"name: {name:?} cannot name a file: it may not be a device's, begin with a dot, or hold /\:*?"<>|"#
        ));
    }
    Ok(name.into())
}

impl View {
    fn read(mut members: Map<String, Value>) -> Result<Self, String> {
        let time = members.shift_remove("time").map(serde_json::from_value).transpose();
        let time = time.map_err(|error| format!("time: {error}"))?;
        let mut camera = match members.shift_remove("camera") {
            None => members,
            Some(Value::Object(camera)) => match members.keys().next() {
                Some(other) => return Err(format!("{other}: unknown member, expected one of name, time, camera")),
                None => camera,
            },
            Some(_) => return Err("camera: must be an object".into()),
        };
        let place = ["longitude", "latitude", "height"].map(|name| camera.shift_remove(name));
        let borrows_range = matches!(place, [Some(_), _, None]) && !camera.contains_key("range");
        match place {
            [None, None, None] => {}
            [Some(_), Some(_), _] if Camera::AIMS.iter().any(|aim| camera.contains_key(*aim)) => {
                return Err(format!("longitude, latitude: take the place of {}", Camera::AIMS.join(", ")));
            }
            [Some(longitude), Some(latitude), height] => {
                let aim = if borrows_range || camera.contains_key("range") { "target" } else { "position" };
                camera.insert(aim.into(), json!([longitude, latitude, height.unwrap_or(0.into())]));
            }
            _ => return Err("longitude, latitude: a place needs both".into()),
        }
        if let Some(fov) = camera.shift_remove("fov")
            && camera.insert("frustum".into(), json!({"type": "perspective", "fov": fov})).is_some()
        {
            return Err("fov: takes the place of frustum".into());
        }
        Ok(Self { camera: Value::from(camera).to_string(), time, borrows_range })
    }
}

impl Row {
    pub fn frame(index: usize, camera: Map<String, Value>, time: Time) -> Self {
        Self {
            name: numbered(index),
            line: None,
            view: Ok(View { camera: Value::from(camera).to_string(), time: Some(time), borrows_range: false }),
        }
    }

    /// `scene` as this row sees it. The two share their objects.
    pub fn document(&self, scene: &Document) -> Result<Document, Problem> {
        let view = self.view.as_ref().map_err(|cause| Problem::new(422, cause))?;
        let camera: Map<_, _> =
            serde_json::from_str(&view.camera).map_err(|error| Problem::invalid("camera", error))?;
        if view.borrows_range && scene.scene().camera.range.is_none() {
            return Err(Problem::invalid(
                "longitude, latitude",
                "need a height or a range, unless the scene's camera has a range",
            ));
        }
        let seen = match !view.borrows_range && Camera::AIMS.iter().any(|aim| camera.contains_key(*aim)) {
            true => scene.seen_by(camera)?,
            false => scene.patched(json!({"camera": camera}))?,
        };
        Ok(view.time.map_or_else(|| seen.clone(), |time| seen.at(time)))
    }

    /// All that it asks for. `None` if it is faulty.
    pub fn wish(&self) -> Option<String> {
        self.view.as_ref().ok().map(|view| format!("{} {:?}", view.camera, view.time.map(Time::unix_milliseconds)))
    }

    pub fn blame(&self, problem: &Problem) -> Problem {
        let line = self.line.map(|line| format!(" (line {line})")).unwrap_or_default();
        Problem::new(problem.status, format!("view {}{line}: {problem}", self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row's name and camera, or its fault.
    fn read(bytes: impl AsRef<[u8]>) -> Vec<String> {
        let shown = |row: Row| {
            row.view
                .map_or_else(|cause| format!("{:?} {cause}", row.line), |view| format!("{} {}", row.name, view.camera))
        };
        read_rows(bytes.as_ref(), 99).unwrap().into_iter().map(shown).collect()
    }

    #[test]
    fn a_sheet_reads_the_same_however_it_was_saved() {
        let clean = "name,longitude,latitude,height\nZürich,8.54,47.37,1500.5\n,-9,1.125,\n";
        let expected = [r#"Zürich {"position":[8.54,47.37,1500.5]}"#, r#"000001 {"target":[-9.0,1.125,0]}"#];
        let utf16 = |text: &str, each: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(each));
        for saved in [
            clean.as_bytes().to_vec(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
            clean.replace('\n', "\r").into(),
            format!("# cameras; made on \"Monday\n\n#, by us\n{clean}").into(),
            b"\r\n;;;;\r\nName; Lon ;LAT;Alt;\r\nZ\xfcrich;8,54;47,37;1.500,5;\r\n;;;;\r\n\r\n;-9;1,125;;\r\n".into(),
            "sep=;\nname;lng;lat;height;# notes, if any\nZürich.png;8,54°;47,37;1\u{a0}500,5;\"a;\nb\"\n;\u{2212}9;1,125".into(),
            "id,lon,lat,height\n\"Zürich\",\"8,54\",\"47,37\",\"1500,5\"\n,-9,\"1,125\",".into(),
            "name,lon,lat,height\nZürich,8.54,4.737E+01,\"1,500.5\"\n,-9,1.125,".into(),
            utf16(&format!("\u{feff}{}", clean.replace(',', "\t")), u16::to_le_bytes),
            utf16(clean, u16::to_be_bytes),
            "{\"name\": \"Zürich\", \"camera\": {\"position\": [8.54, 47.37, 1500.5]}}\r\n\n{\"longitude\": -9.0, \"latitude\": 1.125}".into(),
        ] {
            assert_eq!(read(&saved), expected, "{}", saved.escape_ascii());
        }
    }

    #[test]
    fn what_could_be_read_two_ways_gets_a_message() {
        for (text, words) in [
            ("lon;lat;height\n8;47;1,500", "Some(2) height: \"1,500\" could be"),
            ("lon;lat;height\n8,5;47;1.500", "could be"),
            ("lon,lat,height\r\n\r\n8.5,47,\"1,500\"", "Some(3) height: \"1,500\" could be"),
            ("lon,lat\n8,54,47,37", "more cells"),
            ("lon,lat\n8.5.4,1", "is not a number"),
            ("lon,lat\nNaN,1", "is not a number"),
            ("lon,lat\n8,", "needs both"),
        ] {
            assert!(read(text)[0].contains(words), "{text}: {:?}", read(text));
        }
        assert_eq!(read("lon;lat;height\n8,5;47;1,500"), [r#"000000 {"position":[8.5,47.0,1.5]}"#]);
        for (text, words) in [
            ("lon,lat;height\n1,2;3", "both"),
            ("lon,lat,haeding\n1,2,3", "haeding"),
            ("8.5,47.3\n1,2", "first row"),
            ("lon,lat,longitude\n1,2,3", "twice"),
            ("name,lon,lat\n\"a,1,2\nb,1,2", "quote"),
            ("lon,lat\n", "no rows"),
            (",\n#a,#b\n1,2", "first row"),
            ("PK\u{3}\u{4}", "CSV"),
        ] {
            let fault = read_rows(text.as_bytes(), 99).err().unwrap_or_default();
            assert!(fault.contains(words), "{text}: {fault}");
        }
    }

    #[test]
    fn any_bytes_give_a_refusal_or_rows_whose_names_stay_in_the_folder() {
        const PARTS: [&str; 18] =
            ["..", "/", "\\", "a", "C:", "nul", ".", ",", ";", "\n", "\n", "\"", "1", "500", " ", "\0", "é", ".png"];
        let (mut random, mut sound) = (fastrand::Rng::with_seed(4), 0);
        for _ in 0..5000 {
            let body = String::from_iter((0..random.usize(..12)).map(|_| random.choice(PARTS).unwrap()));
            let head = random.choice(["name\n", "name;heading\n", "range,name\n", ""]).unwrap();
            for row in read_rows(format!("{head}{body}").as_bytes(), 99).into_iter().flatten() {
                let parts = Vec::from_iter(std::path::Path::new(&row.name).components());
                assert!(
                    matches!(parts[..], [std::path::Component::Normal(_)]) && !row.name.contains(['\\', ':']),
                    "{body:?}"
                );
                sound += usize::from(row.view.is_ok());
            }
        }
        assert!(sound > 100);
    }
}
