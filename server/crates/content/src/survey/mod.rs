//! What a source says of itself, and how a scene should name it.

mod recognise;

use std::ops::RangeInclusive;

use farglobe_fetch::{Fault, LoadError, Location};
use farglobe_formats::service::{ArcGisService, FinestTerrain, TileJson, WmsCapabilities, WmtsCapabilities};
use farglobe_formats::{Signature, Tile};
use farglobe_geo::Rectangle;
use farglobe_protocol::imagery::Imagery;
use farglobe_protocol::{Inspection, Role, Terrain, parse};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::imagery::service::{ARCGIS_PARAMETERS, Address, WMS_PARAMETERS, WMTS_PARAMETERS, description};
use crate::imagery::{Explored, explore};
use crate::{Content, ContentAt, ImagerySource, Loader, OpenGeoTiff, OpenImagery, OpenTerrain, Recipe, Result, Same};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SurveyOf {
    /// With the source's headers, if it has any.
    pub base: Location,
    /// A `url` that is a string, and any other members.
    pub source: Map<String, Value>,
    pub role: Option<Role>,
}

impl Recipe for SurveyOf {
    /// Without a scene. It has a fault only if the source does not open.
    type Output = Inspection;

    async fn load(&self, loader: &Loader) -> Result<Inspection> {
        let found = Inspection { source: self.source.clone().into(), ..Inspection::default() };
        let mut survey = Survey { loader, base: &self.base, found };
        survey.name(self.role).await?;
        match survey.open().await {
            Err(error) if error.fault == Fault::Busy => return Err(error),
            opened => survey.found.faults.extend(opened.err().map(|error| error.message)),
        }
        // Its type comes first, as people write it.
        let mut source = json!({"type": survey.kind()});
        source
            .as_object_mut()
            .into_iter()
            .zip(survey.found.source.as_object_mut())
            .for_each(|(to, from)| to.append(from));
        Ok(Inspection { source, ..survey.found })
    }

    fn byte_size(found: &Inspection) -> usize {
        let names: usize = found.layers.iter().map(|name| name.len() + size_of::<String>()).sum();
        names + found.description.len() + 2 * found.source.to_string().len()
    }
}

/// Each `type`, with its usual role and what it is called.
const KINDS: [(&str, Role, &str); 20] = [
    ("tileset", Role::Object, "3D Tiles"),
    ("model", Role::Object, "Model"),
    ("voxels", Role::Object, "Voxels"),
    ("geojson", Role::Object, "GeoJSON or TopoJSON"),
    ("kml", Role::Object, "KML"),
    ("czml", Role::Object, "CZML"),
    ("single", Role::Imagery, "One picture"),
    ("xyz", Role::Imagery, "Tiles by a template"),
    ("tms", Role::Imagery, "Tile Map Service"),
    ("tilejson", Role::Imagery, "TileJSON"),
    ("wms", Role::Imagery, "WMS"),
    ("wmts", Role::Imagery, "WMTS"),
    ("arcgis", Role::Imagery, "ArcGIS service"),
    ("pmtiles", Role::Imagery, "PMTiles"),
    ("mbtiles", Role::Imagery, "MBTiles"),
    ("geotiff", Role::Imagery, "GeoTIFF"),
    ("quantizedMesh", Role::Terrain, "Quantized mesh"),
    ("heightmap", Role::Terrain, "Heightmap tiles"),
    ("terrarium", Role::Terrain, "Terrarium tiles"),
    ("terrainRgb", Role::Terrain, "Terrain-RGB tiles"),
];

/// Imagery whose colours may stand for heights.
const TILED_PICTURES: [&str; 4] = ["xyz", "tilejson", "pmtiles", "mbtiles"];

fn type_of(signature: Signature) -> Option<&'static str> {
    Some(match signature {
        Signature::Tileset => "tileset",
        Signature::Tile | Signature::Gltf => "model",
        Signature::Voxels => "voxels",
        Signature::GeoJson | Signature::TopoJson => "geojson",
        Signature::Kml => "kml",
        Signature::Czml => "czml",
        Signature::Picture => "single",
        Signature::Tiff => "geotiff",
        Signature::PmTiles => "pmtiles",
        Signature::Sqlite => "mbtiles",
        Signature::TerrainLayer => "quantizedMesh",
        Signature::TileMap => "tms",
        Signature::TileJson => "tilejson",
        Signature::Wms => "wms",
        Signature::Wmts => "wmts",
        Signature::ArcGis => "arcgis",
        Signature::Zip => return None,
    })
}

struct Survey<'a> {
    loader: &'a Loader,
    base: &'a Location,
    found: Inspection,
}

impl Survey<'_> {
    fn url(&self) -> String {
        self.found.source["url"].as_str().unwrap_or_default().into()
    }

    fn kind(&self) -> String {
        self.found.source["type"].as_str().unwrap_or_default().into()
    }

    fn fault(&self, cause: impl std::fmt::Display) -> LoadError {
        self.base.join(&self.url()).map_or_else(|error| error, |location| LoadError::content(location, cause))
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T> {
        parse("source", &self.found.source).map_err(|problem| LoadError::content("source", problem))
    }

    fn set_type(&mut self, kind: &str) -> Result<()> {
        let unknown = || LoadError::content("source.type", format!("{kind:?} is not one that has a url"));
        let &(_, role, description) = KINDS.iter().find(|known| known.0 == kind).ok_or_else(unknown)?;
        (self.found.source["type"], self.found.role, self.found.description) = (kind.into(), role, description.into());
        Ok(())
    }

    fn set_unless_given(&mut self, member: &str, value: impl Into<Value>) {
        if self.found.source[member].is_null() {
            self.found.source[member] = value.into();
        }
    }

    fn set_extent(&mut self, area: Rectangle, levels: Option<RangeInclusive<u32>>) {
        self.found.rectangle = Some(area.to_degrees());
        self.found.levels = levels.map(|levels| [*levels.start(), *levels.end()]);
    }

    fn add_title(&mut self, title: &str) {
        self.found.description.extend([": ", title].into_iter().filter(|_| !title.is_empty()));
    }

    /// Settles its type and its role.
    async fn name(&mut self, wanted: Option<Role>) -> Result<()> {
        let url = self.url();
        let is_given = !self.found.source["type"].is_null();
        // By its name, a voxel set is listed as a tileset.
        if self.kind() == "tileset"
            && let Ok((Signature::Voxels, _)) = recognise::recognise(self.loader, self.base, &url).await
        {
            self.set_type("voxels")?;
        } else if is_given {
            self.set_type(&self.kind())?;
        } else if url.contains('{') && !url.starts_with("data:") {
            self.set_type("xyz")?;
        } else {
            let (signature, url) = recognise::recognise(self.loader, self.base, &url).await?;
            let misnamed = || self.fault("is a ZIP file; the name of a package must end in .3tz, .kmz or .zip");
            self.set_type(type_of(signature).ok_or_else(misnamed)?)?;
            self.found.source["url"] = url.into();
        }
        let kind = self.kind();
        let may_be_either = kind == "geotiff" || TILED_PICTURES.contains(&&*kind);
        match wanted {
            Some(role) if role == self.found.role || may_be_either && role == Role::Terrain => self.found.role = role,
            Some(role) => {
                return Err(self.fault(format!("is of the type {kind}, which cannot be used as {}", json!(role))));
            }
            None if may_be_either && self.seems_to_hold_heights().await => self.found.role = Role::Terrain,
            None => {}
        }
        Ok(())
    }

    async fn seems_to_hold_heights(&self) -> bool {
        let (url, loader) = (self.url(), self.loader);
        let is_so_named = Role::is_terrain_by_name(&url);
        match (&*self.kind(), self.base.join(&url)) {
            ("geotiff", Ok(location)) => {
                loader.need(OpenGeoTiff(location)).await.is_ok_and(|file| file.tiff.looks_like_heights())
            }
            ("tilejson", Ok(location)) => {
                is_so_named
                    || description::<TileJson>(loader, &location).await.is_ok_and(|json| json.said.encoding.is_some())
            }
            _ => is_so_named,
        }
    }

    async fn open(&mut self) -> Result<()> {
        match self.found.role {
            Role::Object => self.open_object().await,
            Role::Imagery => self.open_imagery().await.map(drop),
            Role::Terrain if TILED_PICTURES.contains(&&*self.kind()) => self.open_pictures_as_terrain().await,
            Role::Terrain => self.open_terrain().await,
        }
    }

    /// Where an object lies, and its faults, are left to a view of it.
    async fn open_object(&mut self) -> Result<()> {
        fn depth(tile: &Tile) -> u32 {
            let listed = || tile.children.iter().map(|child| 1 + depth(child)).max().unwrap_or(0);
            tile.implicit().map_or_else(listed, |implicit| implicit.levels.saturating_sub(1))
        }
        match &*self.kind() {
            "model" => self.set_unless_given("position", json!([0, 0, 0])),
            "tileset" => {
                if let Content::Tileset(linked) = &*self.loader.need(ContentAt::new(self.base, self.url())).await? {
                    self.found.levels = Some([0, depth(&linked.tileset.root)]);
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn list_layers(&mut self) -> Result<()> {
        let (loader, url) = (self.loader, self.url());
        match &*self.kind() {
            "wms" => {
                let address = Address::new(loader, self.base, &url, WMS_PARAMETERS)?;
                let version = self.found.source["version"].as_str().or(address.given("version")).unwrap_or("1.3.0");
                let offer = &address.capabilities::<WmsCapabilities>(loader, "WMS", version).await?.said;
                self.found.description += &format!(" {}", offer.version);
                self.add_title(&offer.title);
                self.found.layers = offer.layers.iter().map(|layer| layer.name.clone()).collect();
                self.set_unless_given("layers", address.given("layers").unwrap_or(&offer.layers[0].name));
            }
            "wmts" => {
                let address = Address::new(loader, self.base, &url, WMTS_PARAMETERS)?;
                let offer = &address.capabilities::<WmtsCapabilities>(loader, "WMTS", "1.0.0").await?.said;
                self.add_title(&offer.title);
                self.found.layers = offer.layers.iter().map(|layer| layer.name.clone()).collect();
                self.set_unless_given("layer", address.given("layer").unwrap_or(&offer.layers[0].name));
            }
            "arcgis" => {
                let address = Address::new(loader, self.base, &url, ARCGIS_PARAMETERS)?;
                self.add_title(&address.as_json::<ArcGisService>(loader).await?.said.title);
            }
            "tilejson" => self.add_title(&description::<TileJson>(loader, &self.base.join(&url)?).await?.said.title),
            _ => {}
        }
        Ok(())
    }

    async fn open_imagery(&mut self) -> Result<(Same<ImagerySource>, Imagery)> {
        // If that fails and matters, so does opening it.
        let _ = self.list_layers().await;
        let imagery: Imagery = self.read()?;
        let source = Same(self.loader.need(OpenImagery::new(self.base, &imagery)).await?);
        let (area, levels) = source.extent();
        // A service that draws on request has any level.
        self.set_extent(area, Some(levels).filter(|_| !matches!(&*self.kind(), "wms" | "single")));
        self.found.times = source.times();
        self.found.credits.extend((!source.credit().is_empty()).then(|| source.credit().to_owned()));
        if self.kind() == "xyz" {
            (self.found.rectangle, self.found.levels) = (None, None);
            let explored = self.explore(&source, &imagery).await?;
            self.set_extent(explored.area, Some(explored.levels.clone()));
            if *explored.levels.start() > 0 {
                self.set_unless_given("minimumLevel", *explored.levels.start());
            }
            match explored.is_deepest {
                true => self.set_unless_given("maximumLevel", *explored.levels.end()),
                false => self.found.description += ", which may have deeper levels in other places",
            }
        }
        Ok((source, imagery))
    }

    async fn explore(&self, source: &Same<ImagerySource>, imagery: &Imagery) -> Result<Explored> {
        let is_remote = self.url().contains("://") && !self.url().starts_with("upload:");
        let lost = || {
            self.fault("has no tile in its first levels; if its tiles begin deeper, give minimumLevel and rectangle")
        };
        explore(source, self.loader, &imagery.settings, is_remote).await?.ok_or_else(lost)
    }

    async fn open_pictures_as_terrain(&mut self) -> Result<()> {
        let (source, imagery) = self.open_imagery().await?;
        // Ground at any height that there is has a red of 0 to 3 in one coding, and of 85 to 162 in the other.
        let red = self.explore(&source, &imagery).await?.most_red(self.loader).await?;
        if self.kind() == "tilejson" {
            let (url, levels) = (self.url(), source.extent().1);
            let template =
                description::<TileJson>(self.loader, &self.base.join(&url)?).await?.said.templates[0].clone();
            let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
            let beside = || {
                format!(
                    "{}{template}{}",
                    &path[..path.rfind('/').map_or(0, |end| end + 1)],
                    if template.contains('?') { "" } else { query }
                )
            };
            self.found.source["url"] = if template.contains("://") { template.clone() } else { beside() }.into();
            self.set_unless_given("minimumLevel", *levels.start());
            self.set_unless_given("maximumLevel", *levels.end());
        }
        self.found.source.as_object_mut().map(|members| members.shift_remove("rectangle"));
        self.set_type(if red < 32 { "terrainRgb" } else { "terrarium" })
    }

    async fn open_terrain(&mut self) -> Result<()> {
        let recipe = OpenTerrain::new(self.base, &self.read::<Terrain>()?).expect("terrain with a url has a recipe");
        let source = self.loader.need(recipe).await?;
        self.set_type(source.kind())?;
        self.found.role = Role::Terrain;
        let mut area = source.area();
        if matches!(source.kind(), "quantizedMesh" | "heightmap") {
            let file = self.base.join(&self.url())?.or_file_inside("layer.json", ".json");
            area = description::<FinestTerrain>(self.loader, &file)
                .await
                .ok()
                .and_then(|file| file.said.0)
                .unwrap_or(area);
        }
        self.set_extent(area, source.levels());
        self.found.credits.extend((!source.credit().is_empty()).then(|| source.credit().to_owned()));
        Ok(())
    }
}
