// The token or ticket that the page was opened with. Both come in the URL's fragment, which no server sees.

import { byId } from "./dom.js";

const STORED_AS = "farglobe token";

const fragment = new URLSearchParams(location.hash.slice(1));
const given = fragment.get("token");
if (given) {
  // Out of the address bar, so that copying the address does not give it away.
  sessionStorage.setItem(STORED_AS, given);
  history.replaceState(null, "", location.pathname + location.search);
}

export const ticket = fragment.get("ticket");
export const credential = ticket ?? sessionStorage.getItem(STORED_AS) ?? undefined;

export function askForToken() {
  const dialog = byId("sign-in", HTMLDialogElement);
  byId("refusal").textContent = credential ? (ticket ? "This link has expired." : "That token was refused.") : "";
  dialog.onsubmit = () => {
    sessionStorage.setItem(STORED_AS, byId("token", HTMLInputElement).value.trim());
    history.replaceState(null, "", location.pathname + location.search);
    location.reload();
  };
  dialog.showModal();
}
