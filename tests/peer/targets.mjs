// Measures frames, start-up and memory in one run, and holds them against the project's speed targets.
import { writeFileSync } from "node:fs";
import { measureMemory } from "./footprint.mjs";
import { benchCases, printMemoryAfterwards, speedUp, timeCase } from "./frames.mjs";
import { boldRatio, figure, printTable } from "./markdown.mjs";
import { barPlot } from "./plot.mjs";
import { withBoth } from "./servers.mjs";
import { timeStartUp } from "./start-up.mjs";

/** @typedef {import("./frames.mjs").Figures} Figures */
/** @typedef {import("./frames.mjs").BenchOptions} BenchOptions */
/**
 * Each pair is the peer's and then farglobe's.
 * @typedef {object} Scene
 * @property {string} name
 * @property {boolean} isTargeted
 * @property {Figures[]} none
 * @property {Figures[]} msaa4
 * @property {number[]} [startMs]
 * @property {number[]} [heldMib]
 */
/**
 * @typedef {object} Target
 * @property {string} name
 * @property {string} label For the plot.
 * @property {(scene: Scene) => number} gain How many times better than the peer farglobe is.
 * @property {number} mean The least geometric mean of the gains.
 * @property {number} [floor] The least gain in any scene.
 * @property {(gain: number) => string} [shown]
 */

/** @type {{head: string, antialias: "none" | "msaa4", key: keyof Figures}[]} */
const COLUMNS = [
  { head: "Frame, ms", antialias: "none", key: "frameMs" },
  { head: "With `msaa4`, ms", antialias: "msaa4", key: "frameMs" },
  { head: "Cold still, ms", antialias: "none", key: "coldMs" },
  { head: "Further stills, ms", antialias: "none", key: "stillMs" },
  { head: "Four clients, frames a second", antialias: "none", key: "imagesPerSecond" },
];
const [frame, msaa4, cold, warm, crowd] = COLUMNS.map(
  ({ antialias, key }) =>
    (/** @type {Scene} */ scene) =>
      speedUp(...scene[antialias])[key],
);

/** @type {Target[]} */
const TARGETS = [
  { name: "Session frames, no antialiasing", label: "Frames", gain: frame, mean: 10, floor: 5 },
  { name: "Session frames with `msaa4`", label: "With msaa4", gain: msaa4, mean: 5 },
  { name: "Warm PNG stills", label: "Warm stills", gain: warm, mean: 5 },
  { name: "Cold stills", label: "Cold stills", gain: cold, mean: 5 },
  { name: "Four clients at once", label: "Four clients", gain: crowd, mean: 5 },
  { name: "Process start to first picture", label: "Start", gain: ({ startMs: [a, b] }) => a / b, mean: 10 },
  {
    name: "Memory with four sessions",
    label: "Less memory",
    gain: ({ heldMib: [a, b] }) => a / b,
    mean: 4,
    shown: (gain) => `${(100 / gain).toFixed()}%`,
  },
];

/** @param {number[]} values */
const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/**
 * @param {BenchOptions} options
 * @returns {Promise<Scene[]>}
 */
function timeOverHttp(options) {
  const [plain, antialiased] = ["none", "msaa4"].map((antialias) => benchCases(options, antialias));
  return withBoth(options, 1, async (servers) => {
    const urls = servers.map(({ url }) => url);
    const scenes = [];
    for (const [i, { family, isTargeted = true }] of plain.entries()) {
      const none = await timeCase(urls, plain[i]);
      scenes.push({ name: family, isTargeted, none, msaa4: await timeCase(urls, antialiased[i]) });
    }
    const cells = (/** @type {Scene} */ scene) =>
      COLUMNS.map(({ antialias, key }) => {
        const [a, b] = scene[antialias];
        return `${figure(b[key])} / ${figure(a[key])} (${boldRatio(speedUp(a, b)[key])})`;
      });
    const rows = scenes.map((scene) => [scene.name, ...cells(scene)]);
    printTable("Over HTTP", ["Scene", ...COLUMNS.map(({ head }) => head)], rows);
    printMemoryAfterwards(servers);
    return scenes;
  });
}

/**
 * @param {Target} target
 * @param {Scene[]} scenes
 */
function verdict({ name, gain, mean, floor = 0, shown }, scenes) {
  const measured = geometricMean(scenes.map(gain));
  const worst = scenes.reduce((a, b) => (gain(b) < gain(a) ? b : a));
  const show = shown ?? ((/** @type {number} */ times) => `${times.toFixed(1)}x`);
  return [
    name,
    `${shown?.(mean) ?? `${mean}x`}${floor ? `, none under ${floor}x` : ""}`,
    `**${show(measured)}**`,
    `${worst.name}, ${show(gain(worst))}`,
    measured >= mean && gain(worst) >= floor ? "Yes" : "No",
  ];
}

/** @param {BenchOptions & {plot?: string}} options */
export async function timeTargets(options) {
  const all = await timeOverHttp(options);
  const [startMs, heldMib] = [await timeStartUp(options), await measureMemory(options)];
  const scenes = all
    .filter(({ isTargeted }) => isTargeted)
    .map((scene) => ({ ...scene, startMs: startMs[scene.name], heldMib: heldMib[scene.name] }));
  if (!scenes.length) throw new Error("none of the chosen scenes counts towards the targets");

  const names = scenes.map(({ name }) => name);
  const rows = TARGETS.map((target) => verdict(target, scenes));
  printTable("Targets", ["Measure", "Target", "Measured", "Worst scene", "Met"], rows);
  console.log(`\nMeasured is the geometric mean over: ${names.join(", ")}.`);
  if (!options.plot) return;
  const groups = TARGETS.map(({ label, gain, mean }) => {
    const values = scenes.map(gain);
    return { label, values, target: mean, note: `mean ${geometricMean(values).toFixed(1)}x` };
  });
  writeFileSync(options.plot, barPlot("farglobe beside CesiumJS: times better, by scene", names, groups));
}
