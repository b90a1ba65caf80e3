#!/usr/bin/env node
// Starts the peer and farglobe afresh, then compares their pictures or times them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { writeConformanceCases } from "./conformance.mjs";
import { timeFeatures } from "./features.mjs";
import { measureMemory } from "./footprint.mjs";
import { printMemoryAfterwards } from "./frames.mjs";
import { timeLayers } from "./layers.mjs";
import { timeLiveViews, timeMoves } from "./live.mjs";
import { timeScale } from "./scale.mjs";
import { timeSeries } from "./series.mjs";
import { beside, withBoth } from "./servers.mjs";
import { timeSlowSources } from "./slow-sources.mjs";
import { timeStartUp } from "./start-up.mjs";
import { timeTargets } from "./targets.mjs";
import { timeVectorSizes } from "./vector-sizes.mjs";

const text = { type: "string" };
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { farglobe: text, assets: text, cases: text, only: text, keep: text, plot: text },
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

const timeFrames = () =>
  withBoth(options, 1, async (servers) => {
    await run("bench.mjs", servers);
    printMemoryAfterwards(servers);
  });

/** Each benchmark, and the options that it takes. */
const BENCHMARKS = {
  targets: [timeTargets, "cases", "only", "plot"],
  frames: [timeFrames, "cases", "only"],
  start: [timeStartUp, "cases", "only"],
  memory: [measureMemory, "cases", "only"],
  features: [timeFeatures, "only", "keep"],
  sources: [timeSlowSources],
  layers: [timeLayers],
  live: [timeLiveViews, "cases", "only"],
  scale: [timeScale, "only"],
  moves: [timeMoves],
  series: [timeSeries, "only"],
  vectors: [timeVectorSizes],
};
const WITHIN_TARGETS = ["frames", "start", "memory"];

const [command, ...parts] = positionals;
const benchmarks = parts.length ? parts : Object.keys(BENCHMARKS).filter((name) => !WITHIN_TARGETS.includes(name));
const taken = command === "bench" ? benchmarks.flatMap((name) => BENCHMARKS[name]?.slice(1)) : ["cases", "only"];
const stray = Object.keys(options).find((name) => !["farglobe", "assets", ...taken].includes(name));
if (stray) {
  console.error(`--${stray} does not apply to "${positionals.join(" ")}"`);
  process.exitCode = 2;
} else if (command === "compare" && !parts.length) {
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
  for (const part of benchmarks) await BENCHMARKS[part][0](options);
} else {
  const usage = `compare | conform | bench [${Object.keys(BENCHMARKS).join("] [")}]`;
  const flags = "--farglobe BINARY --assets DIR [--cases FILE] [--only REGEX] [--plot FILE] [--keep DIR]";
  console.error(`usage: side-by-side.mjs ${flags} ${usage}`);
  process.exitCode = 2;
}
