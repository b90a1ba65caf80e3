// Times each program from its start to its first picture.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { call, loadCases, printRow, quantile } from "./client.mjs";
import { beside, startFarglobe, startPeer } from "./servers.mjs";

const RUNS = 3;

/** @param {import("./servers.mjs").Paths} paths */
export async function timeStartUp(paths) {
  const folder = mkdtempSync(path.join(tmpdir(), "farglobe-"));
  const [input, output] = ["request.json", "out.png"].map((name) => path.join(folder, name));
  printRow(["start to first picture, ms", "peer", "serve", "render", "peer/serve"], 26, 10);
  for (const { family, request } of loadCases(beside("cases/bench.json"), "/none$")) {
    writeFileSync(input, JSON.stringify(request));
    const served = (start) => async () => {
      const server = await start();
      await call(server.url, "POST", "/v1/render", request);
      return server;
    };
    const rendered = () => {
      execFileSync(paths.farglobe, ["render", input, "-o", output, "--assets", paths.assets], { stdio: "pipe" });
    };
    const ways = [served(() => startPeer(paths, 1)), served(() => startFarglobe(paths)), rendered];
    const samples = ways.map(() => []);
    for (let run = 0; run < RUNS; run++) {
      for (const [i, way] of ways.entries()) {
        const begun = performance.now();
        const server = await way();
        samples[i].push(performance.now() - begun);
        await server?.stop();
      }
    }
    const medians = samples.map((times) => quantile(times, 0.5));
    printRow([family, ...medians.map(Math.round), (medians[0] / medians[1]).toFixed(1)], 26, 10);
  }
  rmSync(folder, { recursive: true });
}
