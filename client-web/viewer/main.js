// The page at `/`: the session in its URL, or a new one.

import { FarglobeView } from "../client/farglobe.js";
import { setUpAdding } from "./add.js";
import { askForToken, credential } from "./credential.js";
import { byId, showPanel } from "./dom.js";
import { setUpEditor } from "./editor.js";
import { setUpErrors } from "./errors.js";
import { setUpGallery } from "./gallery.js";
import { setUpLayers } from "./layers.js";
import { setUpNavigation } from "./navigation.js";
import { setUpPicking } from "./picking.js";
import { setUpRendering } from "./rendering.js";
import { setUpSharing } from "./share.js";
import { setUpStatistics } from "./statistics.js";
import { setUpTimeline } from "./timeline.js";
import { setUpUploading } from "./uploading.js";

const query = new URLSearchParams(location.search);
const view = new FarglobeView();
for (const name of ["session", "codecs"]) view.setAttribute(name, query.get(name) ?? "");
Object.assign(view, { id: "view", credential });
document.body.prepend(view);

for (const tab of byId("tabs").querySelectorAll("button")) {
  tab.onclick = () => showPanel(tab.ariaPressed === "true" ? undefined : tab.dataset.panel);
}
byId("close-panel").onclick = () => showPanel();
addEventListener("keydown", ({ key }) => key === "Escape" && showPanel());
setUpErrors(view);

const session = await view.ready.catch((error) => {
  if (error.status === 401) askForToken();
  throw error;
});
query.set("session", session.id);
history.replaceState(null, "", `?${query}${location.hash}`);
document.body.classList.toggle("view-only", session.viewOnly);
byId("view-only").hidden = !session.viewOnly;
view.canvas.focus();

session.on("progress", ({ loaded, pending }) => {
  Object.assign(byId("progress"), { hidden: pending === 0, max: loaded + pending || 1, value: loaded });
});
setUpPicking(view, session);
setUpSharing(view, session);
setUpStatistics(session);
setUpTimeline(session);
if (!session.viewOnly) {
  setUpNavigation(view, session);
  setUpLayers(session);
  setUpRendering(session);
  setUpAdding(view, session);
  setUpUploading(view, session);
  setUpEditor(session);
  setUpGallery(session);
}
