#!/usr/bin/env node
// Times one server, or two in turns, through the contract alone. Start both afresh: "cold" is a case's first request.
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { call, loadCases, printRow, quantile } from "./client.mjs";

const { values: options, positionals: servers } = parseArgs({
  allowPositionals: true,
  options: {
    cases: { type: "string" },
    only: { type: "string" },
    quick: { type: "boolean" },
    json: { type: "boolean" },
  },
});
if (![1, 2].includes(servers.length)) {
  console.error("usage: bench.mjs URL_A [URL_B] [--cases FILE] [--only REGEX] [--quick] [--json]");
  process.exit(2);
}
const { stills, frames, rounds } = options.quick
  ? { stills: 3, frames: 8, rounds: 1 }
  : { stills: 5, frames: 20, rounds: 2 };
const CLIENTS = 4;
const JPEG = "format=jpeg&quality=85";

// No sample starts while the machine is busy, so work left over in one server is not billed to the other.
let noisy = 0;
async function quiet() {
  const busy = () => cpus().reduce((ms, { times: t }) => ms + t.user + t.nice + t.sys, 0);
  for (let tries = 0; tries < 10; tries++) {
    const before = busy();
    await sleep(40);
    if (busy() - before <= 10) return;
  }
  noisy++;
}

/** Times `action(server, i)` `count` times on each server, swapping who goes first. Returns ms per server. */
async function inTurns(count, action) {
  const samples = servers.map(() => []);
  for (let i = 0; i < count; i++) {
    for (const s of i % 2 ? [...servers.keys()].reverse() : servers.keys()) {
      await quiet();
      const start = performance.now();
      await action(s, i);
      samples[s].push(performance.now() - start);
    }
  }
  return samples;
}

/** The camera `degrees` along the case's orbit: round the Earth's axis, or else by heading. */
function cameraAt(
  {
    orbit,
    request: {
      scene: { camera },
    },
  },
  degrees,
) {
  if (orbit !== "longitude") return { ...camera, heading: ((camera.heading ?? 0) + degrees) % 360 };
  const [lon, ...rest] = camera.position;
  return { ...camera, position: [((lon + degrees + 180) % 360) - 180, ...rest] };
}

const loaded = new Set();
async function measure(c) {
  const { request } = c;
  const bodyAt = (degrees) => JSON.stringify({ ...request, scene: { ...request.scene, camera: cameraAt(c, degrees) } });
  const bodies = Array.from({ length: stills + 1 }, (_, i) => bodyAt(i * 47));
  const [pngBytes, jpegBytes] = [[], []];
  const render = async (s, body) => (pngBytes[s] = (await call(servers[s], "POST", "/v1/render", body)).length);

  const first = await inTurns(1, (s) => render(s, bodies[0]));
  const cold = !loaded.has(c.family);
  loaded.add(c.family);
  const still = await inTurns(stills, (s, i) => render(s, bodies[i + 1]));

  const sessions = servers.map(() => []);
  async function frame(s, client, degrees) {
    const path = `/v1/sessions/${sessions[s][client]}`;
    await call(servers[s], "PATCH", `${path}/scene`, { camera: cameraAt(c, degrees) });
    jpegBytes[s] = (await call(servers[s], "GET", `${path}/frame?${JPEG}`)).length;
  }
  async function join(client) {
    for (const s of servers.keys()) {
      sessions[s][client] = (await call(servers[s], "POST", "/v1/sessions", request)).id;
      await frame(s, client, client * 90);
    }
  }
  try {
    await join(0);
    const orbit = await inTurns(frames, (s, i) => frame(s, 0, (i + 1) * 2));
    for (let client = 1; client < CLIENTS; client++) await join(client);
    const crowd = await inTurns(2, (s, turn) =>
      Promise.all(
        sessions[s].map(async (_, client) => {
          for (let i = 0; i < rounds; i++) await frame(s, client, client * 90 + (turn * rounds + i) * 2 + 1);
        }),
      ),
    );
    return servers.map((_, s) => ({
      coldMs: cold ? first[s][0] : null,
      stillMs: quantile(still[s], 0.5),
      frameMs: quantile(orbit[s], 0.5),
      frameP95Ms: quantile(orbit[s], 0.95),
      imagesPerSecond: (2 * CLIENTS * rounds * 1000) / (crowd[s][0] + crowd[s][1]),
      pngBytes: pngBytes[s],
      jpegBytes: jpegBytes[s],
    }));
  } finally {
    for (const s of servers.keys())
      for (const id of sessions[s]) await call(servers[s], "DELETE", `/v1/sessions/${id}`);
  }
}

const COLUMNS = {
  coldMs: "cold ms",
  stillMs: "still ms",
  frameMs: "frame ms",
  frameP95Ms: "p95 ms",
  imagesPerSecond: "4x img/s",
};
const keys = Object.keys(COLUMNS);
const speedup = (a, b) =>
  Object.fromEntries(keys.map((k) => [k, a[k] && (k === "imagesPerSecond" ? b[k] / a[k] : a[k] / b[k])]));
const cells = (r, digits) => keys.map((k) => r[k]?.toFixed(digits ?? (k === "imagesPerSecond" ? 2 : 0)) ?? "-");

const results = [];
if (!options.json) printRow(["case", ...Object.values(COLUMNS), "PNG kB", "JPEG kB"]);
for (const c of loadCases(options.cases ?? new URL("cases/bench.json", import.meta.url), options.only)) {
  try {
    const [a, b] = await measure(c);
    results.push({ name: c.name, a, b, speedup: b && speedup(a, b) });
    if (options.json) continue;
    for (const [label, r] of b
      ? [
          [" A", a],
          [" B", b],
        ]
      : [["", a]])
      printRow([c.name + label, ...cells(r), Math.round(r.pngBytes / 1000), Math.round(r.jpegBytes / 1000)]);
    if (b) printRow(["  B's speed / A's", ...cells(speedup(a, b), 2)]);
  } catch (e) {
    results.push({ name: c.name, error: e.message });
    console.error(`${c.name}: ${e.message}`);
    process.exitCode = 1;
  }
}
if (options.json) console.log(JSON.stringify({ servers, noisySamples: noisy, results }, null, 2));
if (noisy) console.error(`warning: ${noisy} samples began on a busy machine`);
