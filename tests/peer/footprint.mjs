// Reads each program's memory while four sessions of one scene look four ways.
import { call } from "./client.mjs";
import { benchCases } from "./frames.mjs";
import { printTable } from "./markdown.mjs";
import { memory, startFarglobe, startPeer } from "./servers.mjs";

/**
 * @param {import("./frames.mjs").BenchOptions} options
 * @returns {Promise<Record<string, number[]>>} For each scene, the MiB of the peer and of farglobe.
 */
export async function measureMemory(options) {
  const held = {};
  for (const { family, request } of benchCases(options, "msaa4")) {
    held[family] = [];
    for (const start of [() => startPeer(options, 1), () => startFarglobe(options)]) {
      const server = await start();
      for (const turn of [0, 90, 180, 270]) {
        const path = `/v1/sessions/${(await call(server.url, "POST", "/v1/sessions", request)).id}`;
        const { camera } = request.scene;
        await call(server.url, "PATCH", `${path}/scene`, { camera: { heading: ((camera.heading ?? 0) + turn) % 360 } });
        await call(server.url, "GET", `${path}/frame?format=jpeg`);
      }
      held[family].push(memory(server.pid));
      await server.stop();
    }
  }
  const pairs = Object.values(held);
  printTable(
    "Memory with four sessions, MiB (PSS)",
    ["", ...Object.keys(held)],
    [
      ["The peer", ...pairs.map(([peer]) => peer.toFixed())],
      ["farglobe", ...pairs.map(([, own]) => own.toFixed())],
      ["Ratio", ...pairs.map(([peer, own]) => (own / peer).toFixed(2))],
    ],
  );
  return held;
}
