// Runs in Chromium: a globe with its terrain and imagery.
import { layerLookOf } from "./globe.js";
import { shadowModeOf } from "./look.js";
import { choose, color } from "./members.js";
import { cached } from "./sources.js";

const C = Cesium;

const folderOf = (url) => url.replace(/\/(layer\.json|tilemapresource\.xml)$/, "/");
const rectangleOf = (o) => o.rectangle && C.Rectangle.fromDegrees(...o.rectangle);
const TERRAIN = {
  ellipsoid: () => new C.EllipsoidTerrainProvider(),
  quantizedMesh: (t, extensions) => C.CesiumTerrainProvider.fromUrl(folderOf(t.url), extensions),
};
export const IMAGERY = {
  builtin: () => C.TileMapServiceImageryProvider.fromUrl(C.buildModuleUrl("Assets/Textures/NaturalEarthII")),
  tms: (l) => C.TileMapServiceImageryProvider.fromUrl(folderOf(l.url)),
  xyz: (l) => new C.UrlTemplateImageryProvider({ ...l, rectangle: rectangleOf(l) }),
  wms: (l) =>
    new C.WebMapServiceImageryProvider({
      ...l,
      tilingScheme: l.crs === "EPSG:3857" ? new C.WebMercatorTilingScheme() : undefined,
    }),
  wmts: (l) => new C.WebMapTileServiceImageryProvider({ ...l, tileMatrixSetID: l.tileMatrixSet }),
  arcgis: (l) => C.ArcGisMapServerImageryProvider.fromUrl(l.url),
  single: (l) => C.SingleTileImageryProvider.fromUrl(l.url, { rectangle: rectangleOf(l) }),
};

/**
 * @param {object} globe A scene's.
 * @param {number} maximumAnisotropy
 */
export async function globeSource(
  { terrain = { type: "ellipsoid" }, imagery = [{ type: "builtin" }], lighting = false, ...g },
  maximumAnisotropy,
) {
  const extensions = { requestVertexNormals: lighting || g.ramp?.by === "slope", requestWaterMask: g.water };
  const key = [terrain, terrain.url && extensions, imagery.map(({ alpha, ...layer }) => layer)];
  const source = await cached(key, "globe", async () => {
    const [terrainProvider, ...providers] = await Promise.all([
      choose("globe.terrain.type", terrain.type, TERRAIN)(terrain, extensions),
      ...imagery.map((l, i) => choose(`globe.imagery[${i}].type`, l.type, IMAGERY)(l)),
    ]);
    const globe = Object.assign(new C.Globe(), {
      terrainProvider,
      depthTestAgainstTerrain: true,
      tileCacheSize: 2000,
      _oceanNormalMapResourceDirty: false, // no waves, which move with the count of frames
      loadingDescendantLimit: Infinity, // nobody watches the intermediate levels
    });
    globe._surface._loadQueueTimeSlice = 50;
    for (const p of [terrainProvider, ...providers]) p.errorEvent.addEventListener(() => {}); // a missing tile shows its parent
    for (const p of providers) globe.imageryLayers.add(new C.ImageryLayer(p, { maximumAnisotropy }));
    return { globe };
  });
  Object.assign(source.globe, {
    show: g.show ?? true,
    enableLighting: lighting,
    shadows: shadowModeOf(g.shadows ?? "receiveOnly"),
    baseColor: color("globe.baseColor", g.baseColor ?? "#000080"),
    maximumScreenSpaceError: g.maximumScreenSpaceError ?? 2,
  });
  for (const [i, l] of imagery.entries()) Object.assign(source.globe.imageryLayers.get(i), layerLookOf(l));
  return source;
}
