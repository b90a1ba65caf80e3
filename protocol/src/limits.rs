//! The limits on requests that an operator sets.

use crate::{Problem, Scene, Size, Subject};

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub pixels: u64,
    /// Of a picture that is drawn in parts.
    pub poster_pixels: u64,
    pub objects: usize,
}

impl Limits {
    /// Only the fixed limits hold.
    pub const WIDEST: Self = Self { pixels: u64::MAX, poster_pixels: u64::MAX, objects: usize::MAX };

    pub fn check(&self, subject: &Subject) -> Result<(), Problem> {
        self.check_size(subject.size).and_then(|()| self.check_scene(subject.document.scene()))
    }

    pub fn check_size(&self, size: Size) -> Result<(), Problem> {
        let [width, height] = size.checked()?.pixels();
        if u64::from(width) * u64::from(height) > self.pixels {
            return Err(Problem::invalid(
                "width, height",
                format!("{width} x {height} is over {} pixels (--max-pixels)", self.pixels),
            ));
        }
        Ok(())
    }

    pub fn check_scene(&self, scene: &Scene) -> Result<(), Problem> {
        if scene.objects.len() > self.objects {
            return Err(Problem::invalid("objects", format!("has more than {} members (--max-objects)", self.objects)));
        }
        Ok(())
    }
}
