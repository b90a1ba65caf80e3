// A client of farglobe's WebSocket that asks for one thing at a time.
import { on, once } from "node:events";
import WebSocket from "ws";
import { call } from "./client.mjs";

/** @typedef {{select: number, draw: number}} Timing */
/**
 * @typedef {object} Stream
 * @property {(patch: object) => Promise<Timing>} frameAfter Waits for the fully loaded frame that shows the patch.
 * @property {(patch: object, at: number[]) => Promise<unknown>} pickAfter
 * @property {() => Promise<unknown>} close Also deletes the session.
 */

/**
 * @param {string} server
 * @param {object} request A session's scene and size.
 * @returns {Promise<Stream>}
 */
export async function openSteppedStream(server, request) {
  const { id } = await call(server, "POST", "/v1/sessions", { ...request, stream: { render: "stepped" } });
  const socket = new WebSocket(`${server.replace("http", "ws")}/v1/sessions/${id}/stream`);
  const messages = on(socket, "message", { close: ["close"] });
  const send = (/** @type {object} */ message) => socket.send(JSON.stringify(message));
  await once(socket, "open");

  /** @param {(message: any) => boolean} isWanted Sees events, and the headers of whole pictures. */
  async function next(isWanted) {
    for (;;) {
      const { value, done } = await messages.next();
      if (done) throw new Error("the stream closed");
      const [bytes, isBinary] = value;
      const imageStart = isBinary ? 4 + bytes.readUInt32LE() : 0;
      const message = JSON.parse(isBinary ? bytes.subarray(4, imageStart) : bytes);
      if (message.detail) throw new Error(message.detail);
      if (isBinary) send({ type: "ack", frame: message.frame });
      const isPartial = isBinary && message.offset + bytes.length - imageStart < message.length;
      if (!isPartial && isWanted(message)) return message;
    }
  }

  let steps = 0;
  return {
    async frameAfter(patch) {
      send({ type: "patch", patch });
      send({ type: "step" });
      steps++;
      return (await next(({ frame, step }) => frame && step === steps)).timing;
    },
    pickAfter(patch, at) {
      send({ type: "patch", patch });
      send({ type: "pick", at });
      return next(({ type }) => type === "picked");
    },
    close() {
      socket.terminate();
      return call(server, "DELETE", `/v1/sessions/${id}`);
    },
  };
}
