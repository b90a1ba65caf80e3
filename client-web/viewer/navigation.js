// Home, the compass, the zoom buttons and the switches for the mode and the projection.

import { byId } from "./dom.js";
import { throttled } from "./throttle.js";

/** @import { Mode, Session } from "../client/farglobe.js" */

const ZOOM_STEP = 300;
const TURN_SECONDS = 0.7;
/** Below this the ground is flat enough to find the range by trigonometry. */
const LOW = 2e5;

/**
 * @param {HTMLElement} view
 * @param {Session} session
 */
export function setUpNavigation(view, session) {
  /** @returns {[number, number]} */
  const middle = () => [view.clientWidth / 2, view.clientHeight / 2];
  const modeButtons = /** @type {NodeListOf<HTMLElement>} */ (byId("modes").querySelectorAll("[data-mode]"));
  const mercator = byId("mercator");
  let mode = "3d";

  /** The camera as a target in the middle of the picture, where that can be told. */
  async function aim() {
    const hit = await session.pick(middle());
    const { position, pitch = 0, heading } = session.frame?.camera ?? {};
    if (!position || !hit || pitch > -3 || (mode === "3d" && position[2] > LOW)) return { position, pitch, heading };
    const range = (position[2] - hit.position[2]) / Math.sin((-pitch * Math.PI) / 180);
    return { target: hit.position, range: Math.max(range, 1), pitch, heading };
  }

  const settings = async () => (await session.getOutline({ limit: 0 })).scene;

  async function showMode() {
    const scene = await settings();
    mode = scene.mode ?? "3d";
    mercator.ariaPressed = String(scene.projection === "webMercator");
    byId("projections").hidden = mode === "3d";
    for (const button of modeButtons) button.ariaPressed = String(button.dataset.mode === mode);
  }

  byId("home").onclick = () => session.flyTo({});
  byId("zoom-in").onclick = () => session.input({ type: "wheel", at: middle(), delta: -ZOOM_STEP });
  byId("zoom-out").onclick = () => session.input({ type: "wheel", at: middle(), delta: ZOOM_STEP });
  byId("compass").onclick = async () => {
    if ((await settings()).camera?.track) await session.update({ camera: { heading: 0 } });
    else await session.flyTo({ ...(await aim()), heading: 0 }, { duration: TURN_SECONDS });
  };
  for (const button of modeButtons) {
    button.onclick = () => session.morphTo(/** @type {Mode} */ (button.dataset.mode));
  }
  mercator.onclick = () => session.update({ projection: mercator.ariaPressed === "true" ? null : "webMercator" });
  session.on("frame", ({ camera }) => {
    byId("needle").style.rotate = `${Math.round(-camera.heading)}deg`;
  });
  session.on("scene", throttled(showMode));
  showMode();
}
