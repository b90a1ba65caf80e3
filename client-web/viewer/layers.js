// The list of objects, imagery and switches.

import { byId, iconButton, make } from "./dom.js";
import { throttled } from "./throttle.js";

/** @import { Outline, Scene, Session } from "../client/farglobe.js" */

const MAX_LISTED = 100;
/** The types that stand at one position, which may move. */
const TRACKABLE = ["model", "point", "billboard", "label", "box", "ellipsoid", "cylinder", "plane", "mesh"];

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
const ONLY_ON_EARTH = ["atmosphere", "fog", "moon"];

/**
 * @param {Scene} scene
 * @returns {Scene[]}
 */
export const imageryOf = (scene) => scene.globe?.imagery ?? (scene.body === "mars" ? [] : [{ type: "builtin" }]);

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
    // A camera cannot go on following what is no longer shown.
    const { fit, track } = (await session.getOutline({ limit: 0 })).scene.camera ?? {};
    const isFollowed = `${fit ?? track}/`.startsWith(`${id}/`);
    await session.update({ objects: { [id]: change }, camera: isFollowed ? session.frame?.camera : undefined });
  }

  /**
   * @param {string} id
   * @param {boolean} show
   */
  const trackButton = (id, show) =>
    Object.assign(
      iconButton("track", `Track ${id}`, () => session.flyTo({ track: id, pitch: -35 })),
      { disabled: !show },
    );

  /** @param {Outline["objects"][number]} object */
  const objectRow = ({ id, type, show }) =>
    row(
      id,
      type,
      show,
      (checked) => changeObject(id, { show: checked }),
      Object.assign(
        iconButton("go", `Fly to ${id}`, () => session.flyTo({ fit: id, pitch: -35 })),
        { disabled: !show },
      ),
      ...(TRACKABLE.includes(type) ? [trackButton(id, show)] : []),
      iconButton("close", `Remove ${id}`, () => changeObject(id, null)),
    );

  /**
   * @param {Scene} layer
   * @param {number} index
   * @param {Scene[]} layers
   */
  const layerRow = (layer, index, layers) =>
    row(
      layer.url?.split("?")[0] ?? "Built-in map",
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

  const filter = byId("object-filter", HTMLInputElement);
  let listed = "";

  async function list() {
    if (byId("layers").hidden) return;
    const { scene, objects, objectCount, more } = await session.getOutline({ filter: filter.value, limit: MAX_LISTED });
    filter.hidden = objectCount <= MAX_LISTED && !filter.value;
    const count = `${objects.length} of ${objectCount.toLocaleString("en")}${more ? ": filter them to see others." : ""}`;
    Object.assign(byId("object-count"), { hidden: filter.hidden, textContent: count });
    // Rows that were made anew for each move of an object could not be clicked.
    const content = JSON.stringify([objects, scene.body, scene.globe, scene.environment]);
    if (content === listed) return;
    listed = content;
    const hasTerrain = Boolean(scene.globe?.terrain?.url);
    if (hasTerrain) terrain = scene.globe.terrain;
    const isOnEarth = (scene.body ?? "earth") === "earth";
    const offered = SWITCHES.filter(([, , member]) => isOnEarth || !ONLY_ON_EARTH.includes(member));
    const switches = offered.map(([label, group, member, usual]) =>
      row(label, "", Boolean(scene[group]?.[member] ?? usual), (on) => session.update({ [group]: { [member]: on } })),
    );
    const toggleTerrain = (/** @type {boolean} */ on) => session.update({ globe: { terrain: on ? terrain : null } });
    if (terrain) switches.splice(1, 0, row("Terrain", terrain.type, hasTerrain, toggleTerrain));
    byId("objects").replaceChildren(...objects.map(objectRow));
    byId("imagery").replaceChildren(...imageryOf(scene).map(layerRow).reverse());
    byId("switches").replaceChildren(...switches);
  }

  const refresh = throttled(list);
  filter.oninput = refresh;
  byId("layers").addEventListener("open", refresh);
  session.on("scene", refresh);
}
