// Coordinates under the pointer, and the properties of what is clicked.

import { byId, fillTerms, showPanel } from "./dom.js";

/** @import { FarglobeView, Hit, Session } from "../client/farglobe.js" */

const HOVER_MS = 60;

/** @param {Hit} hit */
function describe({ position: [longitude, latitude, height] }) {
  const degrees = (/** @type {number} */ value, /** @type {string} */ letters) =>
    `${Math.abs(value).toFixed(5)}° ${letters[Number(value < 0)]}`;
  return `${degrees(latitude, "NS")}, ${degrees(longitude, "EW")}, ${Math.round(height) || 0} m`;
}

/**
 * @param {FarglobeView} view
 * @param {Session} session
 */
export function setUpPicking(view, session) {
  /** @type {[number, number] | undefined} */
  let pointer;
  let isStale = false;
  let isBusy = false;

  /** One pick at a time, however fast the pointer moves. */
  async function refresh() {
    isStale = true;
    if (isBusy) return;
    isBusy = true;
    while (isStale && pointer) {
      isStale = false;
      // While the view is being resized, the pointer can be outside it.
      const hit = await session.pick(pointer).catch(() => null);
      byId("coordinates").textContent = hit ? describe(hit) : "";
      await new Promise((wake) => setTimeout(wake, HOVER_MS));
    }
    isBusy = false;
  }

  /** @param {PointerEvent} event */
  function follow({ type, offsetX, offsetY, buttons, pointerType }) {
    // Nothing is picked during a drag, and a finger that has left is over nothing.
    pointer = buttons || type === "pointerleave" || pointerType === "touch" ? undefined : [offsetX, offsetY];
    refresh();
  }

  for (const type of /** @type {const} */ (["pointermove", "pointerup", "pointerleave"])) {
    view.canvas.addEventListener(type, follow);
  }
  session.on("camera", ({ moving }) => moving && !pointer && byId("coordinates").replaceChildren());
  session.on("loaded", refresh);
  view.addEventListener("tap", async (event) => {
    const hit = await session.pick(/** @type {CustomEvent} */ (event).detail.at);
    byId("coordinates").textContent = hit ? describe(hit) : "";
    if (typeof hit?.object !== "string") return byId("properties").hidden || showPanel();
    const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));
    const properties = Object.entries(hit.properties ?? {}).filter(([, value]) => value !== null);
    /** @type {[string, string][]} */
    const rows = properties.map(([name, value]) => [name, text(value)]);
    fillTerms(byId("picked"), [["Position", describe(hit)], ...rows]);
    showPanel("properties", hit.object);
  });
}
