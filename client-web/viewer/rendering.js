// The panel for light, the globe, effects, cameras, overlays and debug views.

import { byId, make } from "./dom.js";
import { throttled } from "./throttle.js";

/** @import { Scene, Session } from "../client/farglobe.js" */
/** @typedef {(scene: Scene) => HTMLElement} Control */

const MAX_STAGES = 16;
/** Half the distance between a stereo pair's eyes, as a fraction of the camera's height. */
const HALF_BASE = 1 / 100;

const STAGES = {
  fxaa: "FXAA",
  bloom: "Bloom",
  ambientOcclusion: "Ambient occlusion",
  depthOfField: "Depth of field",
  blur: "Blur",
  brightness: "Dimmed",
  blackAndWhite: "Black and white",
  nightVision: "Night vision",
  lensFlare: "Lens flare",
  edgeDetection: "Edges",
};

/** @type {Record<string, [number, string][]>} */
const RAMPS = {
  elevation: [
    [0, "#2f7d4f"],
    [1000, "#e3d17c"],
    [3000, "#9c5f36"],
    [7000, "white"],
  ],
  slope: [
    [0, "#ffff0000"],
    [25, "#ffff00c0"],
    [50, "#c00000c0"],
  ],
};

/**
 * @param {Scene} scene
 * @param {string} path
 * @returns {Scene[string]}
 */
const read = (scene, path) => path.split(".").reduce((outer, name) => outer?.[name], scene);

/**
 * @param {string} path
 * @param {unknown} value
 * @returns {Scene}
 */
const patchOf = (path, value) =>
  path.split(".").reduceRight((inner, name) => ({ [name]: inner }), /** @type {Scene} */ (value));

/**
 * @param {string} name
 * @param {HTMLInputElement | HTMLSelectElement} input
 */
function row(name, input) {
  const parts = [make("span", { className: "name" }, name), Object.assign(input, { name })];
  return make("li", {}, make("label", {}, ...(input.type === "checkbox" ? parts.reverse() : parts)));
}

/**
 * @param {string} name
 * @param {unknown} isOn
 * @param {(isOn: boolean) => void} change
 */
function toggle(name, isOn, change) {
  const box = make("input", { type: "checkbox", checked: Boolean(isOn), onchange: () => change(box.checked) });
  return row(name, box);
}

/**
 * @param {string} name
 * @param {Record<string, string>} labels
 * @param {string} value
 * @param {(value: string) => void} change
 */
function choice(name, labels, value, change) {
  const options = Object.entries(labels).map(([key, label]) => new Option(label, key, false, key === value));
  const select = make("select", { onchange: () => change(select.value) }, ...options);
  return row(name, select);
}

/** @param {Session} session */
function controlsOf(session) {
  /** @type {(path: string, value: unknown) => void} */
  const set = (path, value) => session.update(patchOf(path, value));
  /** @type {(name: string, path: string, usual?: boolean) => Control} */
  const onOff = (name, path, usual) => (scene) => toggle(name, read(scene, path) ?? usual, (isOn) => set(path, isOn));
  /** @type {(name: string, path: string, labels: Record<string, string>) => Control} */
  const oneOf = (name, path, labels) => (scene) =>
    choice(name, labels, read(scene, path), (value) => set(path, value || null));
  /** @type {(name: string, path: string, usual: number, min: number, max: number) => Control} */
  const slider = (name, path, usual, min, max) => (scene) => {
    const input = make("input", { type: "range", min, max, step: "any", value: read(scene, path) ?? usual });
    input.onchange = () => set(path, input.valueAsNumber);
    return row(name, input);
  };
  /** @type {(name: string, path: string) => Control} */
  const heldCamera = (name, path) => (scene) =>
    toggle(name, read(scene, path), (isOn) => set(path, isOn ? session.frame?.camera : null));

  /** What is in the middle of the view. */
  async function middle() {
    const view = byId("view");
    return session.pick([view.clientWidth / 2, view.clientHeight / 2]);
  }

  /** @param {string} type */
  async function newStage(type) {
    const hit = ["depthOfField", "silhouette"].includes(type) ? await middle() : null;
    if (type === "silhouette") {
      const features = hit?.feature === undefined ? undefined : [hit.feature];
      return { type, color: "yellow", selected: hit?.object ? [{ object: hit.object, features }] : [] };
    }
    if (type !== "depthOfField" || !hit) return { type };
    return { type, focalDistance: (await session.query({ places: [hit.position] })).places[0]?.depth, sigma: 4 };
  }

  /** @type {(entry: [string, string]) => Control} */
  const stage =
    ([type, name]) =>
    (scene) => {
      /** @type {Scene[]} */
      const all = scene.postProcessing ?? [];
      const others = all.filter((other) => other.type !== type);
      return toggle(name, others.length < all.length, async (isOn) =>
        set("postProcessing", isOn ? [...others, await newStage(type)].slice(-MAX_STAGES) : others),
      );
    };

  /** @type {Record<string, () => Scene[] | null>} */
  const layouts = {
    one: () => null,
    stereo() {
      const half = Math.max(0.032, Math.abs(session.frame?.camera.position[2] ?? 0) * HALF_BASE);
      return [0, 1].map((eye) => ({ viewport: [eye / 2, 0, 0.5, 1], offset: [(2 * eye - 1) * half, 0, 0] }));
    },
    inset() {
      const [longitude, latitude, height] = session.frame?.camera.position ?? [0, 0, 0];
      const position = [longitude, latitude, Math.min(4e7, Math.max(2000, 20 * height))];
      return [{}, { viewport: [0.02, 0.68, 0.24, 0.28], mode: "2d", camera: { position } }];
    },
  };
  /** @type {Control} */
  const cameras = (scene) => {
    const layout = scene.cameras?.length ? (scene.cameras[0].offset ? "stereo" : "inset") : "one";
    const labels = { one: "One", stereo: "Stereo pair", inset: "Inset map" };
    return choice("Cameras", labels, layout, (name) => set("cameras", layouts[name]()));
  };
  /** @type {Control} */
  const light = (scene) =>
    choice("Light", { sun: "The sun", directional: "From the south-west" }, scene.light?.type, (type) =>
      set("light", type === "sun" ? null : { type, heading: 45, pitch: -35, intensity: 2 }),
    );
  /** @type {Control} */
  const material = (scene) => {
    const labels = { "": "Their own", clay: "Clay", wireframe: "Wireframe", normals: "Normals" };
    return choice("Materials", labels, scene.overrideMaterial?.type, (type) =>
      session.update({ overrideMaterial: type ? { type } : null, debug: { colors: null } }),
    );
  };
  /** @type {Control} */
  const colors = (scene) => {
    const labels = { "": "Nothing", tiles: "Tile", draws: "Draw", depth: "Depth range" };
    return choice("Colour by", labels, scene.debug?.colors, (by) =>
      session.update({ overrideMaterial: null, debug: { colors: by || null } }),
    );
  };
  /** @type {Control} */
  const passes = (scene) => {
    const names = ["globe", "tiles", "classification", "opaque", "translucent", "markers", "volumes", "sky"];
    const labels = Object.fromEntries([["", "All"], ...names.map((name) => [name, `Only ${name}`])]);
    return choice("Passes", labels, scene.debug?.passes?.[0], (name) => set("debug.passes", name ? [name] : null));
  };
  /** @type {Control} */
  const alone = (scene) =>
    toggle("Only the object in the middle", scene.debug?.objects, async (isOn) => {
      const object = isOn ? (await middle())?.object : null;
      set("debug.objects", isOn ? [object].filter(Boolean) : null);
    });
  /** @type {Control} */
  const caption = (scene) => {
    const input = make("input", { value: read(scene, "overlays.items.caption.text") ?? "", maxLength: 1000 });
    const look = { type: "text", anchor: "bottom", offset: [0, 60], font: "20px sans-serif", outlineWidth: 2 };
    input.onchange = () => set("overlays.items.caption", input.value ? { ...look, text: input.value } : null);
    return row("Caption", input);
  };

  /** @type {Control} */
  const ramp = (scene) =>
    choice(
      "Colour the ground by",
      { "": "Nothing", elevation: "Elevation", slope: "Slope" },
      scene.globe?.ramp?.by,
      (by) => set("globe.ramp", by ? { by, stops: RAMPS[by] } : null),
    );
  /** @type {(name: string, member: string, value: unknown) => Control} */
  const topLayer = (name, member, value) => (scene) => {
    const layers = scene.globe?.imagery?.length ? scene.globe.imagery : [{ type: "builtin" }];
    const { [member]: now, ...others } = layers.at(-1);
    return toggle(name, now === value, (isOn) =>
      set("globe.imagery", [...layers.slice(0, -1), isOn ? { ...others, [member]: value } : others]),
    );
  };
  /** @type {Control} */
  const hole = (scene) =>
    toggle("A hole in the middle", scene.globe?.clippingPolygons, async (isOn) => {
      const [x, y] = [byId("view").clientWidth / 8, byId("view").clientHeight / 8];
      const corners = isOn ? [3, 5, 5, 3].map((across, i) => session.pick([across * x, (i < 2 ? 3 : 5) * y])) : [];
      const places = (await Promise.all(corners)).flatMap((hit) => (hit ? [hit.position] : []));
      set("globe.clippingPolygons", isOn ? { polygons: places.length < 3 ? [] : [places] } : null);
    });

  const toneMappers = {
    pbrNeutral: "PBR Neutral",
    aces: "ACES",
    filmic: "Filmic",
    reinhard: "Reinhard",
    modifiedReinhard: "Modified Reinhard",
  };
  return {
    Light: [
      light,
      onOff("Shadows", "shadows"),
      onOff("Soft shadows", "shadows.soft"),
      slider("Left in shadow", "shadows.darkness", 0.3, 0, 1),
      oneOf("Terrain", "globe.shadows", { receiveOnly: "Receives", enabled: "Casts too", disabled: "Neither" }),
      onOff("HDR", "hdr"),
      oneOf("Tone mapper", "hdr.toneMapper", toneMappers),
      slider("Exposure", "hdr.exposure", 1, 0.1, 4),
    ],
    Globe: [
      slider("Exaggeration", "verticalExaggeration", 1, 0, 10),
      ramp,
      onOff("Contours", "globe.contours"),
      onOff("Water", "globe.water"),
      slider("Opacity", "globe.translucency.frontFaceAlpha", 1, 0, 1),
      onOff("Go underground", "globe.underground"),
      hole,
      topLayer("Top layer only by night", "dayAlpha", 0),
      topLayer("Top layer only on the left", "split", "left"),
      slider("Split", "splitPosition", 0.5, 0, 1),
    ],
    Effects: [...Object.entries({ ...STAGES, silhouette: "Silhouette on what is in the middle" }).map(stage)],
    View: [cameras, material, oneOf("Antialiasing", "antialias", { msaa4: "MSAA", fxaa: "FXAA", none: "None" })],
    Overlays: [
      onOff("Credits", "overlays.credits", true),
      onOff("Scale bar", "overlays.scaleBar"),
      onOff("North arrow", "overlays.northArrow"),
      caption,
    ],
    Debug: [
      onOff("Bounding volumes", "debug.boundingVolumes"),
      onOff("Wireframe", "debug.wireframe"),
      onOff("Tile coordinates", "debug.tileCoordinates"),
      heldCamera("Freeze the choice of tiles", "debug.freeze"),
      heldCamera("Leave this camera's frustum here", "debug.frustum"),
      onOff("Frame rate", "debug.frameRate"),
      colors,
      passes,
      alone,
    ],
  };
}

/** @param {Session} session */
export function setUpRendering(session) {
  const [panel, groups] = [byId("rendering"), Object.entries(controlsOf(session))];
  let shown = "";

  async function list() {
    if (panel.hidden) return;
    const { scene } = await session.getOutline({ limit: 0 });
    // Controls that were made anew for each move of an object could not be used.
    const content = JSON.stringify({ ...scene, camera: null, time: null });
    if (content === shown) return;
    shown = content;
    panel.replaceChildren(
      ...groups.flatMap(([title, controls]) => [
        make("h2", {}, title),
        make("ul", {}, ...controls.map((control) => control(scene))),
      ]),
    );
  }

  const refresh = throttled(list);
  panel.addEventListener("open", refresh);
  session.on("scene", refresh);
}
