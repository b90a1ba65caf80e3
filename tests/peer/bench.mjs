#!/usr/bin/env node
// Times one server, or two in turns, through the contract alone. Start both afresh: "cold" is a case's first request.
import { parseArgs } from "node:util";
import { loadCases, printRow } from "./client.mjs";
import { speedUp, timeCase } from "./frames.mjs";
import { noisySamples } from "./timing.mjs";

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

const COLUMNS = {
  coldMs: "cold ms",
  stillMs: "still ms",
  frameMs: "frame ms",
  frameP95Ms: "p95 ms",
  imagesPerSecond: "4x img/s",
};
const keys = Object.keys(COLUMNS);
const cells = (r, digits) => keys.map((k) => r[k]?.toFixed(digits ?? (k === "imagesPerSecond" ? 2 : 0)) ?? "-");

const results = [];
if (!options.json) printRow(["case", ...Object.values(COLUMNS), "PNG kB", "JPEG kB"]);
for (const c of loadCases(options.cases ?? new URL("cases/bench.json", import.meta.url), options.only)) {
  try {
    const [a, b] = await timeCase(servers, c, options.quick);
    results.push({ name: c.name, a, b, speedup: b && speedUp(a, b) });
    if (options.json) continue;
    for (const [label, r] of b
      ? [
          [" A", a],
          [" B", b],
        ]
      : [["", a]])
      printRow([c.name + label, ...cells(r), Math.round(r.pngBytes / 1000), Math.round(r.jpegBytes / 1000)]);
    if (b) printRow(["  B's speed / A's", ...cells(speedUp(a, b), 2)]);
  } catch (e) {
    results.push({ name: c.name, error: e.message });
    console.error(`${c.name}: ${e.message}`);
    process.exitCode = 1;
  }
}
if (options.json) console.log(JSON.stringify({ servers, noisySamples: noisySamples(), results }, null, 2));
