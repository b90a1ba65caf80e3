// Uploading what is dropped on the page or chosen in the Add panel, and listing what has been.

import { byId, iconButton, make } from "./dom.js";
import { filesOf, objectsAmong, othersAmong } from "./dropped.js";
import { addObjects, placeAt } from "./objects.js";
import { addSource } from "./sources.js";

/** @import { Session } from "../client/farglobe.js" */
/** @import { Dropped } from "./dropped.js" */

const FILES_AT_ONCE = 4;

/** @param {number} bytes */
const sizeText = (bytes) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/**
 * After a failure it begins no more, and throws once those under way have ended.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Promise<unknown>} work
 */
async function aFewAtOnce(items, work) {
  const waiting = items.toReversed();
  /** @type {unknown[]} */
  const errors = [];
  const worker = async () => {
    while (waiting.length && !errors.length) await work(/** @type {T} */ (waiting.pop())).catch((e) => errors.push(e));
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, worker));
  if (errors.length) throw errors[0];
}

/**
 * @param {string} text
 * @param {{fraction?: number, isError?: boolean}} [state]
 */
function tell(text, { fraction, isError = false } = {}) {
  byId("upload").hidden = !text;
  Object.assign(byId("upload-text"), { textContent: text, className: isError ? "error" : "" });
  Object.assign(byId("upload-progress"), { hidden: fraction === undefined, value: fraction ?? 0 });
}

/**
 * @param {HTMLElement} view
 * @param {Session} session
 */
export function setUpUploading(view, session) {
  const chooser = byId("add-files", HTMLInputElement);
  let cancel = new AbortController();
  let last = Promise.resolve();

  /** @param {string[]} paths */
  const remove = (paths) => aFewAtOnce(paths, (path) => session.deleteFile(path));

  async function list() {
    /** @type {Map<string, {paths: string[], bytes: number}>} */
    const groups = new Map();
    for (const { path, size } of await session.listFiles()) {
      const name = path.replace(/\/.*/, "/");
      const group = groups.get(name) ?? { paths: [], bytes: 0 };
      group.paths.push(path);
      groups.set(name, { ...group, bytes: group.bytes + size });
    }
    const rows = [...groups].map(([name, { paths, bytes }]) => {
      const button = iconButton("close", `Delete ${name}`, () => remove(paths).finally(list));
      return make("li", {}, make("span", { className: "name" }, name), make("small", {}, sizeText(bytes)), button);
    });
    byId("uploads").replaceChildren(...rows);
  }

  /**
   * If one fails, those that were new are taken back, since they would only use up the session's room.
   * @param {Dropped[]} files
   * @returns {Promise<Map<string, string>>} The URL of each path.
   */
  async function send(files) {
    const earlier = new Set((await session.listFiles()).map(({ path }) => path));
    const total = files.reduce((sum, { file }) => sum + file.size, 0);
    const what = files.length === 1 ? files[0].path : `${files.length} files`;
    const urls = new Map();
    let sent = 0;
    const sendOne = async (/** @type {Dropped} */ { path, file }) => {
      let own = 0;
      const onProgress = (/** @type {number} */ bytes) => {
        [sent, own] = [sent + bytes - own, bytes];
        tell(`Uploading ${what}: ${sizeText(sent)} of ${sizeText(total)}`, { fraction: sent / (total || 1) });
      };
      onProgress(0);
      const url = await session.upload(path, file, { onProgress, signal: cancel.signal }).catch(({ message }) => {
        throw new Error(`${path}: ${message}`);
      });
      urls.set(path, url);
    };
    await aFewAtOnce(files, sendOne).catch(async (error) => {
      await remove([...urls.keys()].filter((path) => !earlier.has(path))).catch(() => {});
      throw error;
    });
    return urls;
  }

  /**
   * @param {Dropped[]} files
   * @param {number[]} position
   */
  async function upload(files, position) {
    if (!files.length) throw new Error("There are no files in that.");
    const urls = await send(files).finally(list);
    const paths = files.map(({ path }) => path);
    const objects = objectsAmong(paths);
    const others = othersAmong(paths, objects.length > 0);
    if (!objects.length && !others.length)
      return tell("Uploaded. None of it is a tileset, a model, vector data, terrain or imagery, so nothing was added.");
    tell("Loading…");
    const faults = [];
    for (const path of others) faults.push(...(await addSource(session, { url: urls.get(path) }, position)));
    const sources = objects.map(({ type, path }) => ({ type, url: urls.get(path) ?? "" }));
    if (sources.length) await addObjects(session, sources, position);
    tell(faults.join("\n"), { isError: true });
  }

  /**
   * One drop at a time. The place is picked at once, since the camera may move meanwhile.
   * @param {Dropped[] | Promise<Dropped[]>} files
   * @param {[number, number]} [point]
   */
  function take(files, point) {
    const ready = Promise.all([files, placeAt(view, session, point)]);
    last = last
      .then(async () => {
        cancel = new AbortController();
        await upload(...(await ready));
      })
      .catch(({ message }) => tell(cancel.signal.aborted ? "" : message, { isError: true }));
  }

  /** @param {DragEvent} event */
  const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    byId("drop-hint").hidden = false;
  });
  addEventListener("dragleave", ({ relatedTarget }) => {
    if (!relatedTarget) byId("drop-hint").hidden = true;
  });
  addEventListener("drop", (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    byId("drop-hint").hidden = true;
    take(filesOf(event.dataTransfer), [event.clientX, event.clientY]);
  });
  byId("choose-files").onclick = () => chooser.click();
  chooser.onchange = () => {
    take([...(chooser.files ?? [])].map((file) => ({ path: file.name, file })));
    chooser.value = "";
  };
  byId("close-upload").onclick = () => {
    cancel.abort();
    tell("");
  };
  byId("add").addEventListener("open", list);
}
