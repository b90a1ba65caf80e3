// Times every feature on a small input and on one ten times larger, and ranks them, worst first.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { quantile } from "./client.mjs";
import { frameAfter, turn } from "./features-actions.mjs";
import { FEATURES, plainRequest } from "./features-list.mjs";
import { startMapServices } from "./map-services.mjs";
import { boldRatio, figure, printTable } from "./markdown.mjs";
import { withBoth } from "./servers.mjs";
import { openSteppedStream } from "./stream.mjs";
import { milliseconds, quiet } from "./timing.mjs";

/** @typedef {import("./features-actions.mjs").Action} Action */
/** @typedef {import("./features-actions.mjs").Request} Request */
/** @typedef {import("./features-list.mjs").Feature} Feature */
/** @typedef {{first: number, next: number}} Times In milliseconds. */
/**
 * @typedef {object} Row
 * @property {string} name
 * @property {Feature} feature
 * @property {Times} small
 * @property {Times} large
 * @property {Times} reference Of the large input: the peer's, or else a plain frame's.
 * @property {number} [stream]
 * @property {number} [command]
 */

const run = promisify(execFile);

const GROWTH = 10;
const [FEWEST_SAMPLES, MOST_SAMPLES] = [2, 5];
/** Sampling stops early once it has taken this long. */
const ENOUGH_MS = 500;

/** @param {import("./features-actions.mjs").Repeat} repeat */
async function median(repeat) {
  const samples = [];
  const begun = performance.now();
  const hasTime = () => samples.length < MOST_SAMPLES && performance.now() - begun < ENOUGH_MS;
  while (samples.length < FEWEST_SAMPLES || hasTime())
    samples.push(await milliseconds(() => repeat(samples.length + 1)));
  return quantile(samples, 0.5);
}

/**
 * @param {string} server
 * @param {Action} action
 * @param {Request} request
 * @returns {Promise<Times>}
 */
async function overHttp(server, action, request) {
  await quiet();
  const begun = performance.now();
  const { repeat, close } = await action.http(server, request);
  try {
    await repeat(0);
    return { first: performance.now() - begun, next: await median(repeat) };
  } finally {
    await close?.();
  }
}

/**
 * @param {string} server
 * @param {Action} action
 * @param {Request} request
 */
async function overStream(server, action, request) {
  const { scene, width, height } = request;
  const stream = await openSteppedStream(server, { scene, width, height });
  try {
    await action.stream(stream, request, 0);
    return await median((sample) => action.stream(stream, request, sample));
  } finally {
    await stream.close();
  }
}

/**
 * @param {string} name
 * @param {{peer: string, server: string, binary: string, folder: string, services: string}} setting
 * @returns {Promise<Row>}
 */
async function measure(name, { peer, server, binary, folder, services }) {
  const feature = FEATURES[name];
  const { action, count } = feature;
  /** @type {import("./features-list.mjs").Write} */
  function write(file, content) {
    writeFileSync(path.join(folder, file), content);
    return file;
  }
  const [smaller, larger] = [count, GROWTH * count].map((n) => feature.request(n, write, services));
  write(`${name}.json`, JSON.stringify(larger));

  const small = await overHttp(server, action, smaller);
  const large = await overHttp(server, action, larger);
  const stream = action.stream && (await overStream(server, action, larger));
  const command = () => run(binary, action.command(name, larger), { cwd: folder });
  const row = { name, feature, small, large, stream, command: action.command && (await milliseconds(command)) };
  if (feature.peerLacks) return { ...row, reference: await overHttp(server, frameAfter(turn), plainRequest(larger)) };

  // As for farglobe, the small input compiles the shaders and loads what the two inputs share.
  const warmUp = await action.http(peer, smaller);
  await warmUp.repeat(0).finally(warmUp.close);
  return { ...row, reference: await overHttp(peer, action, larger) };
}

/** @param {Row[]} rows */
function report(rows) {
  const optional = (/** @type {number | undefined} */ ms) => (ms === undefined ? "" : figure(ms));
  const heads = ["Feature", "Large input", "First, ms", "Next, ms", "Stream, ms", "Command, ms"];
  const cells = (/** @type {Row} */ { name, feature, small, large, stream, command }) => [
    name,
    `${(GROWTH * feature.count).toLocaleString("en")} ${feature.unit}`,
    ...["first", "next"].map((key) => `${figure(small[key])} / ${figure(large[key])}`),
    ...[stream, command].map(optional),
  ];

  const speedUp = (/** @type {Row} */ row, /** @type {keyof Times} */ key) => row.reference[key] / row.large[key];
  const lesserSpeedUp = (/** @type {Row} */ row) => Math.min(speedUp(row, "first"), speedUp(row, "next"));
  const peerCells = (/** @type {Row} */ row) =>
    ["first", "next"].map((key) => `${figure(row.reference[key])} (${boldRatio(speedUp(row, key))})`);
  printTable(
    "Features, beside the peer",
    [...heads, "The peer's first, ms", "The peer's next, ms"],
    rows
      .filter(({ feature }) => !feature.peerLacks)
      .sort((a, b) => lesserSpeedUp(a) - lesserSpeedUp(b))
      .map((row) => [...cells(row), ...peerCells(row)]),
  );

  const cost = (/** @type {Row} */ row) => row.large[row.feature.isSource ? "first" : "next"] / row.reference.next;
  printTable(
    "Features that the peer lacks",
    [...heads, "A plain frame, ms", "Cost in plain frames"],
    rows
      .filter(({ feature }) => feature.peerLacks)
      .sort((a, b) => cost(b) - cost(a))
      .map((row) => [...cells(row), figure(row.reference.next), `**${cost(row).toFixed(1)}**`]),
  );
  console.log("\nFirst and next are over HTTP, for the small / the large input. The rest are for the large one.");
}

/**
 * Unlike `cpSync`, it leaves a copy of read-only data writable.
 * @param {string} from
 * @param {string} to
 */
function copyFolder(from, to) {
  mkdirSync(to, { recursive: true });
  for (const name of readdirSync(from)) {
    const [source, target] = [from, to].map((folder) => path.join(folder, name));
    if (statSync(source).isDirectory()) copyFolder(source, target);
    else writeFileSync(target, readFileSync(source));
  }
}

/** @param {import("./servers.mjs").Paths & {only?: string, keep?: string}} options */
export async function timeFeatures({ farglobe, assets, only = "", keep }) {
  const names = Object.keys(FEATURES).filter((name) => new RegExp(only).test(name));
  if (!names.length) throw new Error(`no feature matches "${only}"`);
  // Generated files have to lie under the same --assets as the data.
  const folder = keep ?? mkdtempSync(path.join(tmpdir(), "farglobe-"));
  const binary = farglobe.includes(path.sep) ? path.resolve(farglobe) : farglobe;
  const rows = [];
  const services = await startMapServices(path.join(assets, "imagery/everest-xyz"), 13);
  async function measureAll(/** @type {import("./servers.mjs").Server[]} */ [peer, server]) {
    for (const name of names) {
      try {
        const setting = { peer: peer.url, server: server.url, binary, folder, services: services.url };
        const work = async () => rows.push(await measure(name, setting));
        console.error(`${name}: measured in ${figure((await milliseconds(work)) / 1000)} s`);
      } catch (e) {
        console.error(`${name}: ${e.message}`);
        process.exitCode = 1;
      }
    }
  }
  try {
    for (const kind of ["gltf", "imagery", "terrain", "tiles3d"])
      copyFolder(path.join(assets, kind), path.join(folder, kind));
    await run("python3", ["-m", "zipfile", "-c", "tokyo-minato.zip", "tokyo-minato"], {
      cwd: path.join(folder, "tiles3d"),
    });
    await withBoth({ farglobe, assets: folder }, 1, measureAll, { farglobe: ["--scenes", folder] });
  } finally {
    services.stop();
    if (!keep) rmSync(folder, { recursive: true });
  }
  report(rows);
}
