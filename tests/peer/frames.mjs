// Times one case's stills and session frames on some servers in turns, through the contract alone.
import { call, loadCases, quantile } from "./client.mjs";
import { beside, memory } from "./servers.mjs";
import { milliseconds, quiet } from "./timing.mjs";

/** @typedef {import("./servers.mjs").Paths & {cases?: string, only?: string}} BenchOptions */
/** @typedef {{name: string, family: string, request: any, orbit?: string, isTargeted?: boolean}} Case */
/**
 * @typedef {object} Figures
 * @property {number | null} coldMs Null if the case's scene has been drawn before.
 * @property {number} stillMs
 * @property {number} frameMs
 * @property {number} frameP95Ms
 * @property {number} imagesPerSecond
 * @property {number} pngBytes
 * @property {number} jpegBytes
 */

const CLIENTS = 4;
const JPEG = "format=jpeg&quality=85";

/**
 * One case for each scene whose name matches `only`.
 * @param {BenchOptions} options
 * @param {string} antialias
 * @returns {Case[]}
 */
export function benchCases({ cases = beside("cases/bench.json"), only = "" }, antialias) {
  const chosen = loadCases(cases, `/${antialias}$`).filter(({ family }) => new RegExp(only).test(family));
  if (!chosen.length) throw new Error(`no scene in ${cases} matches "${only}"`);
  return chosen;
}

/**
 * Times `action(server, i)` `count` times on each server, swapping who goes first. Returns ms per server.
 * @param {string[]} servers
 * @param {number} count
 * @param {(server: number, i: number) => Promise<unknown>} action
 */
async function inTurns(servers, count, action) {
  const samples = servers.map(() => []);
  for (let i = 0; i < count; i++) {
    for (const s of i % 2 ? [...servers.keys()].reverse() : servers.keys()) {
      await quiet();
      samples[s].push(await milliseconds(() => action(s, i)));
    }
  }
  return samples;
}

/**
 * The camera `degrees` along the case's orbit: round the Earth's axis, or else by heading.
 * @param {Case} c
 * @param {number} degrees
 */
function cameraAt({ orbit, request }, degrees) {
  const { camera } = request.scene;
  if (orbit !== "longitude") return { ...camera, heading: ((camera.heading ?? 0) + degrees) % 360 };
  const [lon, ...rest] = camera.position;
  return { ...camera, position: [((lon + degrees + 180) % 360) - 180, ...rest] };
}

const loaded = new Set();

/**
 * @param {string[]} servers
 * @param {Case} c
 * @param {boolean} isQuick
 * @returns {Promise<Figures[]>} For each server.
 */
export async function timeCase(servers, c, isQuick = false) {
  const [stills, frames, rounds] = isQuick ? [3, 8, 1] : [5, 20, 2];
  const { request } = c;
  const bodyAt = (degrees) => JSON.stringify({ ...request, scene: { ...request.scene, camera: cameraAt(c, degrees) } });
  const bodies = Array.from({ length: stills + 1 }, (_, i) => bodyAt(i * 47));
  const [pngBytes, jpegBytes] = [[], []];
  const render = async (s, body) => (pngBytes[s] = (await call(servers[s], "POST", "/v1/render", body)).length);

  const first = await inTurns(servers, 1, (s) => render(s, bodies[0]));
  const cold = !loaded.has(c.family);
  loaded.add(c.family);
  const still = await inTurns(servers, stills, (s, i) => render(s, bodies[i + 1]));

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
    const orbit = await inTurns(servers, frames, (s, i) => frame(s, 0, (i + 1) * 2));
    for (let client = 1; client < CLIENTS; client++) await join(client);
    const crowd = await inTurns(servers, 2, (s, turn) =>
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

/**
 * How many times as fast B is as A, by each timed figure.
 * @param {Figures} a
 * @param {Figures} b
 */
export const speedUp = (a, b) => ({
  ...Object.fromEntries(["coldMs", "stillMs", "frameMs", "frameP95Ms"].map((key) => [key, a[key] && a[key] / b[key]])),
  imagesPerSecond: b.imagesPerSecond / a.imagesPerSecond,
});

/** @param {import("./servers.mjs").Server[]} servers The peer and farglobe. */
export function printMemoryAfterwards(servers) {
  const [a, b] = servers.map(({ pid }) => memory(pid).toFixed());
  console.log(`\nStraight afterwards, farglobe held ${b} MiB (PSS) and the peer ${a}.`);
}
