// The scene as JSON, with an error marked on its line.

import { byId } from "./dom.js";
import { isLarge } from "./objects.js";
import { throttled } from "./throttle.js";

/** @import { Scene, Session } from "../client/farglobe.js" */

/**
 * Where in valid JSON the member stands that an error's detail begins with, or the nearest one above it.
 * @param {string} text
 * @param {string} detail
 */
function offsetOf(text, detail) {
  /** @type {{path: string, index?: number}[]} */
  const open = [];
  let [path, best] = ["", { length: 0, offset: 0 }];
  for (const { 0: token, 1: name, index: offset } of text.matchAll(
    /("(?:[^"\\]|\\.)*")\s*:|"(?:[^"\\]|\\.)*"|[^\s"]/g,
  )) {
    const parent = open.at(-1);
    if (token === "}" || token === "]") open.pop();
    else if (token === ",") {
      if (parent?.index !== undefined) parent.index++;
    } else {
      if (name) path = parent?.path ? `${parent.path}.${JSON.parse(name)}` : JSON.parse(name);
      else if (parent?.index !== undefined) path = `${parent.path}[${parent.index}]`;
      const isNamed = detail.startsWith(path) && ":.[".includes(detail[path.length]);
      if (isNamed && path.length > best.length) best = { length: path.length, offset };
      if (token === "{" || token === "[") open.push({ path, index: token === "[" ? 0 : undefined });
    }
  }
  return best.offset;
}

/**
 * @param {string} text
 * @param {Error} error
 * @returns {number | undefined} From 0. Not every browser says where JSON is broken.
 */
function lineOf(text, error) {
  if (!(error instanceof SyntaxError)) return text.slice(0, offsetOf(text, error.message)).split("\n").length - 1;
  const line = error.message.match(/line (\d+)/)?.[1];
  return line ? Number(line) - 1 : undefined;
}

/**
 * With each list of numbers on one line.
 * @param {unknown} scene
 */
const format = (scene) =>
  JSON.stringify(scene, null, 2).replace(
    /\[\n([-+.\de,\s]+)\]/g,
    (_, numbers) => `[${numbers.trim().replace(/\s+/g, " ")}]`,
  );

/**
 * The merge patch that makes `after` of `before`.
 * @param {any} before
 * @param {any} after
 * @returns {any}
 */
function patchBetween(before, after) {
  if (before?.constructor !== Object || after?.constructor !== Object) return after ?? null;
  const names = Object.keys({ ...before, ...after });
  return Object.fromEntries(names.map((name) => [name, patchBetween(before[name], after[name])]));
}

/** @param {Session} session */
export function setUpEditor(session) {
  const editor = byId("editor", HTMLTextAreaElement);
  let isEdited = false;
  /**
   * What was last shown, if that lacked the objects.
   * @type {Scene | undefined}
   */
  let part;

  /** @param {Error} [error] */
  function mark(error) {
    const line = error && lineOf(editor.value, error);
    byId("editor-error").textContent = `${line === undefined ? "" : `Line ${line + 1}: `}${error?.message ?? ""}`;
    editor.style.setProperty("--faulty-line", line === undefined ? null : String(line));
    if (line === undefined) return;
    editor.scrollTop = line * Number.parseFloat(getComputedStyle(editor).lineHeight) - editor.clientHeight / 2;
  }

  const follow = throttled(async () => {
    if (isEdited || byId("scene").hidden) return;
    const outline = await session.getOutline({ limit: 0 });
    const text = format(isLarge(outline) ? outline.scene : await session.getScene());
    if (isEdited) return;
    part = isLarge(outline) ? outline.scene : undefined;
    const note = `The objects (${outline.objectCount.toLocaleString("en")}) are too large to show. Any that you write here are merged in.`;
    Object.assign(byId("editor-note"), { hidden: !part, textContent: note });
    if (editor.value !== text) editor.value = text;
  });

  async function apply() {
    const text = editor.value;
    mark();
    try {
      const scene = JSON.parse(text);
      await (part ? session.update(patchBetween(part, scene)) : session.setScene(scene));
      isEdited = editor.value !== text;
    } catch (error) {
      if (editor.value === text) mark(/** @type {Error} */ (error));
    }
  }

  editor.oninput = () => {
    isEdited = true;
  };
  editor.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) apply();
  };
  byId("apply").onclick = apply;
  byId("revert").onclick = () => {
    isEdited = false;
    mark();
    follow();
  };
  byId("scene").addEventListener("open", follow);
  session.on("scene", follow);
  session.on("camera", ({ moving }) => moving || follow());
}
