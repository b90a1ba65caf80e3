//! The pictures of billboards and materials.

use farglobe_draw::Texture;
use farglobe_formats::Staged;
use farglobe_signs::Picture;

use crate::{ContentAt, Loader, Recipe, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PictureAt(pub ContentAt);

impl Recipe for PictureAt {
    type Output = Picture;

    async fn load(&self, loader: &Loader) -> Result<Picture> {
        Ok(self.0.open(loader, |bytes, claim| Picture::parse(&bytes, claim)).await?.0)
    }

    fn byte_size(picture: &Picture) -> usize {
        picture.byte_size()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TextureAt(pub ContentAt);

impl Recipe for TextureAt {
    type Output = Texture;

    async fn load(&self, loader: &Loader) -> Result<Texture> {
        let (mipmaps, _) = self.0.open(loader, |bytes, claim| Picture::parse(&bytes, claim)?.mipmaps()).await?;
        Ok(Texture {
            is_opaque: mipmaps[0].pixels.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == u8::MAX),
            byte_size: mipmaps.iter().map(|level| level.pixels.len()).sum(),
            mipmaps: Staged::new(mipmaps),
        })
    }

    fn byte_size(texture: &Texture) -> usize {
        texture.byte_size
    }
}
