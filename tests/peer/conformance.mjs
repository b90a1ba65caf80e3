#!/usr/bin/env node
// A case for every tileset and model of the data sets, followed by those of cases/content.json. Run as a script, it
// checks the few files for which CesiumJS is no reference, and exits 1 if one fails.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import sharp from "sharp";
import { call, loadCases, printRow } from "./client.mjs";
import { COLUMNS, failures, observe, score } from "./score.mjs";
import { beside } from "./servers.mjs";

const SITE = [-75.6, 40, 200];
const KINDS = ["tileset", "tileset-archive", "model"];

/** By path. A check gives its row of the report, and throws if it fails. */
const KNOWN_DIFFERENCES = {
  "tiles3d/cesium/VectorTileCombined/tileset.json": {
    reason: "vctr is a draft that 3D Tiles never took in, so farglobe must refuse it by name",
    check: isRefused("vctr content is not supported"),
  },
  "tiles3d/cesium/PointCloudWGS84/tileset.json": {
    reason: "CesiumJS jitters points with no RTC_CENTER in 32 bits, so it is given the same points with one",
    check: matchesTwin(recentred),
  },
  "tiles3d/archives/tileset.3tz": {
    reason: "CesiumJS cannot open packages, so it is given the files unpacked",
    check: matchesTwin(unpacked),
  },
  "tiles3d/archives/tileset.3dtiles": {
    reason: "CesiumJS cannot open packages, nor Node.js 20 unpack SQLite, so farglobe must draw and pick something",
    check: isDrawn,
  },
};

/** @param {string} file */
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** @param {string} file */
function isOnEarth(file) {
  const { transform = [], boundingVolume } = readJson(file).root;
  const center = (boundingVolume.box ?? boundingVolume.sphere)?.slice(0, 3);
  return !center || Math.hypot(...center, ...transform.slice(12, 15)) > 1e6;
}

/** @param {string} assets */
function casesOf(assets) {
  const entries = readJson(path.join(assets, "index.json")).filter(({ kind }) => KINDS.includes(kind));
  return entries.map(({ kind, path: url }) => {
    const type = kind === "model" ? kind : "tileset";
    const position = kind === "tileset" && isOnEarth(path.join(assets, url)) ? undefined : SITE;
    const camera = { fit: "it", heading: type === "model" ? 300 : 30, pitch: -35 };
    // A small picture would otherwise show little more than roots.
    const object = { type, url, position, maximumScreenSpaceError: type === "tileset" ? 4 : undefined };
    const name = url.replace(/^tiles3d\/|(\/tileset)?\.(json|gltf|glb)$|(?<=\/)(\w+)\/(?=\3\.)/g, "");
    // CesiumJS shows credits beside its canvas, not in it.
    const overlays = { credits: false };
    return { name, url, scene: { time: "2025-06-21T17:00:00Z", camera, overlays, objects: { it: object } } };
  });
}

/**
 * @param {string} name
 * @param {object[]} cases
 */
function writeCases(name, cases) {
  const file = beside(`out/${name}.json`);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify({ ...readJson(beside("cases/content.json")), cases }));
  return file;
}

/**
 * @param {string} assets
 * @returns {string} The case file, which has all but the known differences.
 */
export function writeConformanceCases(assets) {
  const alike = casesOf(assets).filter(({ url }) => !(url in KNOWN_DIFFERENCES));
  return writeCases("conformance", [...alike, ...readJson(beside("cases/content.json")).cases]);
}

/** The request with these members of its object changed. */
const changed = (request, members) => ({
  ...request,
  scene: { ...request.scene, objects: { it: { ...request.scene.objects.it, ...members } } },
});

/** @param {string} words */
function isRefused(words) {
  return async ([, ours], request) => {
    const outcome = await call(ours, "POST", "/v1/render", request).then(
      () => "it was drawn",
      (error) => error.message,
    );
    if (!outcome.includes(": 422 ") || !outcome.includes(words)) throw new Error(outcome);
    return [];
  };
}

async function isDrawn([, ours], request) {
  const { hits, mask } = await observe(ours, request);
  // The mask is all of one colour but for the object.
  const { channels } = await sharp(mask).stats();
  if (channels.every(({ min, max }) => max - min <= 16)) throw new Error("it was not drawn");
  if (!hits.some((hit) => hit?.object === "it")) throw new Error("no pick met it");
  return [];
}

/** @param {(file: string) => string} twin Gives the URL that CesiumJS draws instead. The usual thresholds apply. */
function matchesTwin(twin) {
  return async ([peer, ours], request, file) => {
    const reference = await observe(peer, changed(request, { url: twin(file) }), { reference: true });
    const scores = await score(reference, await observe(ours, request));
    const failed = failures(scores);
    if (failed.length) throw new Error(failed.map((k) => `${k} ${scores[k].toFixed(3)}`).join(", "));
    return COLUMNS.map((k) => scores[k].toFixed(3));
  };
}

/**
 * A whole tileset as one data URL.
 * @param {{root: object}} tileset
 * @param {(uri: string) => Buffer} read
 */
function inlined(tileset, read) {
  const url = (type, bytes) => `data:application/${type};base64,${Buffer.from(bytes).toString("base64")}`;
  const inline = (key, value) => (key === "uri" ? url("octet-stream", read(value)) : value);
  return url("json", JSON.stringify(tileset, inline));
}

/** @param {string} file A tileset of one pnts tile. Its points keep their exact places. */
function recentred(file) {
  const tileset = readJson(file);
  const center = tileset.root.boundingVolume.sphere.slice(0, 3).map(Math.round);
  return inlined(tileset, (uri) => {
    const tile = readFileSync(path.join(path.dirname(file), uri));
    const end = 28 + tile.readUInt32LE(12);
    const [header, table, body] = [tile.subarray(0, 28), JSON.parse(tile.subarray(28, end)), tile.subarray(end)];
    for (let i = 0; i < 3 * table.POINTS_LENGTH; i++) {
      const at = table.POSITION.byteOffset + 4 * i;
      body.writeFloatLE(body.readFloatLE(at) - center[i % 3], at);
    }
    const json = JSON.stringify({ ...table, RTC_CENTER: center });
    const text = Buffer.from(json.padEnd(8 * Math.ceil(json.length / 8) + 4));
    header.writeUInt32LE(28 + text.length + body.length, 8);
    header.writeUInt32LE(text.length, 12);
    return Buffer.concat([header, text, body]);
  });
}

/** @param {string} file A ZIP whose entries are stored as they are. */
function unpacked(file) {
  const [zip, entries] = [readFileSync(file), new Map()];
  for (let at = 0; zip.toString("latin1", at, at + 4) === "PK\x03\x04"; ) {
    const nameEnd = at + 30 + zip.readUInt16LE(at + 26);
    const start = nameEnd + zip.readUInt16LE(at + 28);
    const end = start + zip.readUInt32LE(at + 18);
    entries.set(zip.toString("utf8", at + 30, nameEnd), zip.subarray(start, end));
    at = end;
  }
  const tileset = { ...JSON.parse(entries.get("tileset.json")), extensionsRequired: undefined };
  return inlined(tileset, (uri) => entries.get(uri));
}

async function main() {
  const { values: options, positionals: servers } = parseArgs({
    allowPositionals: true,
    options: { assets: { type: "string" }, only: { type: "string", default: "" } },
  });
  if (servers.length !== 2 || !options.assets) {
    console.error("usage: conformance.mjs PEER_URL FARGLOBE_URL --assets DIR [--only REGEX]");
    process.exit(2);
  }
  const known = casesOf(options.assets).filter(({ url }) => url in KNOWN_DIFFERENCES);
  printRow(["known difference", ...COLUMNS]);
  for (const { name, url, request } of loadCases(writeCases("known-differences", known))) {
    if (!new RegExp(options.only).test(name)) continue;
    const { reason, check } = KNOWN_DIFFERENCES[url];
    try {
      printRow([name, ...(await check(servers, request, path.join(options.assets, url))), "ok"]);
    } catch (e) {
      printRow([name, `FAIL ${e.message}`]);
      process.exitCode = 1;
    }
    console.log(`  ${reason}`);
  }
}

if (process.argv[1] === beside("conformance.mjs")) await main();
