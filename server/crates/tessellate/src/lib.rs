//! Shapes in, triangles and lines out, with the geometry and texture coordinates that CesiumJS gives them.

mod arc;
mod area;
mod bend;
mod budget;
mod draft;
mod figure;
mod line;
mod mesh;
mod planar;
mod ribs;
mod seam;
mod solid;
mod sphere;
mod survey;
mod volume;

use farglobe_geo::{Body, Projection};
use farglobe_memory::Claim;
use farglobe_protocol::object::{Form, Shape};

pub use bend::{bend, bent_sphere};
use budget::Budget;
use draft::Draft;
pub use figure::{Figure, Graticule, Section, Strands, Vertex};
pub use solid::shared;
pub use sphere::sphere;

/// The error is a sentence for the shape's owner.
type Outcome<T = ()> = Result<T, String>;

/// With `as_drape` an area becomes a closed prism of no height, and a polyline lies at height 0.
///
/// `claim` grows by the figure's size, or for a large shape by the room to work in, which the caller may give back.
pub fn tessellate(
    shape: &Shape,
    projection: Projection,
    as_drape: bool,
    max_vertices: usize,
    claim: &Claim,
) -> Result<Figure, String> {
    if !projection.is_globe() && projection != projection.geographic() {
        return pliable(shape, projection.body(), as_drape, max_vertices, claim)
            .map(|figure| bend(&figure, projection));
    }
    build(shape, Draft::new(projection, shape.faces.outline, &Budget::new(max_vertices, claim)), as_drape)
}

/// As `tessellate` on the geographic map, but divided as finely as on the globe, so that `bend` can shape it.
pub fn pliable(
    shape: &Shape,
    body: Body,
    as_drape: bool,
    max_vertices: usize,
    claim: &Claim,
) -> Result<Figure, String> {
    let budget = Budget::new(max_vertices, claim);
    let mut draft = Draft::new(body.globe().geographic(), shape.faces.outline, &budget);
    draft.is_divided = true;
    build(shape, draft, as_drape)
}

fn build(shape: &Shape, mut draft: Draft, as_drape: bool) -> Outcome<Figure> {
    let budget = draft.budget;
    let anchors = match &shape.form {
        Form::Point(..) | Form::Billboard(..) | Form::Label(..) => return Ok(Figure::default()),
        Form::Mesh(mesh) => return budget.settle(mesh::build(mesh, shape.faces.outline, budget)?),
        Form::Box(_) | Form::Ellipsoid(_) | Form::Cylinder(_) | Form::Plane(_) => {
            return budget.settle(solid::build(&shape.form, shape.faces.outline, budget)?);
        }
        Form::Polygon(polygon, extent) => {
            area::polygon(&mut draft, polygon, extent, as_drape)?;
            &polygon.positions[..]
        }
        Form::Rectangle(rectangle, extent) => {
            area::rectangle(&mut draft, rectangle, extent, as_drape)?;
            &[]
        }
        Form::Ellipse(ellipse, extent) => {
            area::ellipse(&mut draft, ellipse, extent, as_drape)?;
            &[]
        }
        Form::Corridor(corridor, extent) => {
            area::corridor(&mut draft, corridor, extent, as_drape)?;
            &corridor.positions
        }
        Form::Wall(wall) => line::wall(&mut draft, wall).map(|()| &wall.positions)?,
        Form::Polyline(line) => line::polyline(&mut draft, line, as_drape).map(|()| &line.positions)?,
        Form::PolylineVolume(volume) => volume::build(&mut draft, volume).map(|()| &volume.positions)?,
    };
    if !anchors.is_empty() {
        draft.figure.footprint = survey::spread(anchors, |place| place.on_earth());
    }
    budget.settle(draft.finish())
}
