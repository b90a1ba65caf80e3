#!/usr/bin/env node
// Scores server B's pictures and picks against those of A, the reference. Exits 1 if a case fails.
import { mkdirSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import sharp from "sharp";
import { loadCases, printRow } from "./client.mjs";
import { writeContactSheets } from "./contact-sheets.mjs";
import { COLUMNS, difference, failures, observe, score } from "./score.mjs";

const { values: options, positionals: servers } = parseArgs({
  allowPositionals: true,
  options: { cases: { type: "string" }, only: { type: "string" }, out: { type: "string", default: "out" } },
});
if (servers.length !== 2) {
  console.error("usage: compare.mjs URL_A URL_B [--cases FILE] [--only REGEX] [--out DIR]");
  process.exit(2);
}
mkdirSync(options.out, { recursive: true });

const cases = loadCases(options.cases ?? new URL("cases/look.json", import.meta.url), options.only);
const pairs = [];
let passed = 0;
printRow(["case", ...COLUMNS]);
for (const { name, request, thresholds } of cases) {
  try {
    const a = await observe(servers[0], request, { reference: true });
    const b = await observe(servers[1], request);
    const scores = await score(a, b);
    const failed = failures(scores, thresholds);
    printRow([name, ...COLUMNS.map((k) => scores[k].toFixed(3)), failed.length ? ` FAIL ${failed.join(", ")}` : "ok"]);
    if (!failed.length) passed++;
    pairs.push([a.image, b.image]);
    const panels = [a.image, b.image, await difference(a.image, b.image)];
    await sharp(panels, { join: { across: 3, shim: 4, background: "white" } }).toFile(
      path.join(options.out, `${name.replaceAll("/", "-")}.png`),
    );
  } catch (e) {
    printRow([name, `FAIL ${e.message}`]);
  }
}
await writeContactSheets(pairs, options.out);
console.log(`${passed} of ${cases.length} passed; A, B and their difference are side by side in ${options.out}`);
process.exitCode = passed === cases.length ? 0 : 1;
