// Runs in Chromium: the objects that are loaded from a URL.
import { IMAGERY } from "./globe-source.js";
import { shadowModeOf } from "./look.js";
import { choose, color, frameOf, optional, place, problem } from "./members.js";
import { cached, currentJob } from "./sources.js";
import { voxelsOf } from "./voxels.js";
import { camera, scene } from "./widget.js";

const C = Cesium;
const { Cartesian3 } = C;

/** What tilesets and models both take as they are made. A tileset is placed only if it has no place of its own. */
function contentOptions(id, o) {
  const css = (value) => optional(value, () => color(`objects.${id}`, value));
  const placed = o.matrix ? C.Matrix4.fromArray(o.matrix) : optional(o.position, () => frameOf(o));
  const plane = ({ normal, distance }) =>
    new C.ClippingPlane(Cartesian3.normalize(new Cartesian3(...normal), new Cartesian3()), distance);
  return {
    modelMatrix: optional(placed, () => C.Matrix4.multiplyByUniformScale(placed, o.scale ?? 1, placed)),
    backFaceCulling: o.backFaceCulling,
    shadows: optional(o.shadows, shadowModeOf),
    showOutline: o.showOutline,
    outlineColor: css(o.outlineColor),
    pointCloudShading: o.pointCloudShading,
    clippingPlanes: optional(
      o.clippingPlanes,
      (all) => new C.ClippingPlaneCollection({ ...all, planes: all.planes.map(plane), edgeColor: css(all.edgeColor) }),
    ),
    clippingPolygons: optional(o.clippingPolygons, ({ polygons, inverse }) => {
      const polygon = (places) => new C.ClippingPolygon({ positions: places.map(place) });
      return new C.ClippingPolygonCollection({ polygons: polygons.map(polygon), inverse });
    }),
  };
}

/** What can change without loading again. */
function restyle(source, o, blendModes) {
  const style = JSON.stringify(o.style);
  if (source.style !== style) source.primitive.style = o.style && new C.Cesium3DTileStyle(o.style);
  source.primitive.colorBlendMode = blendModes[(o.colorBlendMode ?? "highlight").toUpperCase()];
  source.primitive.colorBlendAmount = o.colorBlendAmount ?? 0.5;
  return Object.assign(source, { style });
}
const keyOf = (id, { style, colorBlendMode, colorBlendAmount, maximumScreenSpaceError, ...rest }) => [id, rest];

/** @type {Record<string, (id: string, o: object) => Promise<import("./sources.js").Source>>} */
export const FILES = {
  async tileset(id, o) {
    const source = await cached(keyOf(id, o), `objects.${id}`, async () => {
      const primitive = await C.Cesium3DTileset.fromUrl(o.url, {
        ...contentOptions(id, o),
        // These only put requests off while the camera moves; the loaded picture is the same.
        cullRequestsWhileMoving: false,
        foveatedScreenSpaceError: false,
        progressiveResolutionHeightFraction: 0,
        preloadFlightDestinations: false,
      });
      for (const [i, l] of (o.imagery ?? []).entries()) {
        const provider = await choose(`objects.${id}.imagery[${i}].type`, l.type, IMAGERY)(l);
        primitive.imageryLayers.add(new C.ImageryLayer(provider, { alpha: l.alpha }));
      }
      const made = { id, primitive };
      primitive.tileFailed.addEventListener(({ url, message }) => {
        made.failed = true;
        currentJob.tileFailure = problem(422, `objects.${id}: ${url}: ${message}`);
      });
      return made;
    });
    source.primitive.maximumScreenSpaceError = o.maximumScreenSpaceError ?? 16;
    return restyle(source, o, C.Cesium3DTileColorBlendMode);
  },
  async model(id, o) {
    const source = await cached(keyOf(id, o), `objects.${id}`, async () => {
      const primitive = await C.Model.fromGltfAsync({
        ...contentOptions(id, { ...o, scale: 1 }),
        url: o.url,
        incrementallyLoadTextures: false,
        scale: o.scale,
        minimumPixelSize: o.minimumPixelSize,
        maximumScale: o.maximumScale,
        color: optional(o.color, (css) => color(`objects.${id}.color`, css)),
        silhouetteSize: o.silhouetteSize,
        silhouetteColor: optional(o.silhouetteColor, (css) => color(`objects.${id}.silhouetteColor`, css)),
      });
      const { start = "2025-06-21T12:00:00Z", speed } = o.animation ?? {};
      const play = { startTime: C.JulianDate.fromIso8601(start), multiplier: speed, loop: C.ModelAnimationLoop.REPEAT };
      primitive.activeAnimations.animateWhilePaused = true;
      if (o.animation) primitive.readyEvent.addEventListener(() => primitive.activeAnimations.addAll(play));
      return { id, primitive };
    });
    return restyle(source, o, C.ColorBlendMode);
  },
  voxels: (id, o) =>
    cached([id, o], `objects.${id}`, async () => ({ id, primitive: await voxelsOf(o, contentOptions(id, o)) })),
  geojson: (id, o) =>
    cached([id, o], `objects.${id}`, async () => ({
      id,
      data: await C.GeoJsonDataSource.load(o.url, { clampToGround: o.clampToGround }),
    })),
  kml: (id, o) =>
    cached([id, o], `objects.${id}`, async () => ({
      id,
      data: await C.KmlDataSource.load(o.url, { camera, canvas: scene.canvas, clampToGround: o.clampToGround }),
    })),
  czml: (id, o) => cached([id, o], `objects.${id}`, async () => ({ id, data: await C.CzmlDataSource.load(o.url) })),
};
