// Adding a source, by URL or from the service's assets.

import { call } from "../client/api.js";
import { credential, ticket } from "./credential.js";
import { byId, make } from "./dom.js";
import { placeAt } from "./objects.js";
import { addSource } from "./sources.js";

/** @import { Scene, Session } from "../client/farglobe.js" */
/** @import { Source } from "./objects.js" */

const MAX_LISTED = 200;

/**
 * @param {HTMLElement} view
 * @param {Session} session
 */
export function setUpAdding(view, session) {
  const [url, filter] = ["add-url", "asset-filter"].map((id) => byId(id, HTMLInputElement));
  const role = byId("add-role", HTMLSelectElement);
  /** @type {Source[]} */
  let sources = [];

  /**
   * @param {Scene} source
   * @param {string} [wanted] Its role.
   */
  async function tryAdding(source, wanted) {
    const tell = (/** @type {string} */ textContent, className = "error") =>
      Object.assign(byId("add-error"), { textContent, className });
    tell("Loading…", "hint");
    try {
      tell((await addSource(session, source, await placeAt(view, session), wanted)).join("\n"));
    } catch (error) {
      tell(/** @type {Error} */ (error).message);
    }
  }

  function list() {
    const shown = sources.filter((source) => source.url.toLowerCase().includes(filter.value.toLowerCase()));
    const item = (/** @type {Source} */ source) => {
      const parts = [make("span", { className: "name" }, source.url), make("small", {}, source.type)];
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

  filter.oninput = list;
  byId("add-form").onsubmit = (event) => {
    event.preventDefault();
    tryAdding({ url: url.value.trim() }, role.value || undefined);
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
