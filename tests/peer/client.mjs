// What the measuring tools share: the contract's calls, and the case files.
import { readFileSync } from "node:fs";

export async function call(server, method, path, body) {
  const response = await fetch(new URL(path, server), {
    method,
    headers: { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  if (!response.ok) throw new Error(`${method} ${response.url}: ${response.status} ${bytes.toString().slice(0, 300)}`);
  return response.headers.get("content-type")?.includes("json") && bytes.length ? JSON.parse(bytes) : bytes;
}

/**
 * @param {number} seed
 * @returns {(low: number, high: number) => number}
 */
export const seededRandom = (seed) => (low, high) => {
  seed = (seed * 48271) % 2147483647; // MINSTD
  return low + (seed / 2147483647) * (high - low);
};

/** `count` shapes over `rectangle`, always the same for one `seed`: 6 in 10 boxes, then prisms, lines and points. */
function generate({ seed, count, rectangle: [west, south, east, north], size }) {
  const random = seededRandom(seed);
  const round = (x, digits = 0) => Number(x.toFixed(digits));
  const objects = {};
  for (let i = 0; i < count; i++) {
    const [lon, lat, height] = [random(west, east), random(south, north), round(random(1, 4) * size)];
    const at = (x, y, h) => [
      round(lon + (x * size) / 111320 / Math.cos((lat * Math.PI) / 180), 6),
      round(lat + (y * size) / 111320, 6),
      h,
    ];
    const color = `#${[0, 0, 0].map(() => round(random(64, 255)).toString(16)).join("")}`;
    const shape =
      i % 10 < 6
        ? {
            type: "box",
            position: at(0, 0, height / 2),
            dimensions: [round(random(0.5, 1.5) * size), round(random(0.5, 1.5) * size), height],
          }
        : i % 10 < 8
          ? {
              type: "polygon",
              positions: [at(-0.7, -0.5, 0), at(0.7, -0.6, 0), at(0.9, 0.4, 0), at(0, 0.9, 0), at(-0.8, 0.3, 0)],
              height: 0,
              extrudedHeight: height,
            }
          : i % 10 < 9
            ? { type: "polyline", positions: [-3, -1, 1, 3].map((x) => at(x, random(-2, 2), height + size)), width: 2 }
            : { type: "point", position: at(0, 0, height + size), pixelSize: 6 };
    objects[`o${i}`] = { ...shape, color };
  }
  return objects;
}

// Each server's built-in base map is its own affair, so a case that names no imagery gets this one.
export const BASE_MAP = [{ type: "tms", url: "imagery/natural-earth-ii/tilemapresource.xml" }];

/** The cases of a file whose names match `only`, each as `{name, request, …}`, one for each `antialias` listed. */
export function loadCases(file, only = "") {
  const { width, height, antialias = [undefined], cases } = JSON.parse(readFileSync(file, "utf8"));
  const all = cases.flatMap(({ name, scene, generate: recipe, ...rest }) => {
    scene.globe = { imagery: BASE_MAP, ...scene.globe };
    if (recipe) scene.objects = { ...scene.objects, ...generate(recipe) };
    return antialias.map((variant) => ({
      ...rest,
      name: variant ? `${name}/${variant}` : name,
      family: name,
      request: { scene: variant ? { ...scene, antialias: variant } : scene, width, height },
    }));
  });
  const chosen = all.filter(({ name }) => new RegExp(only).test(name));
  if (!chosen.length) throw new Error(`no case in ${file} matches "${only}"`);
  return chosen;
}

export const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(q * values.length) - 1)];

export function printRow(cells, nameWidth = 26, width = 9) {
  console.log(cells.map((cell, i) => (i ? String(cell).padStart(width) : cell.padEnd(nameWidth))).join(" "));
}
