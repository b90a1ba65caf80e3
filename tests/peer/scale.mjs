// Times farglobe alone on generated data: long flights over a million tiles, and tenfold more points and instances.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { call, printRow, quantile } from "./client.mjs";
import * as data from "./large-data.mjs";
import { startFarglobe } from "./servers.mjs";
import { openSteppedStream } from "./stream.mjs";
import { milliseconds } from "./timing.mjs";

/** @typedef {import("./servers.mjs").Paths} Paths */

const SIZE = { width: 1280, height: 720 };
const BUDGET_MIB = 1024;
/** One file of a million tiles does not fit the other. */
const EXPLICIT_BUDGET_MIB = 2048;
/** Each flight goes on until it has loaded this much. */
const FLIGHT_MIB = 10 * BUDGET_MIB;
const METRES_A_STEP = 300;
const SAMPLES = 9;

/** @param {number} pid */
const peakMib = (pid) => Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/^VmHWM:\s+(\d+)/m)[1]) / 1024;

/** @param {(sample: number) => Promise<number>} measure */
async function median(measure) {
  const samples = [];
  for (let sample = 0; sample < SAMPLES; sample++) samples.push(await measure(sample));
  return quantile(samples, 0.5);
}

/**
 * To and fro over the southern half, 150 m up.
 * @param {number} step
 */
function cameraAt(step) {
  const stretch = 0.9 * data.SIDE;
  const [lap, along] = [Math.floor((step * METRES_A_STEP) / stretch), (step * METRES_A_STEP) % stretch];
  const east = (along - stretch / 2) * (lap % 2 ? -1 : 1);
  return { position: data.placeOf([east, -3000 * (1 + (lap % 7)), 150]), heading: lap % 2 ? 270 : 90, pitch: -20 };
}

/** @param {Paths} paths */
async function timeFlights(paths) {
  const quadtree = await data.quadtree();
  let tiles = 0;
  const source = createServer(({ url }, response) => {
    tiles += Number(url.endsWith(".glb"));
    response.end(url === "/explicit.json" ? readFileSync(path.join(paths.assets, url)) : quadtree(url.slice(1)));
  }).listen(0, "127.0.0.1");
  await once(source, "listening");
  writeFileSync(path.join(paths.assets, "explicit.json"), data.explicitTileset());

  const heads = ["first ms", "frames", "loaded MiB", "budget MiB", "peak MiB", "select ms", "draw ms", "select %"];
  printRow(["a million tiles", ...heads], 20, 10);
  for (const [name, budget] of Object.entries({
    implicit: BUDGET_MIB,
    external: BUDGET_MIB,
    explicit: EXPLICIT_BUDGET_MIB,
  })) {
    // With so large a cache, only the budget evicts.
    const server = await startFarglobe(paths, ["--memory-mb", String(budget), "--cache-mb", String(budget)]);
    const objects = { it: { type: "tileset", url: `http://127.0.0.1:${source.address().port}/${name}.json` } };
    const scene = { globe: { show: false }, camera: cameraAt(0), objects };
    const { frameAfter, close } = await openSteppedStream(server.url, { ...SIZE, scene });
    const look = (/** @type {object} */ camera) => frameAfter({ camera });
    const loadedMib = () => (tiles * data.TILE_BYTES) / 2 ** 20;
    const first = await milliseconds(() => look(cameraAt(0)));
    let frames = 1;
    for (tiles = 0; loadedMib() < FLIGHT_MIB; frames++) await look(cameraAt(frames));
    const hover = (/** @type {number} */ sample) => look({ roll: sample % 2 ? 0.01 : 0.02 });
    const select = await median(async (sample) => (await hover(sample)).select);
    const draw = await median(async (sample) => (await hover(sample + SAMPLES)).draw);
    const sizes = [first, frames, loadedMib(), budget, peakMib(server.pid)].map(Math.round);
    printRow([name, ...sizes, ...[select, draw, (100 * select) / (select + draw)].map((n) => n.toFixed(1))], 20, 10);
    await close();
    await server.stop();
  }
  source.close();
}

/**
 * Prints what some objects cost a fresh service, beyond an empty picture.
 * @param {Paths} paths
 * @param {string} name
 * @param {Record<string, object>} objects
 */
async function timeObjects(paths, name, objects) {
  const server = await startFarglobe(paths);
  const scene = { globe: { show: false }, camera: { target: [0, 0, 0], range: 1400, pitch: -60 } };
  await call(server.url, "POST", "/v1/render", { ...SIZE, scene });
  const idle = peakMib(server.pid);
  const { id } = await call(server.url, "POST", "/v1/sessions", { ...SIZE, scene: { ...scene, objects } });
  const frame = () => milliseconds(() => call(server.url, "GET", `/v1/sessions/${id}/frame?format=jpeg`));
  const after = (/** @type {object} */ patch) =>
    call(server.url, "PATCH", `/v1/sessions/${id}/scene`, patch).then(frame);
  const turn = (/** @type {number} */ sample) => after({ camera: { heading: 2 * sample } });
  const cells = [await frame(), await median(turn), peakMib(server.pid) - idle];
  if (objects.it) {
    const style = (/** @type {number} */ least) => ({
      show: `\${rank} > ${least}`,
      color: `mix(color('red'), color('blue'), \${rank} / 255)`,
    });
    const restyle = await median((sample) => after({ objects: { it: { style: style(sample) } } }));
    cells.push(restyle, await median(turn), peakMib(server.pid) - idle);
  }
  printRow([name, ...cells.map(Math.round)], 20, 10);
  await server.stop();
}

/** @param {Paths} paths */
async function timeCrowds(paths) {
  const write = (/** @type {string} */ name, /** @type {Buffer | string} */ bytes) =>
    writeFileSync(path.join(paths.assets, name), bytes);
  const hill = (await data.hills(3))({ scale: [2, 2, 2] });
  write("hill.glb", hill);
  write("crowd.json", data.tileset({ ...data.tileAt([0, 0, 0], "bin"), geometricError: 0 }));
  printRow(["", "first ms", "frame ms", "peak MiB", "restyle ms", "styled ms", "peak MiB"], 20, 10);
  for (const [count, model] of [[5e5], [5e6], [1e4, hill], [1e5, hill]]) {
    write("0-0-0.bin", data.crowd(count, model));
    await timeObjects(paths, `${count} ${model ? "instances" : "points"}`, {
      it: { type: "tileset", url: "crowd.json" },
    });
  }
  for (const count of [1e4, 1e5]) {
    const placeOf = (/** @type {number} */ i) => data.placeOf([...data.spotOf(i, Math.ceil(Math.sqrt(count))), 0]);
    const models = Array.from({ length: count }, (_, i) => [
      i,
      { type: "model", url: "hill.glb", position: placeOf(i) },
    ]);
    await timeObjects(paths, `${count} models`, Object.fromEntries(models));
  }
}

/** @param {{farglobe: string, only?: string}} options `only` may be `flights` or `crowds`. */
export async function timeScale({ farglobe, only = "" }) {
  const paths = { farglobe, assets: mkdtempSync(path.join(tmpdir(), "farglobe-")) };
  try {
    if (new RegExp(only).test("flights")) await timeFlights(paths);
    if (new RegExp(only).test("crowds")) await timeCrowds(paths);
  } finally {
    rmSync(paths.assets, { recursive: true });
  }
}
