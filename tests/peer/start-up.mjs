// Times each program from its start to its first picture.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { call, quantile } from "./client.mjs";
import { benchCases } from "./frames.mjs";
import { boldRatio, printTable } from "./markdown.mjs";
import { startFarglobe, startPeer } from "./servers.mjs";

const RUNS = 3;

/**
 * @param {import("./frames.mjs").BenchOptions} options
 * @returns {Promise<Record<string, number[]>>} For each scene, the milliseconds of the peer, `serve` and `render`.
 */
export async function timeStartUp(options) {
  const cases = benchCases(options, "none");
  const folder = mkdtempSync(path.join(tmpdir(), "farglobe-"));
  const [input, output] = ["request.json", "out.png"].map((name) => path.join(folder, name));
  const medians = {};
  for (const { family, request } of cases) {
    writeFileSync(input, JSON.stringify(request));
    const served = (start) => async () => {
      const server = await start();
      await call(server.url, "POST", "/v1/render", request);
      return server;
    };
    const rendered = () => {
      execFileSync(options.farglobe, ["render", input, "-o", output, "--assets", options.assets], { stdio: "pipe" });
    };
    const ways = [served(() => startPeer(options, 1)), served(() => startFarglobe(options)), rendered];
    const samples = ways.map(() => []);
    for (let run = 0; run < RUNS; run++) {
      for (const [i, way] of ways.entries()) {
        const begun = performance.now();
        const server = await way();
        samples[i].push(performance.now() - begun);
        await server?.stop();
      }
    }
    medians[family] = samples.map((times) => quantile(times, 0.5));
  }
  rmSync(folder, { recursive: true });
  const rows = Object.entries(medians).map(([scene, [peer, serve, render]]) => [
    scene,
    peer.toFixed(),
    `${serve.toFixed()} (${boldRatio(peer / serve)})`,
    render.toFixed(),
  ]);
  printTable("From start to first picture, ms", ["Scene", "The peer", "`farglobe serve`", "`farglobe render`"], rows);
  return medians;
}
