// Links, the view as a curl command, and saving the picture.

import { credential } from "./credential.js";
import { byId, make } from "./dom.js";
import { isLarge } from "./objects.js";

/** @import { Session } from "../client/farglobe.js" */

/** @type {Record<string, [options: object, ending: string]>} */
const DATA_FILES = {
  data: [{ outputs: ["color", "depth", "position", "normals", "objectIds", "featureIds"] }, "zip"],
  report: [{ outputs: "report" }, "json"],
};

const LINK_SECONDS = 24 * 3600;

/**
 * One word for a POSIX shell.
 * @param {string} text
 */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * @param {string} id
 * @param {string} label
 * @param {string} value
 */
function copyable(id, label, value) {
  const field = make("input", { id, value, readOnly: true });
  const button = make("button", { type: "button" }, "Copy");
  button.onclick = async () => {
    field.select();
    // The clipboard API needs a secure context.
    await (navigator.clipboard?.writeText(value) ?? document.execCommand("copy"));
    button.textContent = "Copied";
  };
  return make("div", { className: "row" }, make("label", {}, label, field), button);
}

/**
 * @param {HTMLElement} view
 * @param {Session} session
 */
export function setUpSharing(view, session) {
  /** @param {boolean} viewOnly */
  async function link(viewOnly) {
    const url = new URL(`?session=${viewOnly ? session.viewOnlyId : session.id}`, session.server);
    const ticket = await session.ticket({ viewOnly, lifetime: LINK_SECONDS });
    url.hash = ticket ? `ticket=${ticket}` : "";
    return url.href;
  }

  /** A large scene would not fit on a command line, so that one asks the session. */
  async function curlArguments() {
    const address = (/** @type {string} */ path) => quoted(new URL(path, session.server).href);
    if (isLarge(await session.getOutline({ limit: 0 }))) return address(`v1/sessions/${session.viewOnlyId}/frame`);
    const request = { width: view.clientWidth, height: view.clientHeight, scene: await session.getScene() };
    return `${address("v1/render")} -d ${quoted(JSON.stringify(request))}`;
  }

  async function refresh() {
    if (byId("share").hidden) return;
    const rows = [copyable("view-link", "Link to watch", await link(true))];
    if (!session.viewOnly) {
      const header = credential ? ' -H "Authorization: Bearer $FARGLOBE_TOKEN"' : "";
      const command = `curl --fail -o farglobe.png${header} ${await curlArguments()}`;
      rows.push(
        copyable("control-link", "Link to control", await link(false)),
        copyable("curl", "This view with curl", command),
      );
    }
    byId("links").replaceChildren(...rows);
  }

  byId("share").addEventListener("open", refresh);
  session.on("loaded", refresh);
  byId("save").onclick = async () => {
    const kind = byId("save-format", HTMLSelectElement).value;
    const [options, ending] = DATA_FILES[kind] ?? [{ format: kind }, kind];
    const href = URL.createObjectURL(await session.screenshot(options));
    make("a", { href, download: `farglobe.${ending}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
}
