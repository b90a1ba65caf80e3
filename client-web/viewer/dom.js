// Building the page. Text only ever goes in as text.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [_kind]
 * @returns {T}
 */
export const byId = (id, _kind) => /** @type {T} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} icon
 * @param {string} title
 * @param {() => void} onclick
 */
export function iconButton(icon, title, onclick) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#${icon}-icon`);
  svg.append(use);
  return make("button", { type: "button", title, onclick }, svg);
}

/**
 * @param {HTMLElement} list
 * @param {[string, string][]} rows
 */
export function fillTerms(list, rows) {
  list.replaceChildren(...rows.flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]));
}

/**
 * Shows one section of the panel, which gets an `open` event; or, with no name, closes the panel.
 * @param {string} [name]
 * @param {string} [title]
 */
export function showPanel(name, title) {
  byId("panel").hidden = !name;
  for (const section of byId("panel").querySelectorAll("section")) section.hidden = section.id !== name;
  for (const tab of byId("tabs").querySelectorAll("button")) tab.ariaPressed = String(tab.dataset.panel === name);
  if (!name) return;
  byId("panel-title").textContent = title ?? byId(name).ariaLabel;
  byId(name).dispatchEvent(new Event("open"));
}
