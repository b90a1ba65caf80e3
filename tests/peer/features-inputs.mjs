// Generates the feature benchmark's objects and files, the same on every run.
import { seededRandom } from "./client.mjs";
import { crowd, placeOf, tileAt, tileset } from "./large-data.mjs";

/**
 * One object's spot: `at` gives the place so many metres east, north and up of it.
 * @typedef {{at: (east?: number, north?: number, up?: number) => number[], color: string, index: number}} Spot
 */

/** In metres. */
const FIELD = 1000;
export const START = Date.parse("2025-06-21T12:00:00Z");

/**
 * Scatters things over the square kilometre where `crowd` stands, or round another centre.
 * @template T
 * @param {number} count
 * @param {(spot: Spot) => T} make
 * @param {number[]} centre
 * @returns {T[]}
 */
export function scatter(count, make, [longitude, latitude] = [0, 0]) {
  const random = seededRandom(20250621);
  return Array.from({ length: count }, (_, index) => {
    const [x, y] = [0, 0].map(() => random(-FIELD / 2, FIELD / 2));
    const color = `#${[0, 0, 0].map(() => Math.round(random(64, 255)).toString(16)).join("")}`;
    const at = (east = 0, north = 0, up = 0) => {
      const [along, across] = placeOf([x + east, y + north, 0]);
      return [longitude + along, latitude + across, up].map((number) => Number(number.toFixed(7)));
    };
    return make({ at, color, index });
  });
}

/**
 * @param {Spot} spot
 * @param {number} radius
 * @param {number} corners
 */
export const ring = ({ at, index }, radius, corners) =>
  Array.from({ length: corners }, (_, i) => {
    const [angle, reach] = [(2 * Math.PI * i) / corners, radius * (0.8 + 0.2 * Math.sin(index + 2 * i))];
    return at(reach * Math.cos(angle), reach * Math.sin(angle));
  });

/**
 * @param {Spot} spot
 * @param {number} length
 * @param {number} height
 */
export const zigzag = ({ at, index }, length, height) =>
  Array.from({ length: 6 }, (_, i) => at(length * (i / 5 - 0.5), 0.1 * length * Math.sin(index + 2 * i), height));

/** @param {number} count Of vertices, roughly. */
export function ripples(count) {
  const side = Math.floor(Math.sqrt(count));
  const posts = Array.from({ length: side ** 2 }, (_, i) => [i % side, Math.floor(i / side)]);
  const metres = posts.map((post) => post.map((step) => FIELD * (step / (side - 1) - 0.5)));
  const rounded = (/** @type {number[]} */ numbers) => numbers.map((number) => Number(number.toFixed(2)));
  return {
    vertices: metres.flatMap(([x, y]) => rounded([x, y, 20 * Math.sin(x / 40)])),
    normals: metres.flatMap(([x]) => rounded([-0.5 * Math.cos(x / 40), 0, 1])),
    indices: posts.flatMap((post, i) =>
      Math.max(...post) < side - 1 ? [i, i + 1, i + side + 1, i, i + side + 1, i + side] : [],
    ),
  };
}

/** @param {number} count Of cells, roughly. */
export function plume(count) {
  const steps = [...Array(Math.round(Math.cbrt(count))).keys()];
  const density = (/** @type {number[]} */ cell) => 1 - Math.hypot(...cell.map((i) => (2 * i) / steps.length - 1));
  return steps.map((z) => steps.map((y) => steps.map((x) => Number(density([x, y, z]).toFixed(2)))));
}

/** @param {number} count */
export function geoJsonPlots(count) {
  const features = scatter(count, (spot) => {
    const corners = ring(spot, 10, 24).map((place) => place.slice(0, 2));
    const geometry = { type: "Polygon", coordinates: [[...corners, corners[0]]] };
    return { type: "Feature", properties: { name: `Plot ${spot.index}`, fill: spot.color }, geometry };
  });
  return JSON.stringify({ type: "FeatureCollection", features });
}

/** @param {number} count */
export function kmlTracks(count) {
  const placemarks = scatter(count, (spot) => {
    const style = `<Style><LineStyle><color>ff${spot.color.slice(1)}</color><width>2</width></LineStyle></Style>`;
    const line = `<altitudeMode>absolute</altitudeMode><coordinates>${zigzag(spot, 60, 20).join(" ")}</coordinates>`;
    return `<Placemark>${style}<LineString>${line}</LineString></Placemark>`;
  });
  return `<kml xmlns="http://www.opengis.net/kml/2.2"><Document>${placemarks.join("\n")}</Document></kml>`;
}

/** @param {number} count Each moves for the 100 seconds after `START`. */
export function czmlMovers(count) {
  const packets = scatter(count, (spot) => ({
    id: `mover ${spot.index}`,
    position: {
      epoch: new Date(START).toISOString(),
      cartographicDegrees: zigzag(spot, 200, 20).flatMap((place, i) => [20 * i, ...place]),
    },
    point: { pixelSize: 6 },
  }));
  return JSON.stringify([{ id: "document", version: "1.0" }, ...packets]);
}

/**
 * A tileset of one tile, which holds points, or instances of a model.
 * @param {(name: string, content: Buffer | string) => string} write
 * @param {number} count
 * @param {Buffer} [model]
 */
export function crowdTileset(write, count, model) {
  const name = `${count}-${model ? "instances" : "points"}`;
  const content = { uri: write(`${name}.bin`, crowd(count, model)) };
  const root = { ...tileAt([0, 0, 0], "bin"), geometricError: 0, content };
  return { type: "tileset", url: write(`${name}.json`, tileset(root)) };
}
