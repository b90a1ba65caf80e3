// The error panel, and its count on the toolbar.

import { byId, make } from "./dom.js";

const MAX_SHOWN = 100;

/** @param {HTMLElement} view */
export function setUpErrors(view) {
  /** @type {string[]} */
  let errors = [];

  /** @param {string[]} texts */
  function show(texts) {
    errors = [...new Set(texts)].slice(0, MAX_SHOWN);
    byId("error-list").replaceChildren(...errors.map((text) => make("li", {}, text)));
    byId("error-count").textContent = String(errors.length);
    byId("errors-tab").hidden = !errors.length;
  }

  for (const name of ["error", "tileFailed", "renderError"]) {
    view.addEventListener(name, (event) => show([/** @type {CustomEvent} */ (event).detail.detail, ...errors]));
  }
  // This is where the other panels' failed calls end up.
  addEventListener("unhandledrejection", ({ reason }) => show([reason?.message ?? String(reason), ...errors]));
  byId("clear-errors").onclick = () => show([]);
}
