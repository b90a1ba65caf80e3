// Runs in Chromium: makes the widget show a scene document.
import { FILES } from "./files.js";
import { applyGlobe } from "./globe.js";
import { globeSource } from "./globe-source.js";
import { applyLook } from "./look.js";
import { blame, choose, color, problem } from "./members.js";
import { buildShapes } from "./shapes.js";
import { activate, cached } from "./sources.js";
import { BODY, clock, container, IS_EARTH, PROJECTION, scene, widget } from "./widget.js";

const C = Cesium;

// `objects` is sent only when its hash differs from the last request's.
let objects = { files: [], shapes: [] };
function objectSources(job) {
  if (job.objects) {
    const shown = Object.entries(job.objects).filter(([, o]) => o.show !== false);
    const isFile = ([, o]) => Object.hasOwn(FILES, o.type);
    objects = { files: shown.filter(isFile), shapes: shown.filter((entry) => !isFile(entry)) };
    objects.shapesKey = crypto.subtle.digest("SHA-1", new TextEncoder().encode(JSON.stringify(objects.shapes)));
  }
  const { files, shapes, shapesKey } = objects;
  return [
    ...files.map(([id, o]) => FILES[o.type](id, o).catch((e) => Promise.reject(blame(`objects.${id}`, e)))),
    ...(shapes.length
      ? [shapesKey.then((key) => cached([...new Uint8Array(key)], "objects", () => buildShapes(shapes)))]
      : []),
  ];
}

/** @param {import("./main.js").Job} job */
export async function applyScene(job) {
  const { mode = "3d", time = "2025-06-21T12:00:00Z", antialias = "msaa4", environment: env = {}, ...s } = job.scene;
  const loading = await Promise.allSettled([globeSource(s.globe ?? {}, job.anisotropy), ...objectSources(job)]);
  const refused = loading.find((r) => r.reason);
  if (refused) throw refused.reason;
  await activate(loading.map((r) => r.value));

  Object.assign(container.style, { width: `${job.width}px`, height: `${job.height}px` });
  widget.resize();
  const wanted = choose("mode", mode, {
    "3d": C.SceneMode.SCENE3D,
    columbus: C.SceneMode.COLUMBUS_VIEW,
    "2d": C.SceneMode.SCENE2D,
  });
  if (mode !== "3d" && (s.projection ?? "geographic") !== PROJECTION)
    throw problem(422, `projection: the peer was started with --projection ${PROJECTION}`);
  if ((s.body ?? "earth") !== BODY) throw problem(422, `body: the peer was started with --body ${BODY}`);
  if (s.morph) throw problem(422, "morph: the peer has none");
  if (scene.mode !== wanted) scene.mode = wanted;

  if (Number.isNaN(Date.parse(time))) throw problem(422, `time: "${time}" is not an RFC 3339 time`);
  const now = C.JulianDate.fromDate(new Date(time));
  clock.currentTime = now;
  await C.Transforms.preloadIcrfFixed(new C.TimeInterval({ start: now, stop: now })); // or stars and sun jump once it arrives

  scene.backgroundColor = color("background", s.background ?? "#000000");
  scene.globe.showGroundAtmosphere = env.atmosphere ?? IS_EARTH;
  scene.fog.enabled = env.fog ?? IS_EARTH;
  const parts = { skyAtmosphere: env.atmosphere, skyBox: env.stars, sun: env.sun, moon: env.moon };
  for (const [name, show] of Object.entries(parts)) if (scene[name]) scene[name].show = show ?? true;
  applyLook(scene, s);
  applyGlobe(scene, s);
  const samples = choose("antialias", antialias, { none: 1, fxaa: 1, msaa4: 4 });
  scene.msaaSamples = job.pixels ? 1 : samples;
  scene.postProcessStages.fxaa.enabled = antialias === "fxaa";
}
