#!/usr/bin/env node
// The contract's HTTP table, answered by CesiumJS in headless Chromium.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { createServer, STATUS_CODES } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { launch, problem, under } from "./browser.mjs";

const { values: options } = parseArgs({
  options: {
    listen: { type: "string", default: "127.0.0.1:8081" },
    assets: { type: "string", default: "." },
    gl: { type: "string", default: "llvmpipe" },
    body: { type: "string", default: "earth" },
    projection: { type: "string", default: "geographic" },
    anisotropy: { type: "string", default: "16" },
    pages: { type: "string", default: "1" },
    timeout: { type: "string", default: "60" },
  },
});
const LOOPBACK = ["127.0.0.1", "localhost"];
const listen = new URL(`http://${options.listen}`);
if (!LOOPBACK.includes(listen.hostname)) throw new Error("--listen must be a loopback address");
const assets = path.resolve(options.assets);

const isObject = (v) => typeof v === "object" && v !== null && !Array.isArray(v);

function integer(field, value, min, max) {
  if (!Number.isInteger(value) || value < min || value > max)
    throw problem(422, `${field}: must be a whole number from ${min} to ${max}`);
  return value;
}

// CesiumJS swallows some missing files (a TMS without its XML draws nothing), so look first.
function checkUrl(field, url) {
  if (typeof url !== "string") throw problem(422, `${field}: must be a string`);
  if (URL.canParse(url)) {
    const { protocol, hostname } = new URL(url);
    if (protocol !== "data:" && !LOOPBACK.includes(hostname))
      throw problem(422, `${field}: ${url} is not on this machine`);
  } else if (!existsSync(under(assets, url.replace(/[^/]*\{.*|\?.*/, "")) ?? ""))
    throw problem(422, `${field}: ${url} is not under --assets`);
}

function checkScene(scene, before = {}) {
  if (!isObject(scene)) throw problem(422, "scene: must be an object");
  const { globe = {}, objects = {} } = scene;
  if (!isObject(globe) || !isObject(objects) || !Array.isArray(globe.imagery ?? []))
    throw problem(422, "scene: globe and objects must be objects, globe.imagery an array");
  const members = [
    ["globe.terrain", globe.terrain ?? {}],
    ...(globe.imagery ?? []).map((layer, i) => [`globe.imagery[${i}]`, layer]),
    ...(objects === before.objects ? [] : Object.entries(objects).map(([id, o]) => [`objects.${id}`, o])),
  ];
  for (const [field, member] of members) {
    if (!isObject(member)) throw problem(422, `${field}: must be an object`);
    if ("url" in member) checkUrl(`${field}.url`, member.url);
  }
  return scene;
}

const viewOf = ({ scene = {}, width, height }) => ({
  scene: checkScene(scene),
  width: integer("width", width, 1, 8192),
  height: integer("height", height, 1, 8192),
});

/** RFC 7396, sharing whatever the patch leaves alone. */
function mergePatch(target, patch) {
  if (!isObject(patch)) return patch;
  const merged = new Map(isObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

async function image(view, { format = "png", quality = 85 }) {
  integer("quality", quality, 1, 100);
  if (!["png", "jpeg", "webp"].includes(format))
    throw problem(422, `format: "${format}" is not one of png, jpeg, webp`);
  return { type: `image/${format}`, body: await run({ ...view, format, quality }) };
}

async function pick(view, { pixels }) {
  if (!Array.isArray(pixels)) throw problem(422, "pixels: must be an array of [x, y]");
  pixels.forEach((pixel, i) => {
    integer(`pixels[${i}][0]`, pixel?.[0], 0, view.width - 1);
    integer(`pixels[${i}][1]`, pixel?.[1], 0, view.height - 1);
  });
  return reply(await run({ ...view, pixels }));
}

const reply = (value, status = 200, type = "application/json") => ({ status, type, body: JSON.stringify(value) });
const sessions = new Map(); // only documents: all sessions share the pages and their loaded sources

const ROUTES = {
  "GET /healthz": () => reply({}),
  "GET /readyz": () => reply({ renderer }),
  "POST /v1/render": ({ body }) => image(viewOf(body), body),
  "POST /v1/pick": ({ body }) => pick(viewOf(body), body),
  "POST /v1/sessions"({ body }) {
    const id = randomUUID();
    sessions.set(id, viewOf(body));
    return reply({ id }, 201);
  },
  "GET /v1/sessions/{id}/scene": ({ session }) => reply(session.scene),
  "PUT /v1/sessions/{id}/scene": ({ session, body }) => {
    session.scene = checkScene(body);
  },
  "PATCH /v1/sessions/{id}/scene": ({ session, body }) => {
    session.scene = checkScene(mergePatch(session.scene, body), session.scene);
  },
  "GET /v1/sessions/{id}/frame": ({ session, query }) =>
    image(session, { format: query.get("format") || undefined, quality: Number(query.get("quality") || 85) }),
  "POST /v1/sessions/{id}/pick": ({ session, body }) => pick(session, body),
  "DELETE /v1/sessions/{id}": ({ id }) => void sessions.delete(id),
};

async function answer(request) {
  const url = new URL(request.url, listen);
  const id = url.pathname.match(/^\/v1\/sessions\/([^/]+)/)?.[1];
  const route = ROUTES[`${request.method} ${url.pathname.replace(/(?<=^\/v1\/sessions\/)[^/]+/, "{id}")}`];
  if (!route) throw problem(404, `no ${request.method} ${url.pathname}`);
  if (id && !sessions.has(id)) throw problem(404, `no session ${id}`);
  let body;
  if (request.method.startsWith("P")) {
    body = await json(request).catch((e) => Promise.reject(problem(400, `body: ${e.message}`)));
    if (!isObject(body)) throw problem(400, "body: must be a JSON object");
  }
  return (await route({ id, session: sessions.get(id), body, query: url.searchParams })) ?? { status: 204 };
}

const { run, renderer, browser } = await launch({
  assets,
  gl: options.gl,
  projection: options.projection,
  body: options.body,
  anisotropy: Number(options.anisotropy),
  pages: Number(options.pages),
  timeout: options.timeout * 1000,
});
browser.on("disconnected", () => process.exit());
createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
  const {
    status = 200,
    type,
    body,
  } = await answer(request).catch(({ status = 500, message }) =>
    reply(
      { type: "about:blank", title: STATUS_CODES[status], status, detail: message },
      status,
      "application/problem+json",
    ),
  );
  response.writeHead(status, type && { "content-type": type, "content-length": Buffer.byteLength(body) }).end(body);
}).listen(Number(listen.port), listen.hostname, () => console.log(`listening on ${listen.origin} with ${renderer}`));
