// Runs in Chromium: the globe's own effects, as CesiumJS has them.

const C = Cesium;
const css = (text) => C.Color.fromCssColorString(text);
const place = ([longitude, latitude, height]) => C.Cartesian3.fromDegrees(longitude, latitude, height ?? 0);
const nearFar = (numbers) => numbers && new C.NearFarScalar(...numbers);
const RAMP_TEXELS = 1024;

function rampOf({ by, stops }) {
  const [least, most] = by === "slope" ? [0, 90] : [stops[0][0], stops.at(-1)[0]];
  const image = Object.assign(document.createElement("canvas"), { width: RAMP_TEXELS, height: 1 });
  const pen = image.getContext("2d");
  pen.fillStyle = pen.createLinearGradient(0, 0, RAMP_TEXELS, 0);
  for (const [value, color] of stops) pen.fillStyle.addColorStop((value - least) / (most - least), color);
  pen.fillRect(0, 0, RAMP_TEXELS, 1);
  return by === "slope"
    ? C.Material.fromType("SlopeRamp", { image })
    : C.Material.fromType("ElevationRamp", { image, minimumHeight: least, maximumHeight: most });
}

/** CesiumJS's globe has one material, so a ramp hides contours. */
function materialOf({ ramp, contours }) {
  if (ramp) return rampOf(ramp);
  const { spacing = 100, width = 1, color = "red" } = contours ?? {};
  return contours ? C.Material.fromType("ElevationContour", { spacing, width, color: css(color) }) : undefined;
}

function planesOf({ planes, edgeColor = "white", ...others }, origin) {
  const plane = ({ normal, distance }) =>
    new C.ClippingPlane(C.Cartesian3.normalize(new C.Cartesian3(...normal), new C.Cartesian3()), distance);
  const modelMatrix = origin && C.Transforms.eastNorthUpToFixedFrame(place(origin));
  return new C.ClippingPlaneCollection({
    ...others,
    planes: planes.map(plane),
    edgeColor: css(edgeColor),
    modelMatrix,
  });
}

function polygonsOf({ polygons, inverse }) {
  const polygon = (places) => new C.ClippingPolygon({ positions: places.map(place) });
  return new C.ClippingPolygonCollection({ polygons: polygons.map(polygon), inverse });
}

export function applyGlobe(scene, { globe: own = {}, ...settings }) {
  scene.verticalExaggeration = settings.verticalExaggeration ?? 1;
  scene.verticalExaggerationRelativeHeight = settings.verticalExaggerationRelativeHeight ?? 0;
  scene.splitPosition = settings.splitPosition ?? 0.5;
  const { globe } = scene;
  const { imagery, terrain, ...effects } = own;
  if (globe.effectsMade === JSON.stringify(effects)) return;
  globe.effectsMade = JSON.stringify(effects);
  const { translucency: clear, underground, clippingPlanes, clippingPolygons } = own;
  Object.assign(globe, {
    material: materialOf(own),
    clippingPlanes: clippingPlanes && planesOf(clippingPlanes, own.clippingOrigin),
    clippingPolygons: clippingPolygons && polygonsOf(clippingPolygons),
    backFaceCulling: !underground,
    showSkirts: !underground,
    undergroundColor: css(underground?.color ?? "black"),
    undergroundColorAlphaByDistance: nearFar(underground?.alphaByDistance ?? [6378.137, 0, 1275627.4, 1]),
  });
  Object.assign(globe.translucency, {
    enabled: Boolean(clear),
    frontFaceAlpha: clear?.frontFaceAlpha ?? 1,
    backFaceAlpha: clear?.backFaceAlpha ?? 1,
    frontFaceAlphaByDistance: nearFar(clear?.frontFaceAlphaByDistance),
    backFaceAlphaByDistance: nearFar(clear?.backFaceAlphaByDistance),
    rectangle: clear?.rectangle ? C.Rectangle.fromDegrees(...clear.rectangle) : C.Rectangle.MAX_VALUE,
  });
}

export const layerLookOf = ({ alpha = 1, dayAlpha = 1, nightAlpha = 1, split = "none" }) => ({
  alpha,
  dayAlpha,
  nightAlpha,
  splitDirection: C.SplitDirection[split.toUpperCase()],
});
