// <farglobe-view>: a session that fills the element and follows its size and input.

import { secretOf } from "./api.js";
import { followInput } from "./input.js";
import { Session } from "./session.js";

/** @import { Events, Size } from "./protocol.js" */

/** @type {(keyof Events)[]} */
const EVENTS = [
  "frame",
  "camera",
  "scene",
  "clock",
  "span",
  "progress",
  "loaded",
  "tileFailed",
  "renderError",
  "credits",
  "error",
  "state",
];
/** Beyond a 4K screen's worth, the picture at rest takes long and looks no better. */
const MAX_PIXELS = 3840 * 2160;
const MAX_SIDE = 8192;
const RESIZE_MS = 80;
const STATES = { connecting: "Connecting…", open: "", reconnecting: "Reconnecting…" };

const STYLE = `
  :host { display: block; position: relative; height: 400px; overflow: hidden; font: 12px/1.4 system-ui, sans-serif; }
  :host([hidden]), :empty:not(canvas) { display: none; }
  canvas { position: absolute; width: 100%; height: 100%; object-fit: cover; outline: none; touch-action: none; cursor: grab; }
  canvas:active { cursor: grabbing; }
  canvas.view-only { touch-action: auto; cursor: default; }
  div { position: absolute; box-sizing: border-box; max-width: 100%; background: #000a; color: #fff; pointer-events: none; }
  [part="credits"] { right: 0; bottom: 0; max-height: 25%; padding: 2px 6px; overflow: hidden; font-size: 11px; border-top-left-radius: 6px; }
  [part="status"] { top: 50%; left: 50%; translate: -50% -50%; padding: 8px 14px; font-size: 14px; border-radius: 8px; }
`;

export class FarglobeView extends HTMLElement {
  static observedAttributes = ["server", "session", "scene", "codecs"];

  /**
   * Set once `ready` has resolved.
   * @type {Session | undefined}
   */
  session;
  /**
   * Used in place of the `ticket` attribute. A page may set it before the element is defined.
   * @type {import("./api.js").Credential | undefined}
   */
  credential = Reflect.get(this, "credential");
  /** The element's canvas. */
  canvas = document.createElement("canvas");
  #credits = document.createElement("div");
  #status = document.createElement("div");
  /** @type {Promise<Session> | undefined} */
  #ready;
  /** @type {AbortController | undefined} */
  #showing;
  /**
   * The session that this element made, to come back to when it is moved in the page.
   * @type {string | undefined}
   */
  #made;

  constructor() {
    super();
    const style = new CSSStyleSheet();
    style.replaceSync(STYLE);
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [style];
    Object.assign(this.canvas, {
      tabIndex: 0,
      role: "application",
      ariaLabel: "Globe. Arrow keys move; plus and minus zoom.",
    });
    this.#credits.part.add("credits");
    this.#status.part.add("status");
    this.#status.role = "status";
    root.append(this.canvas, this.#credits, this.#status);
  }

  /**
   * The session that the attributes ask for.
   * @returns {Promise<Session>}
   */
  get ready() {
    this.#ready ??= this.#show();
    return this.#ready;
  }

  connectedCallback() {
    // Later, so that attributes set in one go start one session. A failure shows in the element.
    queueMicrotask(() => this.isConnected && this.ready.catch(() => {}));
  }

  disconnectedCallback() {
    this.#showing?.abort();
    this.#ready = this.session = undefined;
  }

  /**
   * @param {string} name
   * @param {string | null} before
   * @param {string | null} now
   */
  attributeChangedCallback(name, before, now) {
    if (before === now) return;
    // A new session for each scene would leave the old ones on the server for an hour.
    if (name === "scene" && !this.getAttribute("session") && this.session && this.session.state !== "closed") {
      this.#ready = this.#replaceScene(this.session, now || "{}");
      return this.connectedCallback();
    }
    if (name !== "codecs") this.#made = undefined;
    this.disconnectedCallback();
    this.connectedCallback();
  }

  async #show() {
    this.#showing = new AbortController();
    const { signal } = this.#showing;
    this.#status.textContent = "Connecting…";
    try {
      const session = await this.#open();
      if (signal.aborted) session.close();
      else this.#follow(session, signal);
      return session;
    } catch (error) {
      throw this.#reported(error, !signal.aborted);
    }
  }

  /**
   * @param {Session} session
   * @param {string} json
   */
  async #replaceScene(session, json) {
    try {
      // In turn, or an earlier scene could arrive later.
      await this.#ready?.catch(() => {});
      await session.setScene(JSON.parse(json));
      return session;
    } catch (error) {
      throw this.#reported(error, session === this.session);
    }
  }

  /**
   * @param {unknown} error
   * @param {boolean} isCurrent
   */
  #reported(error, isCurrent) {
    const { message, status = 0 } = /** @type {import("./api.js").Problem} */ (error);
    if (isCurrent) this.#status.textContent = message;
    this.dispatchEvent(new CustomEvent("error", { detail: { status, detail: message } }));
    return error;
  }

  async #open() {
    const [server, id, scene, names] = FarglobeView.observedAttributes.map(
      (name) => this.getAttribute(name) || undefined,
    );
    const codecs = /** @type {("h264" | "jpeg")[] | undefined} */ (names?.split(",").map((name) => name.trim()));
    const credential = () => secretOf(this.credential ?? this.getAttribute("ticket") ?? undefined);
    const options = { server, codecs, credential, canvas: this.canvas, size: this.#size() };
    const create = () => Session.create({ ...options, scene: JSON.parse(scene ?? "{}") });
    if (id) return Session.join(id, options);
    if (!this.#made) return create();
    return Session.join(this.#made, options).catch((problem) =>
      problem.status === 404 ? create() : Promise.reject(problem),
    );
  }

  /**
   * @param {Session} session
   * @param {AbortSignal} signal
   */
  #follow(session, signal) {
    this.session = session;
    this.#made = session.id;
    this.canvas.classList.toggle("view-only", session.viewOnly);
    signal.addEventListener("abort", () => session.close());
    const emit = (/** @type {string} */ name, /** @type {object} */ detail) =>
      this.dispatchEvent(new CustomEvent(name, { detail }));
    for (const name of EVENTS) session.on(name, (detail) => emit(name, detail), { signal });
    followInput(this.canvas, session, (at) => emit("tap", { at }), signal);

    const say = (/** @type {string} */ text) => {
      if (this.#status.textContent !== text) this.#status.textContent = text;
    };
    const sayState = (/** @type {string | undefined} */ detail) =>
      session.state === "closed"
        ? detail && say(`Disconnected: ${detail}.`)
        : say([STATES[session.state], detail].filter(Boolean).join(" "));
    session.on("state", ({ detail }) => sayState(detail), { signal });
    session.on("renderError", ({ detail }) => say(detail), { signal });
    session.on("frame", () => sayState(undefined), { signal });
    session.on(
      "credits",
      ({ credits, drawn }) => {
        this.#credits.replaceChildren(...(credits.length ? [credits.join(" · ")] : []));
        // They stay for screen readers.
        this.#credits.style.opacity = drawn ? "0" : "";
      },
      { signal },
    );
    this.#followSize(session, signal);
  }

  /**
   * @param {Session} session
   * @param {AbortSignal} signal
   */
  #followSize(session, signal) {
    /** @type {number | undefined} */
    let timer;
    const resize = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.clientWidth && this.clientHeight && session.resize(this.#size()), RESIZE_MS);
    };
    const observer = new ResizeObserver(resize);
    observer.observe(this);
    signal.addEventListener("abort", () => observer.disconnect());
    // The ratio changes with the zoom and the screen, and a query matches only one value of it.
    const watchRatio = () => {
      matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watchRatio, {
        once: true,
        signal,
      });
      resize();
    };
    watchRatio();
  }

  /** @returns {Size} */
  #size() {
    const [width, height] = [this.clientWidth, this.clientHeight].map((side) => Math.min(Math.max(side, 1), MAX_SIDE));
    const most = Math.min(Math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / Math.max(width, height), 8);
    return { width, height, pixelRatio: Math.max(Math.min(devicePixelRatio, most), 0.25) };
  }
}

if (!customElements.get("farglobe-view")) customElements.define("farglobe-view", FarglobeView);
