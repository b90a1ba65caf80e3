//! The body of a pick.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Body, Group, Patience, Size, Subject};
use crate::{Problem, Sent};

const MAX_PICKS: usize = 65_536;
/// Each pixel is drawn again for each of its hits.
const MAX_DRILLED: usize = 4096;

#[derive(Debug, Clone)]
pub struct PickRequest {
    pub subject: Subject,
    pub pixels: Vec<[u32; 2]>,
    /// How many hits to find under each, if more than the first is wanted.
    pub drill: Option<usize>,
    pub patience: Patience,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Pixels {
    #[schemars(with = "Vec<[u16; 2]>", length(max = MAX_PICKS))]
    pixels: Vec<[f64; 2]>,
    drill: Option<crate::Within<1, 256>>,
}

impl Group for Pixels {
    const MEMBERS: &[&str] = &["pixels", "drill"];
}

impl Pixels {
    fn inside(self, size: Size) -> Result<Vec<[u32; 2]>, Problem> {
        if self.pixels.len() > MAX_PICKS {
            return Err(Problem::invalid("pixels", format!("has more than {MAX_PICKS} entries")));
        }
        if self.drill.is_some_and(|most| most.0 as usize * self.pixels.len() > MAX_DRILLED) {
            return Err(Problem::invalid("drill", format!("times the number of pixels may be {MAX_DRILLED} at most")));
        }
        let [width, height] = size.pixels();
        let fits = |value: f64, side: u32| value.fract() == 0.0 && (0.0..f64::from(side)).contains(&value);
        let pixel = |(i, [x, y]): (usize, [f64; 2])| {
            (fits(x, width) && fits(y, height)).then_some([x as u32, y as u32]).ok_or_else(|| {
                let cause = format!("must be whole numbers inside the {width} x {height} picture");
                Problem::invalid(&format!("pixels[{i}]"), cause)
            })
        };
        self.pixels.into_iter().enumerate().map(pixel).collect()
    }
}

impl PickRequest {
    pub fn from_json(sent: impl Into<Sent>) -> Result<Self, Problem> {
        Body::read(sent, |body| Self::read(body.subject(), body))
    }

    /// A pick in a session.
    pub fn of(subject: Subject, value: Value) -> Result<Self, Problem> {
        Body::read(value, |body| Self::read(Some(subject), body))
    }

    fn read(subject: Option<Subject>, body: &mut Body) -> Option<Self> {
        let (pixels, patience) = (body.group::<Pixels>(), body.group());
        let drill = pixels.as_ref()?.drill.map(|most| most.0 as usize);
        let pixels = body.keep(pixels?.inside(subject.as_ref()?.size));
        Some(Self { subject: subject?, pixels: pixels?, drill, patience: patience? })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn picks_must_lie_inside_the_picture() {
        let pick = |pixels| PickRequest::from_json(json!({"width": 4, "height": 2, "pixelRatio": 2, "pixels": pixels}));
        assert_eq!(pick(json!([[7, 3]])).unwrap().pixels, [[7, 3]]);
        assert!(pick(json!([[0, 0], [8, 0]])).unwrap_err().detail().starts_with("pixels[1]: "));
    }
}
