// Adding a source, by URL or from the service's assets.

import { call } from "../client/api.js";
import { credential, ticket } from "./credential.js";
import { byId, make } from "./dom.js";
import { imageryOf } from "./layers.js";
import { addObjects, OBJECT_FILES, placeAt } from "./objects.js";

/** @import { Session } from "../client/farglobe.js" */
/** @import { Source } from "./objects.js" */

/** @type {[RegExp, string][]} */
const TYPES_BY_URL = [
  [/\{z\}/, "xyz"],
  [/layer\.json(\?|$)/i, "quantizedMesh"],
  [/\.xml(\?|$)/i, "tms"],
  [/\.(png|jpe?g|webp)(\?|$)/i, "single"],
  [/\.json(\?|$)/i, "tileset"],
  ...OBJECT_FILES,
];
const MAX_LISTED = 200;

/**
 * @param {HTMLElement} view
 * @param {Session} session
 */
export function setUpAdding(view, session) {
  const [url, filter] = ["add-url", "asset-filter"].map((id) => byId(id, HTMLInputElement));
  const type = byId("add-type", HTMLSelectElement);
  /** @type {Source[]} */
  let sources = [];

  /** @param {Source} source */
  async function add(source) {
    if (source.type === "model") return addObjects(session, [source], await placeAt(view, session));
    if (OBJECT_FILES.some(([, type]) => type === source.type)) return addObjects(session, [source]);
    if (source.type === "quantizedMesh") return session.update({ globe: { terrain: source } });
    const { scene } = await session.getOutline({ limit: 0 });
    return session.update({ globe: { imagery: [...imageryOf(scene), source] } });
  }

  /** @param {Source} source */
  function tryAdding(source) {
    byId("add-error").textContent = "";
    add(source).catch(({ message }) => byId("add-error").replaceChildren(message));
  }

  function list() {
    const shown = sources.filter((source) => source.url.toLowerCase().includes(filter.value.toLowerCase()));
    const item = (/** @type {Source} */ source) => {
      const kind = [...type.options].find(({ value }) => value === source.type)?.text ?? "";
      const parts = [make("span", { className: "name" }, source.url), make("small", {}, kind)];
      return make(
        "li",
        {},
        make("button", { className: "wide", title: source.url, onclick: () => tryAdding(source) }, ...parts),
      );
    };
    byId("assets").replaceChildren(...shown.slice(0, MAX_LISTED).map(item));
    if (shown.length > MAX_LISTED)
      byId("assets").append(make("li", {}, `${shown.length - MAX_LISTED} more: use the filter.`));
  }

  url.oninput = () => {
    type.value = TYPES_BY_URL.find(([pattern]) => pattern.test(url.value.trim()))?.[1] ?? type.value;
  };
  filter.oninput = list;
  byId("add-form").onsubmit = (event) => {
    event.preventDefault();
    tryAdding({ type: type.value, url: url.value.trim() });
  };
  byId("add").addEventListener("open", async () => {
    // A ticket is good for its session alone.
    if (ticket) return;
    const listed = await (await call(new URL("v1/assets", session.server), credential)).json();
    sources = listed.sources;
    byId("named").replaceChildren(
      ...listed.named.map((/** @type {string} */ name) => new Option("", `source://${name}`)),
    );
    list();
  });
}
