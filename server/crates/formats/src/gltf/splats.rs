//! `KHR_gaussian_splatting`.

use glam::{DVec3, DVec4};

use super::primitive::Attributes;
use super::{Source, schema};
use crate::elements::Elements;
use crate::{Result, Splat, Splats, ensure, invalid};

pub(super) fn read<'a>(
    source: &Source,
    json: &schema::Splatting,
    attribute: Attributes<'a, '_>,
    most: usize,
) -> Result<Splats> {
    let mut splats = match &json.extensions.spz {
        Some(spz) => Splats::from_spz(source.view(spz.buffer_view)?, most, source.claim)?,
        None => from_attributes(source, attribute, most)?,
    };
    if json.color_space.as_deref() == Some("lin_rec709_display") {
        let channels = splats.list.iter_mut().flat_map(|splat| &mut splat.color[..3]);
        channels.for_each(|channel| *channel = ((f32::from(*channel) / 255.0).powf(1.0 / 2.2) * 255.0).round() as u8);
    }
    Ok(splats)
}

fn from_attributes<'a>(source: &Source, attribute: Attributes<'a, '_>, most: usize) -> Result<Splats> {
    // The first draft's names begin with an underscore.
    let own = |name: &str| match attribute(&format!("KHR_gaussian_splatting:{name}"))? {
        None => attribute(&format!("_{name}")),
        found => Ok(found),
    };
    let needed = |found: Option<Elements<'a>>, name: &str| found.ok_or_else(|| invalid!("its splats have no {name}"));
    let positions = needed(attribute("POSITION")?, "POSITION")?;
    let (scales, rotations) = (needed(own("SCALE")?, "SCALE")?, needed(own("ROTATION")?, "ROTATION")?);
    let (colors, constants, opacities) = (attribute("COLOR_0")?, own("SH_DEGREE_0_COEF_0")?, own("OPACITY")?);
    let names = (1..=3).flat_map(|degree| (0..=2 * degree).map(move |n| format!("SH_DEGREE_{degree}_COEF_{n}")));
    let harmonics = names.map_while(|name| own(&name).transpose()).collect::<Result<Vec<_>>>()?;

    let count = positions.count;
    let mut all =
        [&colors, &constants, &opacities].into_iter().flatten().chain([&scales, &rotations]).chain(&harmonics);
    ensure!(all.all(|elements| elements.count == count), "its splats' attributes differ in length");
    ensure!(count <= most, "has more than {most} splats (--max-vertices)");
    source.claim.grow(count * (size_of::<Splat>() + 3 * harmonics.len()))?;
    let splat = |i: usize| {
        let mut color = colors.as_ref().map_or(DVec4::ONE, |colors| colors.get(i).into());
        if let Some(constants) = &constants {
            color = (0.5 + DVec3::from(constants.get(i)) * f64::from(Splats::CONSTANT_HARMONIC)).extend(color.w);
        }
        color.w = opacities.as_ref().map_or(color.w, |opacities| opacities.get::<1>(i)[0]);
        let splat = Splat {
            position: DVec3::from(positions.get(i)).as_vec3(),
            scale: DVec3::from(scales.get(i)).as_vec3(),
            rotation: DVec4::from(rotations.get(i)).normalize_or(DVec4::W).as_vec4().into(),
            color: color.to_array().map(|channel| (channel * 255.0 + 0.5) as u8),
        };
        ensure!(splat.position.is_finite() && splat.scale.is_finite(), "splat {i} has a number that is not finite");
        Ok(splat)
    };
    let terms = || (0..count).flat_map(|i| harmonics.iter().map(move |harmonic| harmonic.get::<3>(i)));
    let step = terms().flatten().fold(1e-6, |most, term| term.abs().max(most)) / 127.0;
    Ok(Splats {
        list: (0..count).map(splat).collect::<Result<_>>()?,
        harmonics: terms().map(|rgb| rgb.map(|term| (term / step).round() as i8)).collect(),
        harmonic_step: step as f32,
    })
}
