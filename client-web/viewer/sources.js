// Putting a source of any kind in the scene, as the service recognises it.

import { imageryOf } from "./layers.js";
import { addObjects } from "./objects.js";

/** @import { Scene, Session } from "../client/farglobe.js" */

/**
 * Adds it and flies there. Gives its faults, and throws if they are such that it cannot be shown.
 * @param {Session} session
 * @param {Scene} given A `url`, and any members that are known.
 * @param {number[]} position For a model.
 * @param {any} [wanted] Its role.
 */
export async function addSource(session, given, position, wanted) {
  const { role, source, scene, faults } = await session.inspect(given, { role: wanted });
  if (!scene) throw new Error(faults.join("\n"));
  if (role === "object") {
    await addObjects(session, [{ ...source, type: source.type, url: source.url }], position);
    return faults;
  }
  const layers = async () => [...imageryOf((await session.getOutline({ limit: 0 })).scene), source];
  // A patch would keep the members of an earlier terrain of the same type.
  if (role === "terrain") await session.update({ globe: { terrain: null } });
  await session.update({ globe: role === "terrain" ? { terrain: source } : { imagery: await layers() } });
  if (scene.camera) await session.flyTo({ heading: 0, pitch: -90, ...scene.camera });
  return faults;
}
