// Runs in Chromium: takes jobs from the server, and answers each with a picture or with picks.
import { applyCamera } from "./camera.js";
import { setDry } from "./dry-frames.js";
import { waitingFor } from "./loading.js";
import { blame, problem } from "./members.js";
import { pick } from "./pick.js";
import { applyScene } from "./scene.js";
import { currentJob } from "./sources.js";
import { scene, widget } from "./widget.js";

/**
 * @typedef {object} Job
 * @property {object} scene Without its objects.
 * @property {Record<string, object>} [objects] Left out if they are the last job's.
 * @property {number} width
 * @property {number} height
 * @property {number} timeout In milliseconds.
 * @property {number} anisotropy
 * @property {number[][]} [pixels] With these it is a pick.
 * @property {string} [format]
 * @property {number} [quality]
 */

/**
 * Dry frames until nothing is pending, then one real frame.
 * @param {Job} job
 */
async function draw(job) {
  currentJob.deadline = performance.now() + job.timeout;
  currentJob.tileFailure = undefined;
  await applyScene(job);
  const view = job.scene.camera ?? {};
  let aimed = false;
  for (let dry = true; ; ) {
    setDry(dry);
    try {
      aimed ||= applyCamera(view);
    } catch (e) {
      throw blame("camera", e);
    }
    widget.render();
    if (currentJob.tileFailure) throw currentJob.tileFailure;
    const waiting = aimed ? waitingFor() : "camera.fit";
    if (!waiting && !dry) return;
    dry = Boolean(waiting);
    if (performance.now() > currentJob.deadline)
      throw problem(504, `${waiting}: not loaded after ${job.timeout / 1000} s`);
    if (dry) await new Promise((wake) => setTimeout(wake, 2));
  }
}

// Faster than handing raw pixels to Node, and toDataURL does not wait for an idle task as toBlob does.
function encode({ format, quality }) {
  const { canvas } = scene;
  if (format !== "jpeg") return new Promise((done) => canvas.toBlob(done, `image/${format}`, quality / 100));
  const text = atob(canvas.toDataURL("image/jpeg", quality / 100).split(",")[1]);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// One job at a time: JSON in; an image or JSON out.
const socket = new WebSocket(`ws://${location.host}${location.search}`);
socket.onmessage = async ({ data }) => {
  const job = JSON.parse(data);
  try {
    await draw(job);
    socket.send(
      job.pixels
        ? JSON.stringify({ hits: pick(job) }, (_, v) => (typeof v === "bigint" ? String(v) : v))
        : await encode(job),
    );
  } catch (e) {
    socket.send(JSON.stringify({ error: { status: e.status ?? 500, detail: e.message ?? String(e) } }));
  }
};
