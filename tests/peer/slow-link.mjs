// A TCP relay on loopback with a limited rate, a delay, and a buffer without bound, like a bad router.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const PACKET_BYTES = 1400;

/**
 * @param {string} url
 * @param {{bitsPerSecond: number, delayMs: number}} link Each way.
 * @returns {Promise<{url: string, close: () => void}>}
 */
export async function slowLink(url, { bitsPerSecond, delayMs }) {
  /**
   * @param {import("node:net").Socket} from
   * @param {import("node:net").Socket} to
   * @param {{freeAt: number}} wire
   */
  function relay(from, to, wire) {
    /** @type {{due: number, packet: Buffer}[]} */
    const queue = [];
    function deliver() {
      while (queue[0]?.due <= performance.now()) to.write(queue.shift().packet);
      if (queue.length) setTimeout(deliver, queue[0].due - performance.now());
    }
    from.on("data", (/** @type {Buffer} */ bytes) => {
      const wasEmpty = !queue.length;
      for (let start = 0; start < bytes.length; start += PACKET_BYTES) {
        const packet = bytes.subarray(start, start + PACKET_BYTES);
        wire.freeAt = Math.max(wire.freeAt, performance.now()) + (8000 * packet.length) / bitsPerSecond;
        queue.push({ due: wire.freeAt + delayMs, packet });
      }
      if (wasEmpty) deliver();
    });
    from.on("close", () => to.destroy()).on("error", () => {});
  }

  const [up, down] = [{ freeAt: 0 }, { freeAt: 0 }];
  const server = createServer({ noDelay: true }, (client) => {
    const service = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    relay(client, service, up);
    relay(service, client, down);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
