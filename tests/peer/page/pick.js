// Runs in Chromium: what lies under some pixels of the frame just drawn.
import { active } from "./sources.js";
import { camera, clock, scene } from "./widget.js";

const C = Cesium;
const { Cartesian2, Color } = C;

function identify(picked) {
  const entity = picked.id instanceof C.Entity && picked.id;
  const owner = picked.content?.tileset ?? picked.primitive;
  const source = [...active].find((s) => (entity ? s.data === entity.entityCollection.owner : s.primitive === owner));
  const properties = entity
    ? entity.properties?.getValue(clock.currentTime)
    : picked.getPropertyIds &&
      Object.fromEntries(picked.getPropertyIds().map((name) => [name, picked.getProperty(name)]));
  return { object: source?.id ?? (entity ? entity.id : picked.id), properties };
}

/** What lies under each pixel, from one scene.pick over the whole frame instead of a pass for each. */
function pickObjects({ pixels, width, height }) {
  const {
    context,
    defaultView: { pickFramebuffer },
  } = scene;
  let colours;
  pickFramebuffer.end = () => {
    colours = context.readPixels({ width, height, framebuffer: pickFramebuffer._fb.framebuffer });
    return [colours];
  };
  scene.pick(new Cartesian2((width - 1) / 2, (height + 1) / 2), width, height);
  return pixels.map(([x, y]) => {
    const at = 4 * ((height - 1 - y) * width + x);
    return context.getObjectByPickColor(Color.bytesToRgba(...colours.subarray(at, at + 4)));
  });
}

/** Leaves the depth of the whole frame, translucent objects included, where scene.pickPosition reads it. */
function drawTranslucentDepth() {
  const inner = scene.updateAndExecuteCommands;
  scene.updateAndExecuteCommands = (passState, clearColor) => {
    scene.frameState.cullingVolume = camera.frustum.computeCullingVolume(
      camera.positionWC,
      camera.directionWC,
      camera.upWC,
    );
    passState.scissorTest.enabled = false; // CesiumJS would draw one pixel
    inner.call(scene, passState, clearColor);
  };
  scene.pickTranslucentDepth = true;
  scene.pickPosition(Cartesian2.ZERO);
  Object.assign(scene, { pickTranslucentDepth: false, updateAndExecuteCommands: inner });
}

// Seen from space, the mesh of the bare ellipsoid sags by tens of kilometres, so that one is picked exactly.
function pickGlobe(centre) {
  const { clippingPlanes, clippingPolygons, backFaceCulling } = scene.globe;
  // Its rays know of neither cuts nor the underside.
  if (clippingPlanes || clippingPolygons || !backFaceCulling) return scene.pickPosition(centre);
  return scene.terrainProvider instanceof C.EllipsoidTerrainProvider
    ? camera.pickEllipsoid(centre)
    : scene.globe.pick(camera.getPickRay(centre), scene);
}

/** @param {import("./main.js").Job} job */
export function pick(job) {
  const centres = job.pixels.map(([x, y]) => new Cartesian2(x + 0.5, y + 0.5));
  const hasObjects = active.size > 1;
  const objects = hasObjects ? pickObjects(job) : [];
  if (hasObjects) drawTranslucentDepth();
  return centres.map((centre, i) => {
    const picked = objects[i];
    const point = (picked && scene.pickPosition(centre)) || (scene.globe.show && pickGlobe(centre));
    if (!point) return null;
    const { longitude, latitude, height } = C.Cartographic.fromCartesian(point);
    return {
      position: [C.Math.toDegrees(longitude), C.Math.toDegrees(latitude), height],
      ...(picked ? identify(picked) : { object: null }),
    };
  });
}
