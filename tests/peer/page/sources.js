// Runs in Chromium: what has been loaded, kept between requests.
import { blame, problem } from "./members.js";
import { primitives, scene, widget } from "./widget.js";

/** @typedef {{id?: string, globe?: object, primitive?: object, data?: object, bounds?: Map<string, Function>, failed?: boolean}} Source */

const CACHED_SOURCES = 24;
const cache = new Map(); // least recently used first
export let active = new Set();
/** @type {{deadline: number, tileFailure?: Error}} */
export const currentJob = { deadline: 0 };

/**
 * @param {unknown} key
 * @param {string} field
 * @param {() => Source | Promise<Source>} load
 */
export async function cached(key, field, load) {
  const id = JSON.stringify(key);
  let source = cache.get(id);
  let timer;
  try {
    source ??= await Promise.race([
      load(),
      new Promise(
        (_, fail) =>
          (timer = setTimeout(
            () => fail(problem(504, `${field}: not loaded in time`)),
            currentJob.deadline - performance.now(),
          )),
      ),
    ]);
  } catch (e) {
    throw blame(field, e);
  } finally {
    clearTimeout(timer);
  }
  cache.delete(id);
  cache.set(id, source);
  return source;
}

/** @param {Source[]} sources */
export function activate(sources) {
  const next = new Set(sources);
  for (const s of active) {
    if (next.has(s)) continue;
    if (s.primitive) primitives.remove(s.primitive);
    if (s.data) widget.dataSources.remove(s.data, false);
  }
  const added = sources.filter((s) => !active.has(s));
  active = next;
  for (const [id, s] of cache) {
    if (!active.has(s) && (s.failed || cache.size > CACHED_SOURCES)) {
      cache.delete(id);
      (s.globe ?? s.primitive)?.destroy();
    }
  }
  for (const s of added) {
    if (s.primitive) primitives.add(s.primitive);
    if (s.globe) {
      scene._globe = undefined; // or the setter destroys the cached one
      scene.globe = s.globe;
    }
  }
  return Promise.all(added.map((s) => s.data && widget.dataSources.add(s.data)));
}
