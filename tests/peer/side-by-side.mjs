#!/usr/bin/env node
// Starts the peer and farglobe afresh, then compares their pictures or times them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { writeConformanceCases } from "./conformance.mjs";
import { timeFeatures } from "./features.mjs";
import { measureMemory } from "./footprint.mjs";
import { timeLayers } from "./layers.mjs";
import { timeLiveViews, timeMoves } from "./live.mjs";
import { timeScale } from "./scale.mjs";
import { timeSeries } from "./series.mjs";
import { beside, memory, withBoth } from "./servers.mjs";
import { timeSlowSources } from "./slow-sources.mjs";
import { timeStartUp } from "./start-up.mjs";
import { timeVectorSizes } from "./vector-sizes.mjs";

const text = { type: "string" };
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { farglobe: text, assets: text, cases: text, only: text, keep: text },
});
const chosen = ["cases", "only"].flatMap((name) => (options[name] ? [`--${name}`, options[name]] : []));

/**
 * @param {string} script
 * @param {import("./servers.mjs").Server[]} servers
 * @param {string[]} flags
 */
async function run(script, servers, flags = []) {
  const urls = servers.map(({ url }) => url);
  const [code] = await once(
    spawn(process.execPath, [beside(script), ...urls, ...chosen, ...flags], { stdio: "inherit" }),
    "exit",
  );
  if (code !== 0) process.exitCode = 1;
}

const BENCHMARKS = {
  frames: () =>
    withBoth(options, 1, async (servers) => {
      await run("bench.mjs", servers);
      const [a, b] = servers.map(({ pid }) => memory(pid));
      console.log(`memory afterwards (PSS): A ${a.toFixed()} MiB, B ${b.toFixed()} MiB, B/A ${(b / a).toFixed(2)}`);
    }),
  start: () => timeStartUp(options),
  memory: () => measureMemory(options),
  features: () => timeFeatures(options),
  sources: () => timeSlowSources(options),
  layers: () => timeLayers(options),
  live: () => timeLiveViews(options),
  scale: () => timeScale(options),
  moves: () => timeMoves(options),
  series: () => timeSeries(options),
  vectors: () => timeVectorSizes(options),
};

const [command, ...parts] = positionals;
if (command === "compare" && !parts.length) {
  await withBoth(options, 16, (servers) => run("compare.mjs", servers, ["--out", beside("out")]));
} else if (command === "conform" && !parts.length) {
  await withBoth(options, 16, async (servers) => {
    await run("compare.mjs", servers, ["--out", beside("out"), "--cases", writeConformanceCases(options.assets)]);
    await run("compare.mjs", servers, ["--out", beside("out/shapes"), "--cases", beside("cases/shapes.json")]);
    await run("compare.mjs", servers, ["--out", beside("out/frame"), "--cases", beside("cases/frame.json")]);
    await run("compare.mjs", servers, ["--out", beside("out/draped"), "--cases", beside("cases/draped.json")]);
    await run("compare.mjs", servers, ["--out", beside("out/globe"), "--cases", beside("cases/globe.json")]);
    await run("conformance.mjs", servers, ["--assets", options.assets]);
  });
  const mercator = ["--out", beside("out/mercator"), "--cases", beside("cases/mercator.json")];
  await withBoth(options, 16, (servers) => run("compare.mjs", servers, mercator), {
    peer: ["--projection", "webMercator"],
  });
  for (const body of ["moon", "mars"]) {
    const cases = ["--out", beside(`out/${body}`), "--cases", beside(`cases/${body}.json`)];
    await withBoth(options, 16, (servers) => run("compare.mjs", servers, cases), { peer: ["--body", body] });
  }
  const voxels = ["--out", beside("out/voxels"), "--cases", beside("cases/voxels.json")];
  await withBoth(options, 16, (servers) => run("compare.mjs", servers, voxels), { peer: ["--gl", "swiftshader"] });
} else if (command === "bench" && parts.every((part) => part in BENCHMARKS)) {
  for (const part of parts.length ? parts : Object.keys(BENCHMARKS)) await BENCHMARKS[part]();
} else {
  const usage = `compare | conform | bench [${Object.keys(BENCHMARKS).join("] [")}]`;
  console.error(`usage: side-by-side.mjs --farglobe BINARY --assets DIR [--cases FILE] [--only REGEX] ${usage}`);
  process.exitCode = 2;
}
