// The list of objects, imagery and switches.

import { byId, iconButton, make } from "./dom.js";

/** @import { Scene, Session } from "../client/farglobe.js" */

/** @type {[label: string, group: string, member: string, usual: boolean][]} */
const SWITCHES = [
  ["Globe", "globe", "show", true],
  ["Day and night", "globe", "lighting", false],
  ["Atmosphere", "environment", "atmosphere", true],
  ["Fog", "environment", "fog", true],
  ["Stars", "environment", "stars", true],
  ["Sun", "environment", "sun", true],
  ["Moon", "environment", "moon", true],
];

/**
 * @param {Scene} scene
 * @returns {Scene[]}
 */
export const imageryOf = (scene) => scene.globe?.imagery ?? [{ type: "builtin" }];

/**
 * @param {string} name
 * @param {string} kind
 * @param {boolean} checked
 * @param {(checked: boolean) => void} toggle
 * @param {HTMLElement[]} buttons
 */
function row(name, kind, checked, toggle, ...buttons) {
  const box = make("input", { type: "checkbox", checked, onchange: () => toggle(box.checked) });
  const label = make("label", { title: name }, box, make("span", { className: "name" }, name), make("small", {}, kind));
  return make("li", {}, label, ...buttons);
}

/** @param {Session} session */
export function setUpLayers(session) {
  /**
   * @param {string} id
   * @param {Scene | null} change
   */
  async function changeObject(id, change) {
    // A camera cannot go on fitting what is no longer shown.
    const isFitted = (await session.getScene()).camera?.fit === id;
    await session.update({ objects: { [id]: change }, camera: isFitted ? session.frame?.camera : undefined });
  }

  /** @param {[string, Scene]} entry */
  const objectRow = ([id, { type, show = true }]) =>
    row(
      id,
      type,
      show,
      (checked) => changeObject(id, { show: checked }),
      Object.assign(
        iconButton("go", `Fly to ${id}`, () => session.flyTo({ fit: id, pitch: -35 })),
        { disabled: !show },
      ),
      iconButton("close", `Remove ${id}`, () => changeObject(id, null)),
    );

  /**
   * @param {Scene} layer
   * @param {number} index
   * @param {Scene[]} layers
   */
  const layerRow = (layer, index, layers) =>
    row(
      layer.url?.split("?")[0] ?? "Blue Marble",
      layer.type,
      layer.show ?? true,
      (show) => session.update({ globe: { imagery: layers.with(index, { ...layer, show }) } }),
      iconButton("close", "Remove this layer", () =>
        session.update({ globe: { imagery: layers.toSpliced(index, 1) } }),
      ),
    );

  /**
   * The terrain last seen, so that it can be switched on again.
   * @type {Scene | undefined}
   */
  let terrain;

  async function refresh() {
    if (byId("layers").hidden) return;
    const scene = await session.getScene();
    const hasTerrain = Boolean(scene.globe?.terrain?.url);
    if (hasTerrain) terrain = scene.globe.terrain;
    const switches = SWITCHES.map(([label, group, member, usual]) =>
      row(label, "", Boolean(scene[group]?.[member] ?? usual), (on) => session.update({ [group]: { [member]: on } })),
    );
    const toggleTerrain = (/** @type {boolean} */ on) => session.update({ globe: { terrain: on ? terrain : null } });
    if (terrain) switches.splice(1, 0, row("Terrain", terrain.type, hasTerrain, toggleTerrain));
    byId("objects").replaceChildren(...Object.entries(scene.objects ?? {}).map(objectRow));
    byId("imagery").replaceChildren(...imageryOf(scene).map(layerRow).reverse());
    byId("switches").replaceChildren(...switches);
  }

  byId("layers").addEventListener("open", refresh);
  session.on("scene", refresh);
}
