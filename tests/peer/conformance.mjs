// A case for every tileset and model of the data sets, followed by those of cases/content.json.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { beside } from "./servers.mjs";

const SITE = [-75.6, 40, 200];

/** @param {string} file */
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** @param {string} file */
function isOnEarth(file) {
  const { transform = [], boundingVolume } = readJson(file).root;
  const center = (boundingVolume.box ?? boundingVolume.sphere)?.slice(0, 3);
  return !center || Math.hypot(...center, ...transform.slice(12, 15)) > 1e6;
}

/**
 * CesiumJS cannot open packages, so the end-to-end tests have those.
 * @param {string} assets
 * @returns {string} The case file.
 */
export function writeConformanceCases(assets) {
  const entries = readJson(path.join(assets, "index.json")).filter(({ kind }) => ["tileset", "model"].includes(kind));
  const cases = entries.map(({ kind, path: url }) => {
    const position = kind === "model" || !isOnEarth(path.join(assets, url)) ? SITE : undefined;
    const camera = { fit: "it", heading: kind === "model" ? 300 : 30, pitch: -35 };
    // A small picture would otherwise show little more than roots.
    const object = { type: kind, url, position, maximumScreenSpaceError: kind === "tileset" ? 4 : undefined };
    const name = url.replace(/^tiles3d\/|(\/tileset)?\.\w+$|(?<=\/)(\w+)\/(?=\2\.)/g, "");
    return { name, scene: { time: "2025-06-21T17:00:00Z", camera, objects: { it: object } } };
  });
  const written = readJson(beside("cases/content.json"));
  const file = beside("out/conformance.json");
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify({ ...written, cases: [...cases, ...written.cases] }));
  return file;
}
