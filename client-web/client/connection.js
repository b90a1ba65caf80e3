// A WebSocket that comes back by itself, and matches replies to requests.

import { Problem } from "./api.js";

/** @import { Header, State } from "./protocol.js" */

/**
 * @typedef {object} Owner
 * @property {(wasRefused: boolean) => Promise<URL>} address Fails with the reason if there is no way in, which a WebSocket does not.
 * @property {(state: State, cause?: Problem) => void} changed
 * @property {(message: any) => void} event
 * @property {(header: Header, bytes: Uint8Array<ArrayBuffer>, acknowledge: () => void) => void} frame
 */

/** @typedef {{message: {type: string}, sends: number, resolve: (reply: any) => void, reject: (error: Error) => void}} Request */

const PROTOCOL = "farglobe.v1";
const NORMAL_CLOSURE = 1000;
const RETRY_MS = [200, 3000];
/** A dead link says nothing. When input gets no answer for this long it is pinged, and after as long again, dropped. */
const SILENCE_MS = 4000;
/** A message that is too large ends every socket that carries it. */
const MAX_SENDS = 3;

export class Connection {
  /** @type {State} */
  state = "connecting";
  #owner;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, Request>} */
  #requests = new Map();
  #lastId = 0;
  #attempts = 0;
  #failures = 0;
  #wasRefused = false;
  /** @type {number | undefined} */
  #timer;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
    this.#open();
  }

  /**
   * Is dropped while the socket is not open.
   * @param {object} message
   * @returns {number} Its id.
   */
  send(message) {
    this.#transmit({ ...message, id: ++this.#lastId });
    return this.#lastId;
  }

  /**
   * Waits for the socket if need be.
   * @param {{type: string} & Record<string, unknown>} message
   * @returns {Promise<any>}
   */
  request(message) {
    return new Promise((resolve, reject) => {
      if (this.state === "closed") throw new Problem({ status: 410, detail: "the session is closed" });
      this.#requests.set(this.send(message), { message, sends: Number(this.state === "open"), resolve, reject });
    });
  }

  /** @param {Problem} cause */
  close(cause) {
    if (this.state === "closed") return;
    this.#abandon();
    for (const { reject } of this.#requests.values()) reject(cause);
    this.#requests.clear();
    this.#become("closed", cause);
  }

  async #open() {
    const attempt = ++this.#attempts;
    this.#timer = setTimeout(() => this.#reconnect(), 3 * SILENCE_MS);
    const address = await this.#owner.address(this.#wasRefused).catch((/** @type {Error} */ error) => error);
    if (attempt !== this.#attempts) return;
    if (address instanceof Problem && [401, 403, 404, 422].includes(address.status)) return this.close(address);
    if (address instanceof Error) return this.#reconnect(address instanceof Problem ? address : undefined);
    const socket = new WebSocket(address, PROTOCOL);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => this.#receive(socket, data);
    socket.onclose = ({ code, reason }) =>
      code === NORMAL_CLOSURE && reason ? this.close(new Problem({ status: 410, detail: reason })) : this.#reconnect();
    this.#socket = socket;
    this.#wasRefused = true;
  }

  /** @param {object} message */
  #transmit(message) {
    if (this.state !== "open") return;
    this.#socket?.send(JSON.stringify(message));
    this.#timer ??= setTimeout(() => {
      this.send({ type: "ping" });
      this.#timer = setTimeout(() => this.#reconnect(), SILENCE_MS);
    }, SILENCE_MS);
  }

  /**
   * @param {WebSocket} socket
   * @param {string | ArrayBuffer} data
   */
  #receive(socket, data) {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (typeof data === "string") return this.#read(JSON.parse(data));
    const arrived = performance.now();
    const length = new DataView(data).getUint32(0, true);
    /** @type {Header} */
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    this.#owner.frame(header, new Uint8Array(data, 4 + length), () => {
      const ack = { type: "ack", frame: header.frame, held: Math.round(performance.now() - arrived) };
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(ack));
    });
  }

  /** @param {any} message */
  #read(message) {
    if (message.type === "hello") this.#greeted();
    const request = this.#requests.get(message.id);
    this.#requests.delete(message.id);
    if (!request) this.#owner.event(message);
    else if (message.type === "error") request.reject(new Problem(message));
    else request.resolve(message);
  }

  #greeted() {
    this.#failures = 0;
    this.#wasRefused = false;
    this.state = "open";
    for (const [id, request] of this.#requests) {
      this.#transmit({ ...request.message, id });
      request.sends++;
    }
    this.#become("open");
  }

  /** @param {Problem} [cause] */
  #reconnect(cause) {
    this.#abandon();
    const [oldest] = this.#requests;
    if (this.state === "open" && oldest?.[1].sends >= MAX_SENDS) {
      this.#requests.delete(oldest[0]);
      oldest[1].reject(
        new Problem({ status: 413, detail: "the message ends its connection; it is probably too large" }),
      );
    }
    // The other requests can be repeated without harm.
    for (const [id, { message, sends, resolve, reject }] of this.#requests) {
      if (!sends || !["fly", "step"].includes(message.type)) continue;
      this.#requests.delete(id);
      if (message.type === "fly") resolve({ interrupted: true });
      else reject(new Problem({ status: 503, detail: "the connection was lost during the step" }));
    }
    const delay = Math.min(RETRY_MS[0] * 2 ** this.#failures++, RETRY_MS[1]) * (0.5 + Math.random() / 2);
    this.#timer = setTimeout(() => this.#open(), delay);
    this.#become("reconnecting", cause);
  }

  #abandon() {
    this.#attempts++;
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  /**
   * @param {State} state
   * @param {Problem} [cause]
   */
  #become(state, cause) {
    this.state = state;
    this.#owner.changed(state, cause);
  }
}
