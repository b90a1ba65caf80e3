// Times stills whose files all come from a server that takes 50 ms over each, and none of which have been seen before.
// It speaks HTTP/1.1, over which Chromium makes six requests at a time.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { call, loadCases, printRow, quantile } from "./client.mjs";
import { beside, startFarglobe, startPeer } from "./servers.mjs";

const DELAY_MS = 50;
const RUNS = 5;
const CASES = "^(earth|mountains|photogrammetry|city|point-cloud)/none$";
const TYPES = { ".json": "application/json", ".xml": "text/xml", ".jpg": "image/jpeg", ".png": "image/png" };

/**
 * Serves `assets` under every first folder, so that a new one gives new URLs for the same files.
 * @param {string} assets
 */
async function startSlowSource(assets) {
  const source = { url: "", requests: 0, stop: () => server.close().closeAllConnections() };
  const server = createServer(async (request, response) => {
    source.requests++;
    const inside = decodeURIComponent(new URL(request.url, source.url).pathname).replace(/^\/[^/]*/, "");
    const file = path.join(assets, path.normalize(`/${inside}`));
    const [bytes] = await Promise.all([readFile(file).catch(() => undefined), sleep(DELAY_MS)]);
    response.writeHead(bytes ? 200 : 404, {
      "access-control-allow-origin": "*",
      "cache-control": "max-age=3600",
      "content-type": TYPES[path.extname(file)] ?? "application/octet-stream",
      ...(bytes?.[0] === 0x1f && bytes[1] === 0x8b && { "content-encoding": "gzip" }),
    });
    response.end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  source.url = `http://127.0.0.1:${server.address().port}`;
  return source;
}

/**
 * @param {object} request
 * @param {string} base
 */
const from = (request, base) => JSON.stringify(request, (name, value) => (name === "url" ? base + value : value));

/** @param {import("./servers.mjs").Paths} paths */
export async function timeSlowSources(paths) {
  const source = await startSlowSource(paths.assets);
  const servers = [await startPeer(paths, 1), await startFarglobe(paths)];
  printRow([`cold, ${DELAY_MS} ms a file; ms`, "peer", "farglobe", "ratio", "peer files", "own files"], 26, 10);
  for (const { family, request } of loadCases(beside("cases/bench.json"), CASES)) {
    const [samples, files] = [[[], []], []];
    // The first run compiles the shaders, and is not counted.
    for (let run = 0; run <= RUNS; run++) {
      for (const [i, server] of servers.entries()) {
        await sleep(500);
        const [begun, before] = [performance.now(), source.requests];
        await call(server.url, "POST", "/v1/render", from(request, `${source.url}/${family}-${run}/`));
        if (run > 0) samples[i].push(performance.now() - begun);
        files[i] = source.requests - before;
      }
    }
    const medians = samples.map((times) => quantile(times, 0.5));
    printRow([family, ...medians.map(Math.round), (medians[0] / medians[1]).toFixed(1), ...files], 26, 10);
  }
  await Promise.all(servers.map((server) => server.stop()));
  source.stop();
}
