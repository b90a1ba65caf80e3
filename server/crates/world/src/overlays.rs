//! Credits, a scale bar, a north arrow, and the caller's own text and images.

use std::sync::Arc;

use farglobe_content::{BASE_MAP_CREDIT, ContentAt, LoadError, PictureAt};
use farglobe_draw::{DrawList, Face, Frame, Pane, Sprite};
use farglobe_geo::{Frustum, View};
use farglobe_protocol::frame::{Mount, Overlay, OverlayImage, PassName, ScreenAnchor};
use farglobe_protocol::object::{Font, HorizontalOrigin, Label};
use farglobe_protocol::{Color, Scene, Within};
use farglobe_signs::Sign;
use glam::{DMat3, DVec2, DVec3};

use crate::globe::{Heights, OpenGlobe};
use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// In CSS pixels.
const MARGIN: f64 = 8.0;
const CREDIT_MARGIN: f64 = 3.0;
const CREDIT_FONT_SIZE: f64 = 10.0;
const LONGEST_SCALE_BAR: f64 = 120.0;

/// Where a sign goes on a rectangle of the picture, in the picture's pixels.
#[derive(Clone, Copy)]
struct Site {
    rectangle: [DVec2; 2],
    anchor: ScreenAnchor,
    /// In CSS pixels.
    inset: DVec2,
}

impl Site {
    fn new(rectangle: [DVec2; 2], mount: Mount, usual: ScreenAnchor, margin: f64) -> Self {
        let anchor = mount.anchor.unwrap_or(usual);
        let margins = (Self::fractions_of(anchor) - 0.5).abs() * 2.0 * margin;
        Self { rectangle, anchor, inset: mount.offset.map_or(margins, |offset| offset.map(|pixels| pixels.0).into()) }
    }

    fn fractions_of(anchor: ScreenAnchor) -> DVec2 {
        DVec2::new(f64::from(anchor as u8 % 3), f64::from(anchor as u8 / 3)) / 2.0
    }
}

struct Sheet<'a, 'b> {
    pass: &'a mut Pass<'b>,
    sprites: Vec<Sprite>,
    ratio: f64,
    /// The pixel ratio of a still.
    sharpness: f64,
}

/// The scale bar and the north arrow are those of the first pane, which shows `scene`.
pub(crate) fn of(
    scene: &Scene,
    globe: Option<&OpenGlobe>,
    frame: &Frame,
    sharpness: f64,
    pass: &mut Pass,
) -> Option<DrawList> {
    scene.debug.passes.as_ref().is_none_or(|passes| passes.contains(&PassName::Overlays)).then_some(())?;
    let (Pane { corner, list }, overlays) = (&frame.panes[0], &scene.overlays);
    let vector = |pixels: [u32; 2]| DVec2::from(pixels.map(f64::from));
    let (whole, pane) = ([DVec2::ZERO, vector(frame.size)], [vector(*corner), vector(list.view.size)]);
    let mut sheet = Sheet { pass, sprites: Vec::new(), ratio: list.view.pixel_ratio, sharpness };
    for (id, item) in &overlays.items {
        sheet.item(id, item, whole);
    }
    if let Some(mount) = overlays.scale_bar {
        let vantage = Vantage::new(scene, list.view, DVec3::ZERO, list.fog_density, sharpness, sheet.pass);
        let metres = metres_per_pixel(&list.view, &mut Heights::new(globe, Some(&vantage)), sheet.pass);
        metres
            .into_iter()
            .for_each(|metres| sheet.scale_bar(metres, Site::new(pane, mount, ScreenAnchor::BottomLeft, MARGIN)));
    }
    if let Some(mount) = overlays.north_arrow {
        let (site, arrow) =
            (Site::new(pane, mount, ScreenAnchor::TopRight, MARGIN), farglobe_signs::north_arrow(sharpness));
        sheet
            .add("overlays.northArrow", arrow, site)
            .into_iter()
            .for_each(|sprite| sprite.rotation = north_of(&list.view));
    }
    if let Some(rate) = sheet.pass.aim.frame_rate.filter(|_| scene.debug.frame_rate) {
        sheet.text(
            "debug.frameRate",
            &haloed(format!("{rate} fps"), 14.0),
            Site::new(whole, Mount::default(), ScreenAnchor::Top, MARGIN),
        );
    }
    if let Some(mount) = overlays.credits {
        sheet.credits(Site::new(whole, mount, ScreenAnchor::BottomRight, CREDIT_MARGIN));
    }
    let frustum = Frustum { orthographic: true, min: DVec2::ZERO, max: whole[1] };
    let view = View {
        projection: list.view.projection.globe(),
        eye: DVec3::ZERO,
        orientation: DMat3::IDENTITY,
        frustum,
        size: frame.size,
        pixel_ratio: sheet.ratio,
        setback: 0.0,
        far: f64::INFINITY,
    };
    let mut list = DrawList::empty(view, list.ephemeris);
    list.shapes.sprites = sheet.sprites;
    (!list.shapes.sprites.is_empty()).then_some(list)
}

fn haloed(text: String, size: f64) -> Label {
    Label {
        text: text.into(),
        font: Some(Font { size, ..Font::default() }),
        outline_width: Some(Within(1.25)),
        ..Label::default()
    }
}

/// Across the ground in the middle of the picture. `None` if there is none there.
fn metres_per_pixel(view: &View, heights: &mut Heights, pass: &mut Pass) -> Option<f64> {
    let middle = DVec2::from(view.size.map(f64::from)) / 2.0;
    let place = |pixel: DVec2, height: f64| {
        let ray = view.ray(pixel);
        Some(view.projection.unproject(ray.at(view.projection.descends_to(&ray, height)?)))
    };
    let mut height = 0.0;
    for _ in 0..4 {
        let ground = heights.under(place(middle, height)?, pass);
        height = if place(middle, ground).is_some() { ground } else { height };
    }
    let [left, right] =
        [-0.5, 0.5].map(|side| place(middle + DVec2::X * side, height).map(|place| view.body().point_at(place)));
    Some(left?.distance(right?) * view.pixel_ratio).filter(|metres| metres.is_normal())
}

/// Counter-clockwise from the top of the picture, as a compass that lay under the camera would show it.
fn north_of(view: &View) -> f64 {
    let [heading, pitch, roll] = farglobe_geo::angles_of(view.local_rotation());
    heading - roll * pitch.sin()
}

impl Sheet<'_, '_> {
    fn item(&mut self, id: &str, item: &Overlay, rectangle: [DVec2; 2]) {
        let (field, site) = (format!("overlays.items.{id}"), |anchor, offset| {
            Site::new(rectangle, Mount { anchor, offset }, ScreenAnchor::TopLeft, MARGIN)
        });
        match item {
            Overlay::Text(own) => {
                let label = Label {
                    text: own.text.clone(),
                    font: own.font.clone().or(Some(Font { size: 16.0, ..Font::default() })),
                    color: own.color,
                    outline_color: own.outline_color,
                    outline_width: own.outline_width,
                    background_color: own.background_color,
                    background_padding: None,
                };
                self.text(&field, &label, site(own.anchor, own.offset));
            }
            Overlay::Image(own) => _ = self.image(&field, own, site(own.anchor, own.offset)),
        }
    }

    fn image(&mut self, field: &str, image: &OverlayImage, site: Site) -> Option<()> {
        let member = Member { field: format!("{field}.url"), url: image.url.to_string() };
        let file = ContentAt::new(&self.pass.base().for_template(&image.url), image.url.clone());
        let picture = self.pass.need(&member, &PictureAt(file), 0.0).ready()?;
        let own = DVec2::from(picture.size());
        let size =
            own * crate::objects::stretch_to([image.width, image.height].map(|side| side.map(|side| side.0)), own);
        let sign = picture.sign((size * self.sharpness).round().max(DVec2::ONE).as_uvec2().into());
        self.add_sized(field, sign, Some(size), site)?.color = image.color.unwrap_or(Color::WHITE).0;
        Some(())
    }

    fn text(&mut self, field: &str, label: &Label, site: Site) {
        let align =
            [HorizontalOrigin::Left, HorizontalOrigin::Center, HorizontalOrigin::Right][site.anchor as usize % 3];
        self.add(field, farglobe_signs::label(label, align, self.sharpness), site);
    }

    /// It shows 1, 2 or 5 times a power of ten.
    fn scale_bar(&mut self, metres_per_pixel: f64, site: Site) {
        let most = metres_per_pixel * LONGEST_SCALE_BAR.min(site.rectangle[1].x / self.ratio / 2.0);
        let power = 10f64.powi(most.log10().floor() as i32);
        let metres = [5.0, 2.0].into_iter().find(|digit| digit * power <= most).unwrap_or(1.0) * power;
        let (unit, each) =
            [("km", 1e3), ("m", 1.0)].into_iter().find(|(_, each)| metres >= *each).unwrap_or(("mm", 1e-3));
        let bar = farglobe_signs::scale_bar(
            &format!("{} {unit}", (metres / each) as f32),
            metres / metres_per_pixel,
            self.sharpness,
        );
        self.add("overlays.scaleBar", bar, site);
    }

    /// The built-in map is in the public domain, and asks for none on the picture.
    fn credits(&mut self, site: Site) {
        let credits = Vec::from_iter(
            self.pass.report.credits.iter().map(String::as_str).filter(|credit| *credit != BASE_MAP_CREDIT),
        );
        // Few letters are wider than this.
        let room = (site.rectangle[1].x / self.ratio - 2.0 * CREDIT_MARGIN).min(1000.0) / (0.56 * CREDIT_FONT_SIZE);
        let text = textwrap::fill(&credits.join(" · "), (room as usize).max(10));
        if !text.is_empty() {
            self.pass.report.are_credits_drawn = true;
            self.text("overlays.credits", &haloed(text, CREDIT_FONT_SIZE), site);
        }
    }

    fn add(&mut self, field: &str, sign: Result<Arc<Sign>, String>, site: Site) -> Option<&mut Sprite> {
        self.add_sized(field, sign, None, site)
    }

    fn add_sized(
        &mut self,
        field: &str,
        sign: Result<Arc<Sign>, String>,
        size: Option<DVec2>,
        site: Site,
    ) -> Option<&mut Sprite> {
        let member = Member { field: field.into(), url: String::new() };
        let sign = self.pass.check(&member, sign.map_err(|cause| LoadError::content("it cannot be drawn", cause)))?;
        let (size, fractions) = (size.unwrap_or(sign.size.into()) * self.ratio, Site::fractions_of(site.anchor));
        let inwards = DVec2::select(fractions.cmpeq(DVec2::ONE), DVec2::NEG_ONE, DVec2::ONE);
        let top_left =
            (site.rectangle[0] + (site.rectangle[1] - size) * fractions + site.inset * inwards * self.ratio).round();
        let (pivot, corner) = (top_left + size / 2.0, -size / 2.0);
        self.sprites.push(Sprite {
            anchor: DVec3::ZERO,
            pivot,
            corner,
            size,
            rotation: 0.0,
            depth: 0.0,
            color: Color::WHITE.0,
            face: Face::Sign(sign),
            owner: 0,
        });
        self.sprites.last_mut()
    }
}
