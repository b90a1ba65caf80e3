// The example scenes that are built into the service.

import { byId, make } from "./dom.js";

/** @import { Session } from "../client/farglobe.js" */

/** @param {string} name */
const titleOf = (name) =>
  name
    .replaceAll("-", " ")
    .replace("geojson", "GeoJSON")
    .replace("czml", "CZML")
    .replace(/^./, (letter) => letter.toUpperCase());

/** @param {Session} session */
export function setUpGallery(session) {
  const urlOf = (/** @type {string} */ file) => new URL(`gallery/${file}`, session.server);
  const read = async (/** @type {string} */ file) => (await fetch(urlOf(file))).json();
  const report = (/** @type {Error} */ { message }) => byId("gallery-error").replaceChildren(message);

  /** @param {string} name */
  async function show(name) {
    byId("gallery-error").textContent = "";
    // A flight or coasting would carry on over the example's camera.
    await session.stop();
    await session.setScene((await read(`${name}.json`)).scene);
  }

  /** @param {string} name */
  function card(name) {
    const picture = make("img", { src: urlOf(`${name}.jpg`), alt: "" });
    return make("button", { type: "button", name, onclick: () => show(name).catch(report) }, picture, titleOf(name));
  }

  const list = async () => byId("examples").replaceChildren(...(await read("index.json")).map(card));
  byId("gallery").addEventListener("open", () => byId("examples").hasChildNodes() || list().catch(report));
}
