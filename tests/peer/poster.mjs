// Times a poster of Everest, reads its peak memory, and compares it with a small still. It needs Linux and gdal-bin.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";

const text = (usual) => ({ type: "string", default: usual });
const options = { farglobe: text("target/release/farglobe"), assets: text("../shared/data") };
const { values } = parseArgs({ options: { ...options, width: text("20000"), format: text("png") } });
const STILL = { width: 1000, height: 500 };
const scene = {
  camera: { position: [86.82, 27.885, 8000], heading: 40, pitch: -12 },
  globe: {
    terrain: { type: "quantizedMesh", url: "terrain/everest/layer.json" },
    imagery: [{ type: "builtin" }, { type: "xyz", url: "imagery/everest-xyz/{z}/{x}/{y}.jpg", maximumLevel: 13 }],
  },
};
const folder = mkdtempSync(path.join(tmpdir(), "farglobe-"));

async function render(request, name) {
  const [input, output] = ["request.json", name].map((file) => path.join(folder, file));
  writeFileSync(input, JSON.stringify({ scene, ...request }));
  const begun = performance.now();
  const flags = ["--assets", values.assets, "--log", "warn"];
  const child = spawn(values.farglobe, ["render", input, "-o", output, ...flags], { stdio: "inherit" });
  let peakKib = 0;
  // The kernel keeps the high-water mark, so only the last moments can be missed.
  const watch = setInterval(() => {
    peakKib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1] ?? peakKib);
  }, 20);
  const [code] = await once(child, "exit");
  clearInterval(watch);
  if (code !== 0) throw new Error(`${name} failed`);
  return { output, seconds: (performance.now() - begun) / 1000, peakMib: peakKib / 1024 };
}

/** Its bytes at the still's size. */
function shrunk(file) {
  const [raw, size] = [path.join(folder, "raw.bin"), [STILL.width, STILL.height].map(String)];
  const format = ["-of", "ENVI", "-co", "INTERLEAVE=BIP"];
  execFileSync("gdal_translate", ["-q", ...format, "-r", "average", "-outsize", ...size, file, raw]);
  return readFileSync(raw);
}

try {
  const still = shrunk((await render(STILL, "still.png")).output);
  for (const pixelRatio of [8, 1]) {
    const width = Number(values.width) / pixelRatio;
    const poster = await render({ poster: true, width, height: width / 2, pixelRatio }, `poster.${values.format}`);
    const error = shrunk(poster.output).reduce((sum, byte, i) => sum + Math.abs(byte - still[i]), 0) / still.length;
    const figures = [
      `${poster.seconds.toFixed(1)} s`,
      `peak ${poster.peakMib.toFixed(0)} MiB`,
      `file ${(statSync(poster.output).size / 2 ** 20).toFixed(0)} MiB`,
      `mean difference from the still ${error.toFixed(2)} of 255`,
    ];
    console.log(`${values.width} x ${values.width / 2} at pixelRatio ${pixelRatio}: ${figures.join(", ")}`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
