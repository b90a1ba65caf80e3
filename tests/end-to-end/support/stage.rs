//! A level place on which a metre is a pixel. Spots on it are so many metres east and north of its middle.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::DVec3;
use image::RgbaImage;
use serde_json::{Value, json};

use super::asset::Asset;
use super::fixtures::{SITE, tile, tileset_with};
use super::service::{MIDDLE, SIZE, Service};
use super::{earth, is_near, merged, plain};

pub const STAGE: [f64; 3] = [SITE[0], SITE[1], 10.0];

pub type Spot = [i32; 2];

pub fn camera_over([longitude, latitude, height]: [f64; 3]) -> Value {
    json!({"position": [longitude, latitude, height + f64::from(SIZE[0]) / 2.0 / 30f64.to_radians().tan()]})
}

/// A scene of the one object `it`.
pub fn staged(object: &Value) -> Value {
    plain(json!({"camera": camera_over(STAGE), "objects": {"it": object}}))
}

/// The scene in each mode, and orthographic.
pub fn in_every_view(scene: Value) -> impl Iterator<Item = Value> {
    let frustum = json!({"frustum": {"type": "orthographic", "width": SIZE[0]}});
    let views =
        [json!({}), json!({"camera": frustum}), json!({"mode": "columbus"}), json!({"mode": "2d", "camera": frustum})];
    views.into_iter().inspect(|view| println!("in the view {view}")).map(move |view| merged(scene.clone(), view))
}

/// The longitude and latitude of a spot, if the stage were at `middle`.
pub fn place_near([longitude, latitude, _]: [f64; 3], [x, y]: Spot) -> [f64; 2] {
    earth::place_of(earth::frame([longitude, latitude, 0.0]).transform_point3(DVec3::new(x.into(), y.into(), 0.0)))
}

/// A bounding volume from the south-western spot to the north-eastern one.
pub fn region_near(middle: [f64; 3], corners: [Spot; 2], [lowest, highest]: [f64; 2]) -> Value {
    let [[west, south], [east, north]] = corners.map(|spot| place_near(middle, spot).map(f64::to_radians));
    json!({"box": null, "region": [west, south, east, north, lowest, highest]})
}

pub fn pixel_at([x, y]: Spot) -> [u32; 2] {
    [MIDDLE[0].strict_add_signed(x), MIDDLE[1].strict_add_signed(-y)]
}

pub fn color_at(picture: &RgbaImage, spot: Spot) -> [u8; 4] {
    picture[pixel_at(spot).into()].0
}

#[track_caller]
pub fn assert_spots(picture: &RgbaImage, expected: &[(Spot, [u8; 4])]) {
    for &(spot, color) in expected {
        assert!(is_near(color_at(picture, spot), color, 3), "{spot:?} is {:?}, not {color:?}", color_at(picture, spot));
    }
}

/// That a colour reaches just so far west, south, east and north, give or take a pixel.
#[track_caller]
pub fn assert_extent(picture: &RgbaImage, color: [u8; 4], expected: [i32; 4]) {
    let pixels = picture.enumerate_pixels().filter(|(_, _, pixel)| is_near(pixel.0, color, 3));
    let spots = pixels.map(|(x, y, _)| (x as i32 - MIDDLE[0] as i32, MIDDLE[1] as i32 - y as i32));
    let found = spots.fold([999, 999, -999, -999], |[w, s, e, n], (x, y)| [w.min(x), s.min(y), e.max(x), n.max(y)]);
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1), "{color:?} spans {found:?}, not {expected:?}");
}

pub fn staged_tileset(root: Value) -> Value {
    tileset_with(earth::frame(STAGE), root)
}

impl Service {
    /// Writes it under a new name, and gives that.
    pub fn keep(&self, bytes: impl AsRef<[u8]>) -> String {
        static KEPT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("file-{}.bin", KEPT.fetch_add(1, Relaxed));
        self.write(&name, bytes);
        name
    }

    /// A tile of this content, with `members`.
    pub fn tile(&self, content: impl AsRef<[u8]>, members: Value) -> Value {
        tile(Some(&self.keep(content)), members)
    }

    /// The object for a tileset's JSON.
    pub fn tileset(&self, tileset: &Value) -> Value {
        json!({"type": "tileset", "url": self.keep(tileset.to_string())})
    }

    /// The object for a tileset of one tile on the stage.
    pub fn lone_tile(&self, content: impl AsRef<[u8]>) -> Value {
        self.tileset(&staged_tileset(self.tile(content, json!({}))))
    }

    pub fn model(&self, asset: &Asset) -> Value {
        json!({"type": "model", "url": self.keep(asset.model()), "position": STAGE})
    }

    /// The picture of an object with `members`.
    pub async fn show(&self, object: &Value, members: Value) -> RgbaImage {
        self.picture(staged(&merged(object.clone(), members))).await
    }

    pub async fn hits(&self, scene: Value, spots: &[Spot]) -> Vec<Value> {
        self.pick(scene, &Vec::from_iter(spots.iter().copied().map(pixel_at))).await
    }

    /// One member of each hit.
    pub async fn picked(&self, scene: Value, member: &str, spots: &[Spot]) -> Value {
        self.hits(scene, spots).await.iter().map(|hit| hit[member].clone()).collect()
    }
}

impl Service {
    /// A tileset of two yellow houses, 20 m a side, 20 m west and east of the middle: a mill and an inn.
    pub fn two_houses(&self) -> Value {
        let mut asset = Asset::default();
        for (id, spot) in [(0u16, [-20, 0]), (1, [20, 0])] {
            let house = merged(
                asset.card(spot, 10, [255, 255, 0, 255]),
                json!({"attributes": {"_BATCHID": asset.scalars(&[id; 4])}}),
            );
            asset.show(house, json!({}));
        }
        self.lone_tile(super::fixtures::b3dm(
            &asset.glb(),
            json!({"BATCH_LENGTH": 2}),
            json!({"name": ["mill", "inn"]}),
        ))
    }
}
