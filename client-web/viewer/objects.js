// Putting tilesets and models in the scene.

/** @import { Scene, Session } from "../client/farglobe.js" */
/** @typedef {{type: string, url: string}} Source */

export const PACKAGE = /\.(3tz|3dtiles|zip)(\?|$)/i;
export const MODEL = /\.(glb|gltf)(\?|$)/i;

/**
 * The name of a package or a model, or of a tileset's folder, made unique.
 * @param {string} url
 * @param {Scene} objects
 */
function idFor(url, objects) {
  const [file, folder] = url.split("?")[0].split("/").reverse();
  const name = (PACKAGE.test(file) || MODEL.test(file) ? file.replace(/\.\w+$/, "") : folder) || "tileset";
  const readable = name.replace(/%(25|23|3F)/g, decodeURIComponent);
  let id = readable;
  for (let copy = 2; Object.hasOwn(objects, id); copy++) id = `${readable} ${copy}`;
  return id;
}

/**
 * What lies under a point, or else in the middle of the view; with only sky there, the ground below the camera.
 * @param {HTMLElement} view
 * @param {Session} session
 * @param {[number, number]} [point]
 */
export async function placeAt(view, session, point) {
  const hit =
    (point && (await session.pick(point))) ?? (await session.pick([view.clientWidth / 2, view.clientHeight / 2]));
  const [longitude, latitude] = session.frame?.camera.position ?? [0, 0];
  return hit?.position ?? [longitude, latitude, 0];
}

/**
 * Adds them, and flies to the first. A tileset that is there already is not added twice.
 * @param {Session} session
 * @param {Source[]} sources
 * @param {number[]} [position] Of the models.
 */
export async function addObjects(session, sources, position) {
  const present = (await session.getScene()).objects ?? {};
  /** @type {Scene} */
  let objects = {};
  for (const source of sources) {
    const same = Object.keys(present).find((id) => present[id].type === "tileset" && present[id].url === source.url);
    const object = same ? { show: null } : source.type === "model" ? { ...source, position } : source;
    objects = { ...objects, [same ?? idFor(source.url, { ...present, ...objects })]: object };
  }
  await Promise.all([session.update({ objects }), session.flyTo({ fit: Object.keys(objects)[0], pitch: -35 })]);
}
