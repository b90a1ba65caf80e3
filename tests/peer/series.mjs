// Times a 10-second film and a batch of 1,000 views against a session's frames of the same cameras.
import { call, loadCases, printRow } from "./client.mjs";
import { beside, startFarglobe } from "./servers.mjs";

const [FPS, SECONDS, VIEWS] = [30, 10, 1000];
/** A session is timed on this many cameras, spread over the same orbit. */
const SESSION_FRAMES = 100;

/** Milliseconds for each of `count`. */
async function timed(count, work) {
  const begun = performance.now();
  await work();
  return (performance.now() - begun) / count;
}

/** @param {import("./servers.mjs").Paths & {only?: string}} options */
export async function timeSeries(options) {
  const server = await startFarglobe(options);
  const post = (path, body) => call(server.url, "POST", path, body);
  // As jobs, since fetch gives up on a reply that takes five minutes.
  async function finish(body) {
    const job = `/v1/jobs/${(await post("/v1/jobs", body)).id}`;
    while (!(await call(server.url, "GET", job)).expires) await new Promise((later) => setTimeout(later, 50));
    await call(server.url, "GET", `${job}/result`);
    await call(server.url, "DELETE", job);
  }
  printRow(["ms a frame", "session", "batch", "ratio", "its JPEG", "film", "ratio", "its H.264"], 26, 10);
  for (const { name, request } of loadCases(beside("cases/bench.json"), options.only ?? "^(mountains|city)/")) {
    const { scene, width, height } = request;
    const headings = (count) =>
      Array.from({ length: count }, (_, i) => (scene.camera.heading ?? 0) + (360 * i) / count);
    const session = `/v1/sessions/${(await post("/v1/sessions", request)).id}`;
    let encoding = 0;
    const orbit = async () => {
      encoding = 0;
      for (const heading of headings(SESSION_FRAMES)) {
        await call(server.url, "PATCH", `${session}/scene`, { camera: { heading } });
        const reply = await fetch(new URL(`${session}/frame?format=jpeg`, server.url));
        if (!reply.ok) throw new Error(await reply.text());
        await reply.arrayBuffer();
        encoding += Number(reply.headers.get("server-timing").match(/encode;dur=([\d.]+)/)[1]) / SESSION_FRAMES;
      }
    };
    // The first orbit loads what all three use.
    await orbit();
    const frame = await timed(SESSION_FRAMES, orbit);
    const views = headings(VIEWS).map((heading) => ({ heading }));
    const batch = await timed(VIEWS, () => finish({ scene, width, height, format: "jpeg", views }));
    const flight = { fps: FPS, loop: true, keyframes: [{ at: 0 }, { at: SECONDS, orbit: 360 }] };
    const before = await filmEncoding(server.url);
    const film = await timed(FPS * SECONDS, () => finish({ scene, width, height, format: "mp4", flight }));
    const h264 = ((await filmEncoding(server.url)) - before) / (FPS * SECONDS);
    const [ms, ratio] = [(time) => time.toFixed(1), (time) => (time / frame).toFixed(2)];
    printRow([name, ms(frame), ms(batch), ratio(batch), ms(encoding), ms(film), ratio(film), ms(h264)], 26, 10);
    await call(server.url, "DELETE", session);
  }
  console.log("Times and ratios include encoding, whose own time is in the columns that name it.");
  await server.stop();
}

/** Milliseconds so far. */
async function filmEncoding(url) {
  const metrics = (await call(url, "GET", "/metrics")).toString();
  return 1000 * Number(metrics.match(/_sum\{[^}]*"film"[^}]*\} (\S+)/)?.[1] ?? 0);
}
