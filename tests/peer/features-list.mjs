// The rows of the feature benchmark. None shares a camera with `cases/bench.json`.
import { BASE_MAP } from "./client.mjs";
import { frameAfter, mapTiles, pickMany, pickOne, query, still, TILE_PIXELS, turn } from "./features-actions.mjs";
import * as inputs from "./features-inputs.mjs";
import { hills } from "./large-data.mjs";

/** @typedef {import("./features-actions.mjs").Request} Request */
/** @typedef {import("./features-inputs.mjs").Spot} Spot */
/** @typedef {(name: string, content: Buffer | string) => string} Write Adds a file to the assets, and gives its URL. */
/**
 * @typedef {object} Feature
 * @property {number} count The small input's size.
 * @property {string} unit What `count` counts.
 * @property {(count: number, write: Write, services: string) => Request} request `services` is the URL of the map services.
 * @property {import("./features-actions.mjs").Action} action
 * @property {boolean} [peerLacks]
 * @property {boolean} [isSource] Once loaded it costs what any other source does, so its first picture is what counts.
 */

const { ring, scatter, zigzag } = inputs;
const FRAME = frameAfter(turn);
const HD = { width: 1280, height: 720 };

const view = (/** @type {number[]} */ target, /** @type {number} */ range, pitch = -35) => ({
  camera: { target, range, heading: 205, pitch },
});
const tilesetAt = (/** @type {string} */ name) => ({ type: "tileset", url: `tiles3d/${name}/tileset.json` });
const KHUMBU = [86.9, 27.99, 6000];
const QUANTIZED_MESH = { type: "quantizedMesh", url: "terrain/everest/layer.json" };
const FIELD = view([0, 0, 0], 1200, -50);
const CONTINENT = view([95, 30, 0], 6e6, -80);
const VALLEY = view(KHUMBU, 14000);
const FUJI = view([138.73, 35.36, 2000], 16000);
const SLOPE = { ...view([86.85, 28, 5300], 1300, -60), globe: { terrain: QUANTIZED_MESH } };
const MOUNTAINS = { ...VALLEY, time: "2025-06-21T03:00:00Z", globe: { terrain: QUANTIZED_MESH } };
const CITY = {
  ...view([139.757, 35.662, 50], 650),
  time: "2025-06-21T00:30:00Z",
  objects: { city: tilesetAt("tokyo-minato") },
};

/** @param {any} scene */
const completed = (scene) => ({ antialias: "none", ...scene, globe: { imagery: BASE_MAP, ...scene.globe } });

/**
 * The base map alone: what a feature that the peer lacks is measured in.
 * @param {Request} request
 * @returns {Request}
 */
export const plainRequest = ({ width, height }) => ({ width, height, scene: completed(FIELD) });

/**
 * A feature that grows by its pixels.
 * @param {object} scene
 * @param {Partial<Feature> & {members?: object}} more `members` are the request's.
 * @returns {Feature}
 */
const pictured = (scene, { members, ...more } = {}) => ({
  count: 640 * 360,
  unit: "pixels",
  action: FRAME,
  request(pixels) {
    const [width, height] = [16 / 9, 9 / 16].map((shape) => Math.round(Math.sqrt(pixels * shape)));
    return { width, height, scene: completed(scene), ...members };
  },
  ...more,
});
const source = (/** @type {object} */ scene, peerLacks = false) => pictured(scene, { isSource: true, peerLacks });
const imagery = (/** @type {object} */ scene, /** @type {string} */ type, /** @type {string} */ path, more = {}) =>
  source({ ...scene, globe: { imagery: [{ type, url: `imagery/${path}`, ...more }] } }, !/xyz|tms|single/.test(type));
/**
 * @param {string} type
 * @param {string} path
 * @param {object} members
 * @returns {Feature}
 */
function served(type, path, members = {}) {
  const at = (/** @type {string} */ services) =>
    source({ ...VALLEY, globe: { imagery: [{ type, url: services + path, ...members }] } }, type === "tilejson");
  return { ...at(""), request: (pixels, _, services) => at(services).request(pixels) };
}
const terrain = (/** @type {string} */ type, /** @type {string} */ path, more = {}) =>
  source({ ...FUJI, globe: { terrain: { type, url: `terrain/${path}`, ...more } } }, true);
const effect = (/** @type {object} */ stage, peerLacks = false) =>
  pictured({ ...CITY, postProcessing: [stage] }, { peerLacks });
const exported = (/** @type {string} */ extension, /** @type {object} */ members, more = {}) =>
  pictured(CITY, { action: still(extension), members, ...more });

/**
 * A feature that grows by its content.
 * @param {number} count
 * @param {string} unit
 * @param {(count: number, write: Write) => object[]} objects
 * @param {Partial<Feature> & {scene?: object, members?: object}} more
 * @returns {Feature}
 */
const holding = (count, unit, objects, { scene = FIELD, members, ...more } = {}) => ({
  count,
  unit,
  action: FRAME,
  request: (n, write) => ({ ...HD, scene: completed({ ...scene, objects: { ...objects(n, write) } }), ...members }),
  ...more,
});

/**
 * @param {number} count
 * @param {((spot: Spot) => object)[]} forms Taken in turn.
 * @param {Parameters<typeof holding>[3]} more
 */
function shapes(count, forms, more = {}) {
  const shapeAt = (/** @type {Spot} */ spot) => ({ color: spot.color, ...forms[spot.index % forms.length](spot) });
  return holding(count, "objects", (n) => scatter(n, shapeAt, (more.scene ?? FIELD).camera.target), more);
}

/**
 * @param {number} count
 * @param {string} type
 * @param {(count: number) => string} text
 */
const vectors = (count, type, text, more = {}) =>
  holding(count, "features", (n, write) => [{ type, url: write(`${n}.${type}`, text(n)) }], more);

/**
 * A feature that grows by the list that it asks about.
 * @param {number} count
 * @param {string} member
 * @param {any} scene
 * @param {(spot: Spot) => unknown} entry
 * @param {Partial<Feature>} more
 * @returns {Feature}
 */
const asking = (count, member, scene, entry, more = { action: query, peerLacks: true }) => ({
  count,
  unit: member === "sightLines" ? "lines" : member,
  request: (n) => ({ ...HD, scene: completed(scene), [member]: scatter(n, entry, scene.camera.target) }),
  ...more,
});

/** @type {Record<string, (spot: Spot) => object>} */
const FORMS = {
  box: ({ at }) => ({ type: "box", position: at(0, 0, 8), dimensions: [6, 8, 16] }),
  glass: (spot) => ({ ...FORMS.box(spot), color: `${spot.color}80` }),
  ellipsoid: ({ at }) => ({ type: "ellipsoid", position: at(0, 0, 20), radii: [15, 15, 20] }),
  cylinder: ({ at }) => ({ type: "cylinder", position: at(0, 0, 20), length: 40, topRadius: 5, bottomRadius: 15 }),
  prism: (spot) => ({ type: "polygon", positions: ring(spot, 8, 12), height: 0, extrudedHeight: 15 }),
  ellipse: ({ at }) => ({ type: "ellipse", position: at(), semiMajorAxis: 15, semiMinorAxis: 9, height: 3 }),
  corridor: (spot) => ({ type: "corridor", positions: zigzag(spot, 80, 0), width: 5, height: 6 }),
  wall: (spot) => ({ type: "wall", positions: zigzag(spot, 80, 12) }),
  pipe: (spot) => ({
    type: "polylineVolume",
    positions: zigzag(spot, 80, 9),
    shape: [
      [-2, 0],
      [2, 0],
      [0, 4],
    ],
  }),
  line: (spot) => ({ type: "polyline", positions: zigzag(spot, 60, 20), width: 2 }),
  point: ({ at }) => ({ type: "point", position: at(0, 0, 10), pixelSize: 5 }),
  billboard: ({ at }) => ({ type: "billboard", position: at(0, 0, 20), url: ICON, width: 20, height: 20 }),
  label: ({ at, index }) => ({ type: "label", position: at(0, 0, 20), text: `Site ${index}`, font: "14px sans-serif" }),
  drapedArea: (spot) => ({ type: "polygon", positions: ring(spot, 25, 12) }),
  drapedLine: (spot) => ({ type: "polyline", positions: zigzag(spot, 150, 0), width: 3, clampToGround: true }),
  truck: ({ at }) => ({ type: "model", url: TRUCK, position: at(), scale: 15, color: undefined }),
};
const ICON = "imagery/natural-earth-ii/0/0/0.jpg";
const TRUCK = "gltf/cesium/CesiumMilkTruck/CesiumMilkTruck.gltf";

const HILL = (await hills(3))({ scale: [5, 5, 5] });
const instances = (/** @type {number} */ count, /** @type {Write} */ write) => [
  inputs.crowdTileset(write, count, HILL),
];

/** @param {number} count */
const splatCopies = (count) =>
  Array.from({ length: count }, (_, i) => ({
    ...tilesetAt("splats"),
    matrix: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 4 * i, 0, 0, 1],
  }));

/** @type {import("./features-actions.mjs").Change} */
const liftAll = ({ scene }, sample) => ({
  objects: Object.fromEntries(
    Object.entries(scene.objects).map(([id, { position }]) => [id, { position: position.with(2, 8 + sample) }]),
  ),
});
/** @type {import("./features-actions.mjs").Change} */
const restyle = (_, sample) => ({
  objects: { 0: { style: { color: `\${rank} > ${20 * sample} ? color('red') : color('blue')` } } },
});
/** @type {import("./features-actions.mjs").Change} */
const tick = (_, sample) => ({ time: new Date(inputs.START + 1000 * sample).toISOString() });

const CUT = { polygons: [scatter(1, (spot) => ring(spot, 4000, 12), KHUMBU)[0]] };
const SLICED = {
  planes: [
    { normal: [0, 0, -1], distance: -50 },
    { normal: [1, 0.3, 0], distance: 0 },
  ],
  edgeWidth: 2,
};
const SHIMBASHI = [139.752, 35.659, 139.762, 35.664];

/**
 * Sources come first, so that no other row has loaded them.
 * @type {Record<string, Feature>}
 */
export const FEATURES = {
  "imagery-xyz": imagery(VALLEY, "xyz", "everest-xyz/{z}/{x}/{y}.jpg", { maximumLevel: 13 }),
  "imagery-tms": imagery(CONTINENT, "tms", "natural-earth-ii/tilemapresource.xml"),
  "imagery-single": imagery(CONTINENT, "single", "single/city-lights.jpg"),
  "imagery-wms": served("wms", "/wms", { layers: "map", version: "1.1.1", crs: "EPSG:3857", maximumLevel: 13 }),
  "imagery-wmts": served("wmts", "/wmts", { layer: "map", style: "plain", tileMatrixSet: "web", maximumLevel: 13 }),
  "imagery-arcgis": served("arcgis", "/arcgis/MapServer"),
  "imagery-tilejson": served("tilejson", "/tilejson"),
  "imagery-pmtiles": imagery(CONTINENT, "pmtiles", "pmtiles/stamen-toner.pmtiles"),
  "imagery-mbtiles": imagery(CONTINENT, "mbtiles", "mbtiles/plain_1.mbtiles"),
  "imagery-geotiff": imagery(VALLEY, "geotiff", "cog/everest-utm.tif"),
  "terrain-quantized-mesh": source(MOUNTAINS),
  "terrain-heightmap": terrain("heightmap", "fuji-heightmap/layer.json"),
  "terrain-terrarium": terrain("terrarium", "fuji-terrarium/{z}/{x}/{y}.png", { maximumLevel: 10 }),
  "terrain-geotiff": terrain("geotiff", "fuji-cog/fuji.tif"),

  "tiles-package": source({ ...CITY, objects: { city: { type: "tileset", url: "tiles3d/tokyo-minato.zip" } } }, true),

  "tiles-buildings": pictured(CITY),
  "tiles-translucent": pictured({
    ...CITY,
    objects: { city: { ...CITY.objects.city, style: { color: "color('white', 0.7)" } } },
  }),
  "tiles-textured": pictured({ ...view([-116.85, 36.25, 25], 220), objects: { site: tilesetAt("landform") } }),
  "tiles-points": holding(1e5, "points", (n, write) => [inputs.crowdTileset(write, n)]),
  "tiles-instances": holding(2000, "instances", instances),
  "tiles-splats": holding(1, "tilesets", splatCopies, { scene: view([-91.9937, 46.8426, 162], 110) }),
  models: shapes(4, [FORMS.truck]),
  // On llvmpipe CesiumJS draws voxels wrongly, and it has no plain grids.
  voxels: holding(
    3e4,
    "cells",
    (n) => [{ type: "voxels", values: inputs.plume(n), position: [0, 0, 200], dimensions: [600, 600, 400] }],
    { peerLacks: true },
  ),

  "shape-boxes": shapes(1000, [FORMS.box]),
  "shape-round": shapes(30, [FORMS.ellipsoid, FORMS.cylinder]),
  "shape-prisms": shapes(300, [FORMS.prism]),
  "shape-areas": shapes(100, [FORMS.ellipse, FORMS.corridor]),
  "shape-walls-pipes": shapes(50, [FORMS.wall, FORMS.pipe]),
  "shape-mesh": holding(6400, "vertices", (n) => [{ type: "mesh", position: [0, 0, 30], ...inputs.ripples(n) }]),
  "shape-polylines": shapes(500, [FORMS.line]),
  "shape-translucent": shapes(500, [FORMS.glass]),
  "draped-polygons": shapes(30, [FORMS.drapedArea], { scene: SLOPE }),
  "draped-lines": shapes(30, [FORMS.drapedLine], { scene: SLOPE }),
  "marker-points": shapes(2000, [FORMS.point]),
  "marker-billboards": shapes(500, [FORMS.billboard]),
  "marker-labels": shapes(200, [FORMS.label]),
  "vector-geojson": vectors(200, "geojson", inputs.geoJsonPlots),
  "vector-kml": vectors(200, "kml", inputs.kmlTracks),
  "vector-czml": vectors(500, "czml", inputs.czmlMovers, { action: frameAfter(tick) }),

  "mode-2d": pictured({ ...CONTINENT, mode: "2d" }),
  "mode-columbus": pictured({ ...MOUNTAINS, mode: "columbus" }),
  "effect-msaa4": pictured({ ...CITY, antialias: "msaa4" }),
  "effect-fxaa": pictured({ ...CITY, antialias: "fxaa" }),
  "effect-hdr": pictured({ ...CITY, hdr: true }),
  "effect-bloom": effect({ type: "bloom" }),
  "effect-ambient-occlusion": effect({ type: "ambientOcclusion" }),
  "effect-depth-of-field": effect({ type: "depthOfField", focalDistance: 500 }),
  "effect-blur": effect({ type: "blur" }),
  "effect-night-vision": effect({ type: "nightVision" }),
  "effect-edges": effect({ type: "edgeDetection" }, true),
  "effect-silhouette": effect({ type: "silhouette", selected: [{ object: "city" }] }, true),
  "effect-translucent-globe": pictured({
    ...MOUNTAINS,
    globe: { ...MOUNTAINS.globe, translucency: { frontFaceAlpha: 0.5 } },
  }),
  "effect-soft-shadows": pictured({ ...CITY, shadows: { soft: true } }),
  "effect-lighting": pictured({ ...MOUNTAINS, globe: { ...MOUNTAINS.globe, lighting: true } }),
  "effect-clipped-tiles": pictured({ ...CITY, objects: { city: { ...CITY.objects.city, clippingPlanes: SLICED } } }),
  "effect-clipped-globe": pictured({ ...MOUNTAINS, globe: { ...MOUNTAINS.globe, clippingPolygons: CUT } }),

  "pick-one": shapes(1000, [FORMS.box], { action: pickOne, members: { pixels: [[640, 360]] } }),
  "pick-many": asking(100, "pixels", CITY, ({ index }) => [(index * 79) % HD.width, (index * 47) % HD.height], {
    action: pickMany,
  }),
  "query-heights": asking(1000, "heights", MOUNTAINS, ({ at }) => at()),
  "query-surfaces": asking(100, "surfaces", CITY, ({ at }) => at()),
  "query-sight-lines": asking(100, "sightLines", CITY, ({ at }) => [at(0, 0, 45), at(200, 100, 120)]),
  "query-among-shapes": {
    ...shapes(1000, [FORMS.box], { members: { surfaces: scatter(100, ({ at }) => at()) } }),
    action: query,
    peerLacks: true,
  },
  "patch-move": shapes(300, [FORMS.box], { action: frameAfter(liftAll) }),
  "patch-style": holding(2000, "instances", instances, { action: frameAfter(restyle) }),

  "export-png": exported("png", { format: "png" }),
  "export-jpeg": exported("jpg", { format: "jpeg" }),
  "export-webp": exported("webp", { format: "webp" }),
  "export-data": exported("zip", { outputs: ["depth", "normals", "featureIds"] }, { peerLacks: true }),
  "export-poster": exported("png", { poster: true }, { peerLacks: true, count: HD.width * HD.height }),
  "export-panorama": {
    ...exported("png", { panorama: true }, { peerLacks: true }),
    request(pixels) {
      const height = Math.round(Math.sqrt(pixels / 2));
      return { width: 2 * height, height, scene: completed(CITY), panorama: true };
    },
  },
  "export-orthophoto": exported("tif", { map: { bounds: SHIMBASHI } }, { peerLacks: true }),
  "export-surface-model": exported("tif", { map: { bounds: SHIMBASHI, product: "surface" } }, { peerLacks: true }),
  "export-map-tiles": {
    count: 4,
    unit: "tiles",
    action: mapTiles("city"),
    peerLacks: true,
    request(tiles, write) {
      const [scene, rows] = [completed(CITY), 4];
      write("city.json", JSON.stringify(scene));
      return { scene, width: (TILE_PIXELS * tiles) / rows, height: TILE_PIXELS * rows };
    },
  },
};
