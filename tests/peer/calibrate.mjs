#!/usr/bin/env node
// Scores the peer against harmless and harmful changes to itself; the thresholds belong between the two.
import { parseArgs } from "node:util";
import sharp from "sharp";
import { loadCases, printRow } from "./client.mjs";
import { COLUMNS, failures, observe, score } from "./score.mjs";

const {
  values: options,
  positionals: [server, other],
} = parseArgs({
  allowPositionals: true,
  options: { cases: { type: "string" }, only: { type: "string" }, changes: { type: "string", default: "" } },
});
if (!server) {
  console.error("usage: calibrate.mjs URL [URL_OF_OTHER_BACK_END] [--cases FILE] [--only REGEX] [--changes REGEX]");
  process.exit(2);
}

const turn =
  (degrees) =>
  ({ camera, mode }) => {
    if (!camera || mode === "2d") return false;
    camera.heading = (camera.heading ?? 0) + degrees;
    return true;
  };
function coarsen(factor) {
  return (scene) => {
    const tilesets = Object.values(scene.objects ?? {}).filter((o) => /landform|brighton/.test(o.url));
    for (const o of tilesets) o.maximumScreenSpaceError = factor * (o.maximumScreenSpaceError ?? 16);
    if (scene.globe?.terrain) scene.globe.maximumScreenSpaceError = factor * (scene.globe.maximumScreenSpaceError ?? 2);
    return tilesets.length || scene.globe?.terrain;
  };
}
// [name, should it pass, edit of the scene that says whether it applies]
const CHANGES = [
  ["other back end", true, () => other],
  ["antialiasing", true, (scene) => (scene.antialias = scene.antialias === "none" ? "msaa4" : "none")],
  ["4% brighter", true, () => true],
  [
    "no stars",
    true,
    (scene) =>
      !scene.objects &&
      scene.environment?.stars !== false &&
      Object.assign(scene, { environment: { ...scene.environment, stars: false } }),
  ],
  ["heading 0.05", true, turn(0.05)],
  ["detail / 1.3", true, coarsen(1.3)],
  ["heading 1", false, turn(1)],
  [
    "missing object",
    false,
    ({ objects = {}, camera }, [first, ...rest] = Object.keys(objects)) =>
      first && rest.length < 9 && !camera?.fit && delete objects[first],
  ],
  ["detail / 8", false, coarsen(8)],
].filter(([name]) => new RegExp(options.changes).test(name));

printRow(["case: change", ...COLUMNS], 44);
for (const { name, request, thresholds } of loadCases(
  options.cases ?? new URL("cases/look.json", import.meta.url),
  options.only,
)) {
  const a = await observe(server, request, { reference: true });
  for (const [change, harmless, edit] of CHANGES) {
    const scene = structuredClone(request.scene);
    if (!edit(scene)) continue;
    const b =
      change === "4% brighter"
        ? { ...a, image: await sharp(a.image).removeAlpha().linear(1.04).toBuffer() }
        : await observe(change === "other back end" ? other : server, { ...request, scene });
    const scores = await score(a, b);
    const failed = failures(scores, thresholds);
    const verdict = ` ${failed.length ? `fails ${failed}` : "passes"}${harmless === !failed.length ? "" : "  <- unexpected"}`;
    printRow([`${name}: ${change}`, ...COLUMNS.map((k) => scores[k].toFixed(3)), verdict], 44);
  }
}
