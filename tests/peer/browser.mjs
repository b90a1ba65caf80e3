// Starts Chromium and a private loopback server for its pages, and queues jobs on those pages.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { WebSocketServer } from "ws";

export const problem = (status, detail) => Object.assign(new Error(detail), { status });

const FLAGS = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
  "--no-proxy-server",
  "--ignore-gpu-blocklist",
  "--disable-gpu-watchdog",
  "--disable-gpu-compositing",
];
const BACK_ENDS = {
  llvmpipe: {
    args: ["--use-gl=angle", "--use-angle=gl-egl"],
    env: { EGL_PLATFORM: "surfaceless", LIBGL_ALWAYS_SOFTWARE: "1" },
  },
  swiftshader: { args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] },
};
const BODIES = ["earth", "moon", "mars"];
const PROJECTIONS = ["geographic", "webMercator"];
const POLICY = "default-src 'self' http://127.0.0.1:* http://localhost:* blob: data: 'unsafe-inline' 'unsafe-eval'";
const PAGE = `<!doctype html><base href="/assets/"><link rel="icon" href="data:,">
<style>#view { visibility: hidden; width: 64px; height: 64px } #view * { display: block; width: 100%; height: 100% }</style>
<div id="view"></div><script src="/cesium/Cesium.js"></script><script type="module" src="/page/main.js"></script>`;
const TYPES = {
  ".js": "text/javascript",
  ".wasm": "application/wasm",
  ".json": "application/json",
  ".xml": "text/xml",
  ".svg": "image/svg+xml",
};

/** The file that `relative` names under `root`, or undefined if it lies outside. */
export function under(root, relative) {
  const file = path.join(root, relative);
  return file.startsWith(path.join(root, path.sep)) ? file : undefined;
}

function fileServer(assets) {
  const cesium = path.join(path.dirname(createRequire(import.meta.url).resolve("cesium/package.json")), "Build/Cesium");
  const page = fileURLToPath(new URL("page", import.meta.url));
  return createServer(async (request, response) => {
    response.setHeader("content-security-policy", POLICY);
    try {
      const [, top, ...rest] = decodeURIComponent(request.url.split("?")[0]).split("/");
      if (!top) return response.setHeader("content-type", "text/html").end(PAGE);
      const file = under({ cesium, page, assets }[top], rest.join("/"));
      const body = await readFile(file);
      if (body[0] === 0x1f && body[1] === 0x8b) response.setHeader("content-encoding", "gzip");
      response.setHeader("content-type", TYPES[path.extname(file)] ?? "application/octet-stream").end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
}

// A merge patch keeps the identity of what it leaves alone, so a camera move hashes nothing.
const hashes = new WeakMap();
function hashOf(objects) {
  if (!hashes.has(objects)) hashes.set(objects, createHash("sha1").update(JSON.stringify(objects)).digest("hex"));
  return hashes.get(objects);
}

/**
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
export function startChromium(args, env) {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(path.delimiter)
      .map((dir) => path.join(dir, "chromium"))
      .find(existsSync);
  if (!executablePath) throw new Error("no chromium on PATH; install it or set CHROMIUM");
  return chromium.launch({ executablePath, args: [...FLAGS, ...args], env: { ...process.env, ...env } });
}

export async function launch({ assets, gl, pages, timeout, anisotropy, projection, body }) {
  if (!BACK_ENDS[gl]) throw new Error(`--gl is one of ${Object.keys(BACK_ENDS).join(", ")}`);
  if (!BODIES.includes(body)) throw new Error(`--body is one of ${BODIES.join(", ")}`);
  if (!PROJECTIONS.includes(projection)) throw new Error(`--projection is one of ${PROJECTIONS.join(", ")}`);
  const server = fileServer(assets).listen(0, "127.0.0.1");
  const sockets = new WebSocketServer({ server, maxPayload: 0 });
  sockets.on("connection", (socket, request) => sockets.emit(request.url, socket));
  const { args, env } = BACK_ENDS[gl];
  const browser = await startChromium(args, env);
  let renderer;

  async function open() {
    const page = await browser.newPage();
    const address = `/?${randomUUID()}`;
    const connected = once(sockets, address, { signal: AbortSignal.timeout(timeout) });
    page.on("pageerror", (e) => console.error("page:", e.message));
    const url = `http://127.0.0.1:${server.address().port}${address}#${projection},${body}`;
    const [[socket]] = await Promise.all([connected, page.goto(url)]);
    renderer = await page.evaluate(() => {
      const context = document.querySelector("canvas").getContext("webgl2");
      return context.getParameter(context.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
    });
    if (!renderer.toLowerCase().includes(gl)) throw new Error(`asked for ${gl}, but Chromium chose ${renderer}`);
    return { page, socket };
  }

  async function ask(slot, { scene: { objects = {}, ...scene }, ...job }) {
    slot.tab ??= await open();
    const { tab } = slot;
    const hash = hashOf(objects);
    tab.socket.send(
      JSON.stringify({ ...job, scene, timeout, anisotropy, objects: hash === tab.hash ? undefined : objects }),
    );
    tab.hash = undefined;
    const [data, binary] = await once(tab.socket, "message", { signal: AbortSignal.timeout(timeout + 5000) }).catch(
      () => [
        JSON.stringify({ error: { status: 504, detail: `no answer from the browser after ${timeout / 1000} s` } }),
      ],
    );
    const reply = binary ? data : JSON.parse(data);
    if (!reply.error) {
      tab.hash = hash;
      return reply;
    }
    if (reply.error.status >= 500) {
      slot.tab = undefined; // CesiumJS does not recover from an error in the middle of a frame
      await tab.page.context().close();
    }
    throw problem(reply.error.status, reply.error.detail);
  }

  const slots = Array.from({ length: pages }, () => ({ queue: Promise.resolve(), jobs: 0 }));
  /** Runs `{scene, width, height}` on the least busy page: `{hits}` for `pixels`, an image for `format` and `quality`. */
  function run(job) {
    const slot = slots.reduce((best, s) => (s.jobs < best.jobs ? s : best));
    slot.jobs++;
    const result = slot.queue.then(() => ask(slot, job)).finally(() => slot.jobs--);
    slot.queue = result.catch(() => {});
    return result;
  }

  await Promise.all(slots.map(() => run({ scene: { body }, width: 320, height: 180, format: "jpeg", quality: 85 }))); // workers, sky and first shaders
  return { run, renderer, browser };
}
