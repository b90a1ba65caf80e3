// Drags the viewer in real Chromium, on the same cores as the service, and times what reaches its canvas.
import { setTimeout as sleep } from "node:timers/promises";
import { startChromium } from "./browser.mjs";
import { call, loadCases, printRow, quantile } from "./client.mjs";
import { beside, startFarglobe, startPeer } from "./servers.mjs";
import { slowLink } from "./slow-link.mjs";

const DRAG_SECONDS = 10;
const PEER_FRAMES = 10;
const BATCH_CLIENTS = 4;
const SLOW_LINK = { bitsPerSecond: 2e6, delayMs: 80 };
const MOVES_A_SECOND = 60;
const PATCHES_A_SECOND = 10;

/** Runs in the page. A frame counts as seen at the first screen refresh after it is on the canvas. */
function record() {
  const { send } = WebSocket.prototype;
  Object.assign(window, { inputs: [], seen: [] });
  WebSocket.prototype.send = function (/** @type {string} */ text) {
    const { phase, id, time } = JSON.parse(text);
    if (phase === "move") window.inputs.push({ id, time });
    send.call(this, text);
  };
  document.querySelector("farglobe-view").session.on("frame", (/** @type {object} */ frame) => {
    requestAnimationFrame(() => window.seen.push({ ...frame, at: performance.now(), age: Date.now() - frame.time }));
  });
}

/**
 * A figure of eight with the left button, which is then held still and let go.
 * @param {import("playwright-core").Page} page
 * @param {number} seconds
 */
async function drag(page, seconds) {
  const devtools = await page.context().newCDPSession(page);
  const { width, height } = page.viewportSize();
  const mouse = (/** @type {string} */ type, /** @type {number} */ time) => {
    const [x, y] = [width * (0.5 + 0.25 * Math.sin(time * 1.3)), height * (0.7 + 0.1 * Math.sin(time * 2.6))];
    return devtools.send("Input.dispatchMouseEvent", { type, x, y, button: "left", buttons: 1, clickCount: 1 });
  };
  await mouse("mousePressed", 0);
  const start = performance.now();
  for (let move = 1; move <= seconds * MOVES_A_SECOND; move++) {
    await sleep(start + (1000 * move) / MOVES_A_SECOND - performance.now());
    mouse("mouseMoved", move / MOVES_A_SECOND);
  }
  await sleep(150);
  await mouse("mouseReleased", seconds);
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} server
 * @param {{width: number, height: number}} request
 * @param {{codecs?: string, drags?: number, before?: (session: string) => void}} options
 */
async function measure(browser, server, request, { codecs = "", drags = 1, before }) {
  const { id } = await call(server, "POST", "/v1/sessions", request);
  const page = await browser.newPage({ viewport: { width: request.width, height: request.height } });
  const rest = () =>
    page.waitForFunction(() => document.querySelector("farglobe-view")?.session?.frame?.exact, null, { polling: 100 });
  await page.goto(`${server}/?session=${id}&codecs=${codecs}`);
  await rest();
  await page.evaluate(record);
  before?.(id);
  for (let done = 0; done < drags; done++) {
    await drag(page, DRAG_SECONDS);
    // On a slow link the next drag begins while the exact picture is on its way.
    await sleep(1000);
  }
  await rest();
  await sleep(100);
  const { inputs, seen } = await page.evaluate(() => ({ inputs: window.inputs, seen: window.seen }));
  await page.close();
  await call(server, "DELETE", `/v1/sessions/${id}`);

  // Those that show a change, counted once for each refresh.
  const moving = seen.filter(
    (frame, i) => frame.revision !== seen[i - 1]?.revision && !(seen[i + 1]?.at - frame.at < 1),
  );
  const latencies = inputs.map(({ id, time }) => seen.find((frame) => frame.input >= id)?.at - time);
  const usual = moving.toSorted((a, b) => a.width - b.width)[moving.length >> 1];
  const { revision } = seen.at(-1);
  const sharp = seen.find(
    (frame) =>
      frame.revision === revision && frame.width === request.width && frame.complete && frame !== moving.at(-1),
  );
  return {
    fps: moving.length / (drags * DRAG_SECONDS),
    cells: [
      `${usual.codec} ${usual.width}`,
      ...[0.5, 0.95].map((q) => quantile(latencies.filter(Number.isFinite), q).toFixed()),
      Math.max(...moving.map(({ age }) => age)),
      (sharp.at - inputs.at(-1).time).toFixed(),
      (seen.at(-1).at - inputs.at(-1).time).toFixed(),
      ((8 * moving.reduce((sum, { length }) => sum + length, 0)) / (drags * DRAG_SECONDS * 1e6)).toFixed(1),
    ],
  };
}

/**
 * With no antialiasing, and no browser but its own.
 * @param {string} peer
 * @param {{scene: {camera: {heading?: number}}}} request
 */
async function peerFrameRate(peer, request) {
  const session = `/v1/sessions/${(await call(peer, "POST", "/v1/sessions", request)).id}`;
  const times = [];
  for (let i = 0; i <= PEER_FRAMES; i++) {
    const start = performance.now();
    await call(peer, "PATCH", `${session}/scene`, {
      antialias: "none",
      camera: { heading: (request.scene.camera.heading ?? 0) + i },
    });
    await call(peer, "GET", `${session}/frame?format=jpeg`);
    times.push(performance.now() - start);
  }
  return 1000 / quantile(times.slice(1), 0.5);
}

/** @param {import("./servers.mjs").Paths & {cases?: string, only?: string}} options */
export async function timeLiveViews(options) {
  const cases = loadCases(options.cases ?? beside("cases/bench.json"), options.only ?? "(mountains|city)/msaa4");
  const peer = await startPeer(options, 1);
  const peerRates = [];
  for (const { request } of cases) peerRates.push(await peerFrameRate(peer.url, request));
  await peer.stop();

  const [service, browser] = await Promise.all([startFarglobe(options), startChromium(["--disable-gpu"])]);
  const link = await slowLink(service.url, SLOW_LINK);
  const print = (/** @type {unknown[]} */ cells) => printRow(cells, 30, 9);
  print([
    "dragging (times in ms)",
    "frames/s",
    "x peer",
    "usual",
    "input p50",
    "input p95",
    "oldest",
    "sharp",
    "exact",
    "Mbit/s",
  ]);
  for (const [i, { family, request }] of cases.entries()) {
    const row = async (/** @type {string} */ label, /** @type {string} */ server, /** @type {object} */ settings) => {
      const { fps, cells } = await measure(browser, server, request, settings);
      print([`${family}${label}`, fps.toFixed(1), (fps / peerRates[i]).toFixed(1), ...cells]);
    };
    print([`${family}, peer`, peerRates[i].toFixed(1)]);
    await row("", service.url, {});
    await row(", H.264", service.url, { codecs: "h264" });

    let [batch, isOver] = [[], false];
    async function renderStills() {
      let count = 0;
      for (; !isOver; count++) await call(service.url, "POST", "/v1/render", request);
      return count;
    }
    const before = () => {
      batch = Array.from({ length: BATCH_CLIENTS }, renderStills);
      sleep(1000 * DRAG_SECONDS).then(() => {
        isOver = true;
      });
    };
    await row(", beside stills", service.url, { before });
    print(["  stills a second", ((await Promise.all(batch)).reduce((a, b) => a + b - 1, 0) / DRAG_SECONDS).toFixed(1)]);
    await row(", slow link", link.url, { drags: 6 });
    await row(", slow link, JPEG", link.url, { drags: 6, codecs: "jpeg" });
  }
  await browser.close();
  link.close();
  await service.stop();
}

/**
 * Drags over `primitives`, alone and while patches move every one of its objects.
 * @param {import("./servers.mjs").Paths} paths
 */
export async function timeMoves(paths) {
  const [{ request }] = loadCases(beside("cases/bench.json"), "primitives/msaa4");
  const patches = [0, 1, 2, 3].map((step) => {
    const shift = (/** @type {number[]} */ [x, y, z]) => [Number((x + step * 1e-4).toFixed(6)), y, z];
    const moved = ({ position, positions }) =>
      position ? { position: shift(position) } : { positions: positions.map(shift) };
    return JSON.stringify({
      objects: Object.fromEntries(Object.entries(request.scene.objects).map(([id, o]) => [id, moved(o)])),
    });
  });
  const [service, browser] = await Promise.all([startFarglobe(paths), startChromium(["--disable-gpu"])]);
  async function move(/** @type {string} */ session) {
    const [start, times] = [performance.now(), []];
    while (performance.now() - start < 1000 * DRAG_SECONDS) {
      const [sent, body] = [performance.now(), patches[(times.length + 1) % patches.length]];
      const headers = { "content-type": "application/merge-patch+json" };
      const response = await fetch(`${service.url}/v1/sessions/${session}/scene`, { method: "PATCH", headers, body });
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
      times.push(performance.now() - sent);
      await sleep(start + (1000 * times.length) / PATCHES_A_SECOND - performance.now());
    }
    return times;
  }
  let patching;
  const alone = await measure(browser, service.url, request, {});
  const before = (/** @type {string} */ session) => {
    patching = move(session);
  };
  const [moving, times] = [await measure(browser, service.url, request, { before }), await patching];
  console.log(
    `dragging over 10,000 objects: ${alone.fps.toFixed(1)} frames a second (${alone.cells[0]}); ` +
      `${moving.fps.toFixed(1)} (${moving.cells[0]}) while ${(times.length / DRAG_SECONDS).toFixed(1)} patches a second ` +
      `move them all, in ${quantile(times, 0.5).toFixed()} ms each`,
  );
  await browser.close();
  await service.stop();
}
