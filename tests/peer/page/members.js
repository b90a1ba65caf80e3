// Runs in Chromium: reads a scene's members, and names the one at fault.

const C = Cesium;
const { Cartesian3, Color } = C;

/**
 * @param {number} status
 * @param {string} detail
 */
export const problem = (status, detail) => Object.assign(new Error(detail), { status });

/**
 * @param {string} field
 * @param {Error & {status?: number}} e
 */
export const blame = (field, e) => (e.status ? e : problem(422, `${field}: ${e.message ?? e}`));

/** @param {number[]} p */
export function place(p) {
  if (!Array.isArray(p) || p.length < 2 || !p.every(Number.isFinite))
    throw new Error(`${JSON.stringify(p)} is not [longitude, latitude, height]`);
  return Cartesian3.fromDegrees(p[0], p[1], p[2] ?? 0);
}

/** @param {{position: number[], heading?: number, pitch?: number, roll?: number}} o */
export const frameOf = (o) =>
  C.Transforms.headingPitchRollToFixedFrame(
    place(o.position),
    C.HeadingPitchRoll.fromDegrees(o.heading ?? 0, o.pitch ?? 0, o.roll ?? 0),
  );

/**
 * @param {string} field
 * @param {string} css
 */
export function color(field, css) {
  const parsed = Color.fromCssColorString(String(css));
  if (!parsed) throw problem(422, `${field}: "${css}" is not a CSS colour`);
  return parsed;
}

/**
 * @template T
 * @param {string} field
 * @param {string} value
 * @param {Record<string, T>} choices
 */
export function choose(field, value, choices) {
  if (!Object.hasOwn(choices, value))
    throw problem(422, `${field}: "${value}" is not one of ${Object.keys(choices).join(", ")}`);
  return choices[value];
}

/**
 * @template T, U
 * @param {T | undefined} value
 * @param {(value: T) => U} make
 */
export const optional = (value, make) => (value === undefined ? undefined : make(value));
