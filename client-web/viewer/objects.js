// Putting tilesets, models and vector data in the scene.

/** @import { Outline, Scene, Session } from "../client/farglobe.js" */
/** @typedef {{type: string, url: string}} Source */

const MAX_ID_LENGTH = 200;

/**
 * The files that are an object each, and its type.
 * @type {[RegExp, string][]}
 */
const OBJECT_FILES = [
  [/\.(3tz|3dtiles|zip)(\?|$)/i, "tileset"],
  [/\.(glb|gltf)(\?|$)/i, "model"],
  [/\.npy(\?|$)/i, "voxels"],
  [/\.(geojson|topojson)(\?|$)/i, "geojson"],
  [/\.(kml|kmz)(\?|$)/i, "kml"],
  [/\.czml(\?|$)/i, "czml"],
];

/** @param {string} name */
export const objectTypeOf = (name) => OBJECT_FILES.find(([pattern]) => pattern.test(name))?.[1];

/**
 * Whether it has no place on the Earth of its own.
 * @param {Source} source
 */
const needsPlace = ({ type, url }) => type === "model" || (type === "voxels" && objectTypeOf(url) === type);

/**
 * Whether the objects are too much to fetch and to show as text.
 * @param {Outline} outline
 */
export const isLarge = ({ objectBytes }) => objectBytes > 2 ** 20;

/**
 * The name of a file, or of a tileset's folder, made unique.
 * @param {Session} session
 * @param {Source} source
 * @param {Scene} added
 */
async function idFor(session, { type, url }, added) {
  const [file, folder] = url.split("?")[0].split("/").reverse();
  const name = (type !== "tileset" || objectTypeOf(file) ? file.replace(/\.\w+$/, "") : folder) || type;
  const readable = name.replace(/%(25|23|3F)/g, decodeURIComponent).slice(0, MAX_ID_LENGTH);
  const isTaken = async (/** @type {string} */ id) =>
    Object.hasOwn(added, id) || (await session.getOutline({ filter: id, limit: 1 })).objects[0]?.id === id;
  let id = readable;
  for (let copy = 2; await isTaken(id); copy++) id = `${readable} ${copy}`;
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
 * Adds them, and flies to the first. Only a model is added again if it is there already.
 * @param {Session} session
 * @param {Source[]} sources
 * @param {number[]} [position] Of those that need one.
 */
export async function addObjects(session, sources, position) {
  /** @type {Scene} */
  let objects = {};
  for (const source of sources) {
    const mayRepeat = source.type === "model" || source.url.startsWith("data:");
    const present = mayRepeat ? [] : (await session.getOutline({ filter: source.url })).objects;
    const same = present.find(({ type, url }) => type === source.type && url === source.url)?.id;
    const object = same ? { show: null } : needsPlace(source) ? { ...source, position } : source;
    objects = { ...objects, [same ?? (await idFor(session, source, objects))]: object };
  }
  await Promise.all([session.update({ objects }), session.flyTo({ fit: Object.keys(objects)[0], pitch: -35 })]);
}
