// Times the first picture of ever larger GeoJSON files, and reads the memory that each takes.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { call, printRow } from "./client.mjs";
import { startFarglobe } from "./servers.mjs";

const MEGABYTES = [10, 100];
const CORNERS = 40;
const FEATURE_BYTES = 1000;

/**
 * Plots that fill one square degree.
 * @param {number} count
 */
function plots(count) {
  const side = Math.ceil(Math.sqrt(count));
  const features = Array.from({ length: count }, (_, id) => {
    const ring = Array.from({ length: CORNERS + 1 }, (_, i) => {
      const [angle, radius] = [(2 * Math.PI * i) / CORNERS, 0.35 + 0.1 * Math.sin(id + (i % CORNERS))];
      const [x, y] = [(id % side) + radius * Math.cos(angle), Math.floor(id / side) + radius * Math.sin(angle)];
      return [8 + x / side, 47 + y / side].map((degrees) => Number(degrees.toFixed(7)));
    });
    const properties = { name: `Plot ${id}`, value: id % 97 };
    return { type: "Feature", properties, geometry: { type: "Polygon", coordinates: [ring] } };
  });
  return JSON.stringify({ type: "FeatureCollection", features });
}

/** @param {import("./servers.mjs").Paths} paths */
export async function timeVectorSizes({ farglobe }) {
  const assets = mkdtempSync(path.join(tmpdir(), "plots-"));
  printRow(["GeoJSON", "first ms", "next ms", "more MiB"]);
  for (const megabytes of MEGABYTES) {
    const text = plots((megabytes * 1e6) / FEATURE_BYTES);
    writeFileSync(path.join(assets, "plots.geojson"), text);
    const { url, pid, stop } = await startFarglobe({ farglobe, assets });
    const peak = () => Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/^VmHWM:\s+(\d+)/m)[1]) / 1024;
    const time = async (/** @type {object} */ objects) => {
      const [start, camera] = [performance.now(), { position: [8.5, 47.5, 2e5] }];
      await call(url, "POST", "/v1/render", {
        width: 1280,
        height: 720,
        scene: { antialias: "none", camera, objects },
      });
      return (performance.now() - start).toFixed();
    };
    await time({});
    const [before, objects] = [peak(), { plots: { type: "geojson", url: "plots.geojson" } }];
    const times = [await time(objects), await time(objects)];
    printRow([`${(text.length / 1e6).toFixed()} MB`, ...times, (peak() - before).toFixed()]);
    await stop();
  }
  rmSync(assets, { recursive: true });
}
