// Runs in Chromium: aims the camera.
import { choose, place, problem } from "./members.js";
import { active } from "./sources.js";
import { camera, clock, scene, widget } from "./widget.js";

const C = Cesium;
const rad = C.Math.toRadians;

/** The bounding sphere of an object, or undefined while it is still loading. */
function boundsOf(id) {
  for (const s of active) {
    if (s.bounds?.has(id)) return s.bounds.get(id)();
    if (s.id === id && s.primitive) return s.primitive.ready === false ? undefined : s.primitive.boundingSphere;
    const entities =
      s.id === id ? s.data.entities.values : s.bounds && s.data.entities.values.filter((e) => e.id === id);
    if (!entities?.length) continue;
    if (!widget.dataSourceDisplay.update(clock.currentTime)) return undefined;
    const spheres = [];
    for (const entity of entities) {
      const sphere = new C.BoundingSphere();
      const state = widget.dataSourceDisplay.getBoundingSphere(entity, false, sphere);
      if (state === C.BoundingSphereState.PENDING) return undefined;
      if (state === C.BoundingSphereState.DONE) spheres.push(sphere);
    }
    return C.BoundingSphere.fromBoundingSpheres(spheres);
  }
  throw problem(422, `camera.fit: no shown object "${id}"`);
}

/**
 * False while the object to fit has no bounds yet.
 * @param {object} view A scene's `camera`.
 */
export function applyCamera({ position, target, fit, range, heading = 0, pitch = -90, roll = 0, frustum = {} }) {
  const sphere = fit === undefined ? target && new C.BoundingSphere(place(target), 0) : boundsOf(fit);
  if (fit !== undefined && !sphere) return false;
  const flat = scene.mode === C.SceneMode.SCENE2D;
  const orthographic = choose("camera.frustum.type", frustum.type ?? "perspective", {
    perspective: false,
    orthographic: true,
  });
  const aspectRatio = scene.drawingBufferWidth / scene.drawingBufferHeight;
  if (!flat)
    camera.frustum = new C.PerspectiveFrustum({ fov: rad(frustum.fov ?? 60), aspectRatio, near: 0.1, far: 1e10 });

  const orientation = { heading: rad(heading), pitch: rad(pitch), roll: rad(roll) };
  if (sphere) {
    const offset = new C.HeadingPitchRange(orientation.heading, orientation.pitch, range ?? 0);
    camera.viewBoundingSphere(sphere, offset);
    camera.lookAtTransform(C.Matrix4.IDENTITY);
    if (!flat) camera.twistRight(orientation.roll + (pitch <= -90 ? orientation.heading : 0)); // lookAt drops the heading when looking straight down
  } else if (position) camera.setView({ destination: place(position), orientation });
  else camera.flyHome(0);

  if (!orthographic) return true;
  if (!(frustum.width > 0)) throw problem(422, "camera.frustum.width: an orthographic frustum needs a positive width");
  const [right, top] = [frustum.width / 2, frustum.width / 2 / aspectRatio];
  if (flat) Object.assign(camera.frustum, { left: -right, right, bottom: -top, top });
  else camera.frustum = new C.OrthographicFrustum({ width: frustum.width, aspectRatio });
  return true;
}
