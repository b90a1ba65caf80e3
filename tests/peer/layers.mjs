// Times a session's frames over one imagery layer and over eight, once they are loaded.
import { call, loadCases, printRow, quantile } from "./client.mjs";
import { beside, startFarglobe } from "./servers.mjs";

const FRAMES = 40;

/** @param {import("./servers.mjs").Paths} paths */
export async function timeLayers(paths) {
  const { url, stop } = await startFarglobe(paths);
  const [{ request }] = loadCases(beside("cases/bench.json"), "^mountains/none$");
  const [layer] = request.scene.globe.imagery;
  const sessions = [];
  for (const length of [1, 8]) {
    request.scene.globe.imagery = Array.from({ length }, (_, i) => ({ ...layer, alpha: i ? 0.5 : 1, hue: i / 10 }));
    sessions.push({ length, path: `/v1/sessions/${(await call(url, "POST", "/v1/sessions", request)).id}`, times: [] });
  }
  for (let i = 0; i < 2 * FRAMES; i++) {
    for (const { path, times } of sessions) {
      const begun = performance.now();
      await call(url, "PATCH", `${path}/scene`, { camera: { heading: 2 * (i % FRAMES) } });
      await call(url, "GET", `${path}/frame?format=jpeg`);
      times.push(performance.now() - begun);
    }
  }
  printRow(["imagery layers", "frame, ms"], 26, 10);
  for (const { length, times } of sessions)
    printRow([`${length}`, quantile(times.slice(FRAMES), 0.5).toFixed(1)], 26, 10);
  await stop();
}
