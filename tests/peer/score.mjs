// How alike two renderings of one request are.
import { Cartesian3 } from "cesium";
import sharp from "sharp";
import { ssim } from "ssim.js";
import { call, quantile } from "./client.mjs";

/** Chosen from calibrate.mjs; the README has the figures. A case may override any under `thresholds`. */
export const THRESHOLDS = { ssim: 0.9, colour: 14, iou: 0.85, same: 0.9, position: 1.2 };
const AT_MOST = ["colour", "position"];
export const COLUMNS = Object.keys(THRESHOLDS);
export const failures = (scores, overrides) =>
  Object.entries({ ...THRESHOLDS, ...overrides })
    .filter(([k, limit]) => !(AT_MOST.includes(k) ? scores[k] <= limit : scores[k] >= limit))
    .map(([k]) => k);

const [ACROSS, DOWN] = [16, 9];
const KEY = [255, 0, 255];

/** The scene with everything but its subject (its objects, or else the globe) in the key colour. */
function keyed(scene) {
  const key = `rgb(${KEY})`;
  return {
    ...scene,
    background: key,
    environment: { atmosphere: false, fog: false, stars: false, sun: false, moon: false },
    globe: { ...scene.globe, imagery: [], lighting: false, baseColor: scene.objects ? key : "white" },
    shadows: false,
    hdr: false,
    postProcessing: [],
    antialias: "none",
  };
}

/** Everything that scoring needs from one server. The reference also picks each pixel's neighbours, for its footprint. */
export async function observe(server, request, { reference = false } = {}) {
  const { width, height } = request;
  const grid = Array.from({ length: ACROSS * DOWN }, (_, i) => [
    Math.floor((((i % ACROSS) + 0.5) * width) / ACROSS),
    Math.floor(((Math.floor(i / ACROSS) + 0.5) * height) / DOWN),
  ]);
  const pixels = reference ? [...grid, ...grid.map(([x, y]) => [x + 1, y]), ...grid.map(([x, y]) => [x, y + 1])] : grid;
  const image = await call(server, "POST", "/v1/render", request);
  const { hits } = await call(server, "POST", "/v1/pick", { ...request, pixels });
  const mask = await call(server, "POST", "/v1/render", { ...request, scene: keyed(request.scene) });
  return { image, hits, mask };
}

/** Half size and lightly blurred, which forgives antialiasing and texture filtering but not geometry. */
async function soften(picture) {
  const { width } = await picture.metadata();
  const { data, info } = await picture
    .resize(width >> 1)
    .blur(1)
    .raw()
    .toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height };
}

async function coverage(png) {
  const { data, info } = await sharp(png).removeAlpha().raw().toBuffer({ resolveWithObject: true });
  const subject = Uint8Array.from({ length: data.length / 3 }, (_, i) =>
    KEY.some((k, c) => Math.abs(data[3 * i + c] - k) > 16) ? 255 : 0,
  );
  return (
    await soften(sharp(subject, { raw: { width: info.width, height: info.height, channels: 1 } }).toColourspace("b-w"))
  ).data;
}

export const difference = (a, b) =>
  sharp(a)
    .composite([{ input: b, blend: "difference" }])
    .removeAlpha()
    .png()
    .toBuffer();

const sum = (values, f) => values.reduce((total, v, i) => total + f(v, i), 0);
const distance = (a, b) =>
  Cartesian3.distance(Cartesian3.fromDegrees(...a.position), Cartesian3.fromDegrees(...b.position));
// Only strings and whole numbers identify a feature; floats may be printed differently.
const sameObject = (a, b) =>
  a && b
    ? a.object === b.object &&
      Object.entries(a.properties ?? {}).every(
        ([k, v]) => !(typeof v === "string" || Number.isInteger(v)) || b.properties?.[k] === v,
      )
    : !a && !b;

export async function score(a, b) {
  const [softA, softB] = await Promise.all([a, b].map(({ image }) => soften(sharp(image).ensureAlpha())));
  if (softA.width !== softB.width || softA.height !== softB.height) throw new Error("the images differ in size");
  const [maskA, maskB] = await Promise.all([a, b].map(({ mask }) => coverage(mask)));
  const union = sum(maskA, (v, i) => Math.max(v, maskB[i]));

  const count = ACROSS * DOWN;
  const errors = [];
  let same = 0;
  for (let i = 0; i < count; i++) {
    const [hit, right, below] = [0, 1, 2].map((n) => a.hits[n * count + i]);
    if (!sameObject(hit, b.hits[i])) continue;
    same++;
    if (hit && right && below)
      errors.push(distance(hit, b.hits[i]) / Math.max(1e-3, Math.sqrt(distance(hit, right) * distance(hit, below))));
  }
  return {
    ssim: ssim(softA, softB, { downsample: false, k1: 0.05 }).mssim, // the usual k1 punishes faint stars on black
    colour:
      sum(softA.data, (v, i) => (i % 4 === 3 ? 0 : Math.abs(v - softB.data[i]))) / (softA.width * softA.height * 3),
    iou: union ? sum(maskA, (v, i) => Math.min(v, maskB[i])) / union : 1,
    same: same / count,
    position: quantile(errors, 0.75) ?? 0,
  };
}
