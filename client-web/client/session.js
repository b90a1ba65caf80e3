// A session on a farglobe service, shown on a canvas.

import { call, Problem, put, secretOf } from "./api.js";
import { timeAfter } from "./clock.js";
import { Connection } from "./connection.js";
import { canDecodeH264, Painter } from "./painter.js";

/** @import { Destination, Events, Frame, Header, Hit, Inspection, Mode, Outline, Point, Scene, Size, Span, StreamSettings } from "./protocol.js" */

/**
 * @typedef {object} Options
 * @property {string | URL} [server] By default, the service that this module came from.
 * @property {import("./api.js").Credential} [credential] If the service has a token.
 * @property {HTMLCanvasElement} [canvas] By default, a new one.
 * @property {Size} [size] By default, the session's.
 * @property {("h264" | "jpeg")[]} [codecs] For a moving view; by default, all that this browser decodes.
 */

/** @typedef {{id: string, viewOnlyId: string, stream: StreamSettings}} Description */

/** After this many in a row, H.264 is given up. */
const MAX_DECODER_FAILURES = 3;
/** Frames without one that clear the count. */
const FRAMES_TO_FORGIVE = 30;
const MAX_TIMED_INPUTS = 1000;
const SOCKET_TICKET_SECONDS = 60;

/** @param {Options} options */
const serverOf = ({ server }) =>
  server ? new URL(String(server).replace(/\/?$/, "/"), location.href) : new URL("../", import.meta.url);

/** @param {string} path */
function fileRoute(path) {
  const names = path.split("/");
  // A browser would resolve these, and so make another call.
  if (names.some((name) => ["", ".", ".."].includes(name))) {
    throw new Problem({ status: 422, detail: `path: "${path}" has a part that is empty or only one or two dots` });
  }
  return `/files/${names.map(encodeURIComponent).join("/")}`;
}

export class Session extends EventTarget {
  /**
   * The picture on the canvas.
   * @type {Frame | undefined}
   */
  frame;
  /**
   * The time that the scene's data covers.
   * @type {Span | null}
   */
  span = null;
  /** @type {{event: Events["clock"], heardAt: number} | undefined} */
  #clock;
  #size;
  #codecs;
  #credential;
  #stream;
  #connection;
  #painter;
  #decoderTrouble = 0;
  #closing = new AbortController();
  /** @type {Set<{isEnough: (frame: Frame) => boolean, resolve: () => void, reject: (error: Error) => void}>} */
  #waiting = new Set();
  /** @type {Map<number, number>} */
  #inputTimes = new Map();

  /**
   * Starts a new session.
   * @param {Options & {scene?: Scene, stream?: StreamSettings}} [options]
   * @returns {Promise<Session>}
   */
  static async create(options = {}) {
    const { scene, stream, size = { width: 1280, height: 720 } } = options;
    const reply = await call(new URL("v1/sessions", serverOf(options)), options.credential, "POST", {
      scene,
      stream,
      ...size,
    });
    return Session.#start(await reply.json(), options);
  }

  /**
   * @param {string} id A session's own id, or its view-only one.
   * @param {Options} [options]
   * @returns {Promise<Session>}
   */
  static async join(id, options = {}) {
    const reply = await call(new URL(`v1/sessions/${encodeURIComponent(id)}`, serverOf(options)), options.credential);
    return Session.#start(await reply.json(), options);
  }

  /**
   * @param {Description} description
   * @param {Options} options
   */
  static async #start(description, options) {
    const canH264 = await canDecodeH264();
    const codecs = (options.codecs ?? ["h264", "jpeg"]).filter((codec) => codec !== "h264" || canH264);
    return new Session(description, { ...options, codecs: codecs.length ? codecs : ["jpeg"] });
  }

  /**
   * @private
   * @param {Description} description
   * @param {Options} options
   */
  constructor({ id, viewOnlyId, stream }, options) {
    super();
    this.id = id;
    this.viewOnlyId = viewOnlyId;
    this.viewOnly = id === viewOnlyId;
    this.server = serverOf(options);
    this.canvas = options.canvas ?? document.createElement("canvas");
    this.#size = options.size;
    this.#codecs = String(options.codecs);
    this.#credential = options.credential;
    this.#stream = stream;
    this.#painter = new Painter(this.canvas, {
      painted: (frame) => this.#painted(frame),
      failed: (header, error) => this.#recover(header, error),
    });
    this.#connection = new Connection({
      address: (wasRefused) => this.#streamAddress(wasRefused),
      changed: (state, cause) => this.#changed(state, cause),
      event: ({ type, ...detail }) => this.#heard(type, detail),
      frame: (header, bytes, acknowledge) => this.#painter.take(header, bytes, acknowledge),
    });
    const followVisibility = () => this.#connection.send({ type: document.hidden ? "pause" : "resume" });
    document.addEventListener("visibilitychange", followVisibility, { signal: this.#closing.signal });
  }

  get state() {
    return this.#connection.state;
  }

  /** The scene's clock, if it has one. */
  get clock() {
    return this.#clock?.event.clock ?? null;
  }

  /** The scene's time now, in milliseconds since 1970. With a clock it runs on between frames. */
  get time() {
    if (!this.#clock?.event.clock) return this.frame?.sceneTime;
    return timeAfter(this.#clock.event, performance.now() - this.#clock.heardAt);
  }

  /**
   * Listens for an event's `detail`.
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {(detail: Events[Name]) => void} listener
   * @param {AddEventListenerOptions} [options]
   */
  on(name, listener, options) {
    this.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), options);
  }

  /**
   * Applies a JSON Merge Patch. Resolves when the change is on the canvas: with what it loads, unless it only
   * moves the camera. In a stepped session that takes a step, so there it resolves once the patch is accepted.
   * @param {Scene} patch
   * @returns {Promise<void>}
   */
  async update(patch) {
    const { revision } = await this.#connection.request({ type: "patch", patch });
    const follows = patch.camera?.fit || patch.camera?.track;
    const onlyMoves = Object.keys(patch).every((member) => member === "camera") && !follows;
    await this.#shown(revision, onlyMoves);
  }

  /**
   * As `update`, with a whole scene.
   * @param {Scene} scene
   * @returns {Promise<void>}
   */
  async setScene(scene) {
    await this.#call("/scene", "PUT", scene);
    await this.#shown((await this.#connection.request({ type: "ping" })).revision, false);
  }

  /** @returns {Promise<Scene>} */
  async getScene() {
    return (await this.#call("/scene")).json();
  }

  /**
   * The scene with only a short list of its objects, which stays cheap however many it has.
   * @param {{filter?: string, limit?: number}} [options]
   * @returns {Promise<Outline>}
   */
  async getOutline({ filter = "", limit = 100 } = {}) {
    return (await this.#call(`/outline?${new URLSearchParams({ filter, limit: String(limit) })}`)).json();
  }

  /**
   * Says what a URL or an upload is, and gives a scene that shows it.
   * @param {Scene} source A `url`, and any members that are known.
   * @param {{role?: "imagery" | "terrain", timeout?: number}} [options]
   * @returns {Promise<Inspection>}
   */
  async inspect(source, options = {}) {
    return (await this.#call("/inspect", "POST", { source, ...options })).json();
  }

  /**
   * Sets the scene's time, and resolves as `update` does.
   * @param {Date | number} time A number is milliseconds since 1970.
   * @returns {Promise<void>}
   */
  async seek(time) {
    await this.update({ time: new Date(time).toISOString() });
  }

  /**
   * @param {Destination} destination
   * @param {{duration?: number}} [options] In seconds.
   * @returns {Promise<boolean>} True once it is seen to have arrived; false if it was interrupted.
   */
  async flyTo({ rectangle, ...members }, { duration } = {}) {
    const camera = rectangle && !Object.keys(members).length ? undefined : members;
    const { interrupted, revision } = await this.#connection.request({ type: "fly", camera, rectangle, duration });
    if (!interrupted) await this.#shown(revision, true);
    return !interrupted;
  }

  /**
   * Changes the scene's `mode` by an animation. The user's input completes it at once.
   * @param {Mode} mode
   * @param {{duration?: number}} [options] In seconds.
   * @returns {Promise<boolean>} True once the mode is on the canvas; false if something else set `mode` or `morph`.
   */
  async morphTo(mode, { duration } = {}) {
    const { interrupted, revision } = await this.#connection.request({ type: "morph", to: mode, duration });
    if (!interrupted) await this.#shown(revision, true);
    return !interrupted;
  }

  /**
   * Ends a flight or coasting, and completes a morph.
   * @returns {Promise<void>}
   */
  async stop() {
    await this.#connection.request({ type: "stop" });
  }

  /**
   * @param {Point} at
   * @returns {Promise<Hit | null>}
   */
  async pick(at) {
    return (await this.#connection.request({ type: "pick", at })).hit;
  }

  /**
   * Heights, ray hits and the like: see `docs/queries.md`.
   * @param {Scene} queries
   * @returns {Promise<Scene>}
   */
  async query(queries) {
    return (await this.#call("/query", "POST", queries)).json();
  }

  /**
   * The scene, fully loaded, at the session's size.
   * @param {{format?: "png" | "jpeg" | "webp", quality?: number, timeout?: number, onError?: "fail" | "partial", outputs?: string | string[], dataFormat?: "tiff" | "npy"}} [options]
   * @returns {Promise<Blob>}
   */
  async screenshot(options = {}) {
    const query = new URLSearchParams(Object.entries(options).map(([name, value]) => [name, String(value)]));
    return (await this.#call(`/frame?${query}`)).blob();
  }

  /**
   * Adds a file to the session, or replaces the one at that path.
   * @param {string} path
   * @param {Blob} blob
   * @param {import("./api.js").UploadOptions} [options]
   * @returns {Promise<string>} The URL by which the scene names it.
   */
  async upload(path, blob, options = {}) {
    await put(this.#url(fileRoute(path)), this.#credential, blob, options);
    return `upload://${path.replace(/[%?#]|\s$/g, encodeURIComponent)}`;
  }

  /** @returns {Promise<{path: string, size: number}[]>} */
  async listFiles() {
    return (await (await this.#call("/files")).json()).files;
  }

  /**
   * @param {string} path
   * @returns {Promise<void>}
   */
  async deleteFile(path) {
    await this.#call(fileRoute(path), "DELETE");
  }

  /**
   * Replaces the session's stream settings.
   * @param {StreamSettings} settings
   * @returns {Promise<void>}
   */
  async configure(settings) {
    await this.#connection.request({ ...settings, type: "configure" });
    this.#stream = settings;
  }

  /**
   * Draws one frame of a stepped session, fully loaded.
   * @returns {Promise<void>}
   */
  async step() {
    const { step } = await this.#connection.request({ type: "step" });
    await this.#until((frame) => frame.step >= step && frame.exact);
  }

  /** @param {Size} size */
  resize(size) {
    this.#size = size;
    this.#connection.send({ ...size, type: "resize" });
  }

  /**
   * Sends a `pointer`, `wheel` or `keys` message.
   * @param {object} message
   * @param {number} [time] When it happened, by `performance.now()`.
   */
  input(message, time = performance.now()) {
    if (this.#inputTimes.size >= MAX_TIMED_INPUTS) this.#inputTimes.clear();
    this.#inputTimes.set(this.#connection.send(message), time);
  }

  /**
   * A ticket to this session alone: for `id`, or with `viewOnly` for `viewOnlyId`. None is needed without a credential.
   * @param {{viewOnly?: boolean, lifetime?: number}} [options] In seconds.
   * @returns {Promise<string | undefined>}
   */
  async ticket(options = {}) {
    if (await secretOf(this.#credential)) return (await (await this.#call("/tickets", "POST", options)).json()).ticket;
  }

  /** Leaves the session, which lives on for others. */
  close() {
    this.#connection.close(new Problem({ status: 410, detail: "the session is closed" }));
  }

  /**
   * Ends the session for everyone.
   * @returns {Promise<void>}
   */
  async destroy() {
    await this.#call("", "DELETE");
    this.close();
  }

  /** @param {string} path */
  #url(path) {
    return new URL(`v1/sessions/${this.id}${path}`, this.server);
  }

  /**
   * @param {string} path
   * @param {string} [method]
   * @param {unknown} [body]
   */
  #call(path, method, body) {
    return call(this.#url(path), this.#credential, method, body);
  }

  /** @param {boolean} wasRefused */
  async #streamAddress(wasRefused) {
    const members = Object.entries({ ...this.#size, codecs: this.#codecs });
    const path = `/stream?${new URLSearchParams(members.map(([name, value]) => [name, String(value)]))}`;
    const url = this.#url(path);
    if (wasRefused) {
      await this.#call(path).catch((/** @type {Problem} */ problem) => {
        if ([422, 503].includes(problem.status)) throw problem;
      });
    }
    // A WebSocket can carry a secret only in its URL, so it gets one that is soon worthless.
    const ticket = await this.ticket({ lifetime: SOCKET_TICKET_SECONDS });
    if (ticket) url.searchParams.set("ticket", ticket);
    else await this.#call("");
    url.protocol = url.protocol.replace("http", "ws");
    return url;
  }

  /**
   * @param {number} revision
   * @param {boolean} mayBeLoading
   */
  async #shown(revision, mayBeLoading) {
    if (this.#stream.render === "stepped") return;
    await this.#until((frame) => frame.revision >= revision && (mayBeLoading || frame.pending === 0));
  }

  /**
   * @param {(frame: Frame) => boolean} isEnough
   * @returns {Promise<void>}
   */
  #until(isEnough) {
    return new Promise((resolve, reject) => {
      if (this.frame && isEnough(this.frame)) resolve();
      else if (this.state === "closed") reject(this.#closing.signal.reason);
      else this.#waiting.add({ isEnough, resolve, reject });
    });
  }

  /** @param {Error} error */
  #failWaiting(error) {
    for (const { reject } of this.#waiting) reject(error);
    this.#waiting.clear();
  }

  /** @param {Frame} frame */
  #painted(frame) {
    const inputTime = this.#inputTimes.get(frame.input ?? 0);
    if (inputTime !== undefined && !frame.exact) frame.latency = performance.now() - inputTime;
    for (const id of this.#inputTimes.keys()) if (id <= (frame.input ?? 0)) this.#inputTimes.delete(id);
    if (frame.codec === "h264") this.#decoderTrouble = Math.max(0, this.#decoderTrouble - 1 / FRAMES_TO_FORGIVE);
    this.frame = frame;
    for (const waiter of this.#waiting) if (waiter.isEnough(frame) && this.#waiting.delete(waiter)) waiter.resolve();
    this.#emit("frame", frame);
  }

  /**
   * @param {Header} header
   * @param {unknown} error
   */
  #recover({ codec }, error) {
    if (codec !== "h264") return this.#emit("error", { status: 0, detail: `cannot show a frame: ${error}` });
    if (++this.#decoderTrouble > MAX_DECODER_FAILURES - 1) this.#codecs = "jpeg";
    if (!document.hidden) this.#connection.send({ type: "resume", codecs: this.#codecs });
  }

  /**
   * @param {Events["state"]["state"]} state
   * @param {Problem} [cause]
   */
  #changed(state, cause) {
    if (state === "open") {
      // It may have changed while the socket was opening.
      if (this.#size) this.resize(this.#size);
      if (document.hidden) this.#connection.send({ type: "pause" });
    }
    if (cause && state === "closed") {
      this.#closing.abort(cause);
      this.#painter.release();
      this.#failWaiting(cause);
    }
    this.#emit("state", { state, detail: cause?.message });
  }

  /**
   * @param {string} type
   * @param {any} detail
   */
  #heard(type, detail) {
    if (type === "renderError") this.#failWaiting(new Problem(detail));
    if (type === "clock") this.#clock = { event: detail, heardAt: performance.now() };
    if (type === "span") this.span = detail.span;
    // A new socket tells only of what there is, and these may have gone meanwhile.
    if (type === "hello" && this.clock) this.#heard("clock", { clock: null, time: this.time, running: false });
    if (type === "hello" && this.span) this.#heard("span", { span: null });
    if (type !== "done" && type !== "hello") this.#emit(type, detail);
  }

  /**
   * @param {string} name
   * @param {object} detail
   */
  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
