// Reads each program's memory while four sessions of one scene look four ways.
import { call, loadCases, printRow } from "./client.mjs";
import { beside, memory, startFarglobe, startPeer } from "./servers.mjs";

/** @param {import("./servers.mjs").Paths} paths */
export async function measureMemory(paths) {
  printRow(["four sessions, MiB (PSS)", "peer", "farglobe", "ratio"], 26, 10);
  for (const { family, request } of loadCases(beside("cases/bench.json"), "/msaa4$")) {
    const held = [];
    for (const start of [() => startPeer(paths, 1), () => startFarglobe(paths)]) {
      const server = await start();
      for (const turn of [0, 90, 180, 270]) {
        const path = `/v1/sessions/${(await call(server.url, "POST", "/v1/sessions", request)).id}`;
        const { camera } = request.scene;
        await call(server.url, "PATCH", `${path}/scene`, { camera: { heading: ((camera.heading ?? 0) + turn) % 360 } });
        await call(server.url, "GET", `${path}/frame?format=jpeg`);
      }
      held.push(memory(server.pid));
      await server.stop();
    }
    printRow([family, ...held.map(Math.round), (held[1] / held[0]).toFixed(2)], 26, 10);
  }
}
