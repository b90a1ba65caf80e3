// What the feature benchmark does with a request, over HTTP, over a stream and on the command line.
import { call } from "./client.mjs";

/** @typedef {{scene: any, width: number, height: number} & Record<string, unknown>} Request */
/** @typedef {(sample: number) => Promise<unknown>} Repeat */
/** @typedef {(request: Request, sample: number) => object} Change */
/**
 * @typedef {object} Action
 * @property {(server: string, request: Request) => Promise<{repeat: Repeat, close?: () => Promise<unknown>}>} http
 * @property {(stream: import("./stream.mjs").Stream, request: Request, sample: number) => Promise<unknown>} [stream]
 * @property {(stem: string, request: Request) => string[]} [command] Its arguments, given `STEM.json`.
 */

/**
 * The target moves too, since a 2D view has no heading.
 * @type {Change}
 */
export function turn({ scene: { camera } }, sample) {
  const [longitude, ...rest] = camera.target;
  const target = [longitude + sample * camera.range * 1e-8, ...rest];
  return { camera: { ...camera, target, heading: camera.heading + 2 * sample } };
}

/**
 * @param {Change} change Made before every sample but the first.
 * @param {(server: string, session: string, request: Request) => Promise<unknown>} ask
 * @returns {Action["http"]}
 */
const inSession = (change, ask) => async (server, request) => {
  const { scene, width, height } = request;
  const session = `/v1/sessions/${(await call(server, "POST", "/v1/sessions", { scene, width, height })).id}`;
  async function repeat(/** @type {number} */ sample) {
    if (sample) await call(server, "PATCH", `${session}/scene`, change(request, sample));
    await ask(server, session, request);
  }
  return { repeat, close: () => call(server, "DELETE", session) };
};

const rendering = (/** @type {string} */ extension) => (/** @type {string} */ stem) => [
  "render",
  `${stem}.json`,
  "-o",
  `${stem}.${extension}`,
];

/**
 * A change, and the JPEG that shows it.
 * @param {Change} change
 * @returns {Action}
 */
export const frameAfter = (change) => ({
  http: inSession(change, (server, session) => call(server, "GET", `${session}/frame?format=jpeg`)),
  stream: (stream, request, sample) => stream.frameAfter(change(request, sample)),
  command: rendering("jpg"),
});

/** @type {Action} */
export const pickMany = {
  http: inSession(turn, (server, session, { pixels }) => call(server, "POST", `${session}/pick`, { pixels })),
};

/** @type {Action} */
export const pickOne = {
  ...pickMany,
  stream: (stream, request, sample) => stream.pickAfter(turn(request, sample), request.pixels[0]),
};

/** @type {Action} */
export const query = {
  http: async (server, request) => ({ repeat: () => call(server, "POST", "/v1/query", request) }),
};

/**
 * @param {string} extension
 * @returns {Action}
 */
export const still = (extension) => ({
  http: async (server, request) => ({
    repeat: (sample) =>
      call(server, "POST", "/v1/render", { ...request, scene: { ...request.scene, ...turn(request, sample) } }),
  }),
  command: rendering(extension),
});

export const TILE_PIXELS = 256;
const ZOOM = 17;

/**
 * The first and last column and row of the Web Mercator tiles that fill a request's size round its camera's target.
 * @param {Request} request
 */
function tileRange({ scene, width, height }) {
  const [longitude, latitude] = scene.camera.target;
  const [columns, rows] = [width / TILE_PIXELS, height / TILE_PIXELS];
  const left = Math.round(2 ** ZOOM * (0.5 + longitude / 360) - columns / 2);
  const northing = Math.asinh(Math.tan((latitude * Math.PI) / 180));
  const top = Math.round(2 ** ZOOM * (0.5 - northing / (2 * Math.PI)) - rows / 2);
  return { left, top, right: left + columns - 1, bottom: top + rows - 1 };
}

/**
 * @param {string} name Of a file in `--scenes` that holds the request's scene.
 * @returns {Action}
 */
export const mapTiles = (name) => ({
  http: async (server, request) => ({
    async repeat() {
      const { left, top, right, bottom } = tileRange(request);
      for (let y = top; y <= bottom; y++)
        for (let x = left; x <= right; x++) await call(server, "GET", `/v1/scenes/${name}/tiles/${ZOOM}/${x}/${y}.png`);
    },
  }),
  command(stem, request) {
    const { left, top, right, bottom } = tileRange(request);
    const longitudeOf = (/** @type {number} */ x) => 360 * ((x + 0.5) / 2 ** ZOOM - 0.5);
    const latitudeOf = (/** @type {number} */ y) =>
      (Math.atan(Math.sinh(2 * Math.PI * (0.5 - (y + 0.5) / 2 ** ZOOM))) * 180) / Math.PI;
    const bounds = [longitudeOf(left), latitudeOf(bottom), longitudeOf(right), latitudeOf(top)];
    return ["tiles", `${name}.json`, "-o", stem, `--bounds=${bounds}`, `--min-zoom=${ZOOM}`, `--max-zoom=${ZOOM}`];
  },
});
