// The files that were dropped or chosen, and which of them are objects.

import { objectTypeOf } from "./objects.js";

/** @typedef {{path: string, file: File}} Dropped */

const TILESET = /tileset[^/]*\.json$/i;

/** @param {string} path */
const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Dropped[]>}
 */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // Each call gives only some of them.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(filesIn))));
  }
}

/**
 * Call it during the event: the browser empties `transfer` afterwards.
 * @param {DataTransfer} transfer
 * @returns {Promise<Dropped[]>}
 */
export async function filesOf(transfer) {
  const found = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry) : file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(found)).flat();
}

/**
 * The type of each path that is an object of its own. What lies beside or below a tileset is taken for its tiles.
 * @param {string[]} paths
 * @returns {{type: string, path: string}[]}
 */
export function objectsAmong(paths) {
  const isUsual = (/** @type {string} */ path) => /(^|\/)tileset\.json$/i.test(path);
  const tilesets = paths.filter((path) => TILESET.test(path));
  tilesets.sort((a, b) => folderOf(a).length - folderOf(b).length || Number(isUsual(b)) - Number(isUsual(a)));
  /** @type {string[]} */
  const roots = [];
  const isTile = (/** @type {string} */ path) => roots.some((root) => path.startsWith(folderOf(root)));
  for (const path of tilesets) if (!isTile(path)) roots.push(path);
  const others = paths.filter((path) => objectTypeOf(path) && !isTile(path));
  return [...roots, ...others].map((path) => ({ type: objectTypeOf(path) ?? "tileset", path }));
}

/**
 * The paths of terrain and imagery; or else, if there are no objects, the one JSON or XML file, which may be anything.
 * @param {string[]} paths
 * @param {boolean} hasObjects
 */
export function othersAmong(paths, hasObjects) {
  const rasters = paths.filter((path) =>
    /(\.(tiff?|pmtiles|mbtiles)|(^|\/)(layer\.json|tilemapresource\.xml))$/i.test(path),
  );
  const documents = paths.filter((path) => /\.(json|xml)$/i.test(path));
  return rasters.length || hasObjects || documents.length !== 1 ? rasters : documents;
}
