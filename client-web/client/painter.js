// Decodes frames and puts them on a canvas, in order.

/** @import { Frame, Header } from "./protocol.js" */

/** A decoder that keeps a frame for this long is taken to be lost. */
const DECODER_PATIENCE_MS = 1500;

/** `VideoDecoder` needs a secure context, and some browsers have it without H.264. */
export async function canDecodeH264() {
  if (typeof VideoDecoder === "undefined") return false;
  const { supported } = await VideoDecoder.isConfigSupported({ codec: "avc1.42c02a", optimizeForLatency: true });
  return Boolean(supported);
}

/**
 * @param {Header} header
 * @param {Uint8Array<ArrayBuffer>[]} parts
 * @returns {Promise<ImageBitmap | VideoFrame>}
 */
async function decodeImage({ codec }, parts) {
  if (codec !== "jpeg" || parts.length > 1 || typeof ImageDecoder === "undefined") {
    return createImageBitmap(new Blob(parts), { colorSpaceConversion: "none" });
  }
  // A blob's trip through the browser's main process costs more than the decoding.
  const decoder = new ImageDecoder({ type: "image/jpeg", data: parts[0] });
  return (await decoder.decode().finally(() => decoder.close())).image;
}

export class Painter {
  #context;
  #listener;
  #queue = Promise.resolve();
  /** @type {Uint8Array<ArrayBuffer>[]} */
  #parts = [];
  /** @type {VideoDecoder | undefined} */
  #decoder;
  /** @type {{resolve: (frame: VideoFrame) => void, reject: (error: unknown) => void} | undefined} */
  #awaited;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{painted: (frame: Frame) => void, failed: (header: Header, error: unknown) => void}} listener
   */
  constructor(canvas, listener) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#listener = listener;
  }

  /**
   * @param {Header} header
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @param {() => void} done Called once they are dealt with, so that no more come than this device can show.
   */
  take(header, bytes, done) {
    if (header.offset === 0) this.#parts = [];
    this.#parts.push(bytes);
    const parts = header.offset + bytes.length === header.length ? this.#parts.splice(0) : undefined;
    this.#queue = this.#queue
      .then(() => parts && this.#paint(header, parts))
      .catch((error) => {
        this.release();
        this.#listener.failed(header, error);
      })
      .finally(done);
  }

  /** Gives the video decoder back. Browsers take idle ones away in any case. */
  release() {
    if (this.#decoder?.state !== "closed") this.#decoder?.close();
    this.#decoder = undefined;
  }

  /**
   * @param {Header} header
   * @param {Uint8Array<ArrayBuffer>[]} parts
   */
  async #paint(header, parts) {
    const began = performance.now();
    // After a failure, packets that were already on their way have nothing to follow.
    if (!header.key && !this.#decoder) return;
    const image = await (header.codec === "h264" ? this.#decode(header, parts[0]) : decodeImage(header, parts));
    const [width, height] = "width" in image ? [image.width, image.height] : [image.displayWidth, image.displayHeight];
    const { canvas } = this.#context;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#context.globalCompositeOperation = "copy";
    this.#context.drawImage(image, 0, 0);
    image.close();
    this.#listener.painted({ ...header, width, height, decode: performance.now() - began });
  }

  /**
   * @param {Header} header
   * @param {Uint8Array<ArrayBuffer>} data
   * @returns {Promise<VideoFrame>}
   */
  async #decode({ key, frame }, data) {
    if (key) {
      if (this.#decoder?.state !== "configured") {
        this.#decoder = new VideoDecoder({
          output: (picture) => (this.#awaited ? this.#awaited.resolve(picture) : picture.close()),
          error: (error) => this.#awaited?.reject(error),
        });
      }
      // A key frame begins with its sequence header, whose first three bytes are the profile and level.
      const profile = Array.from(data.subarray(5, 8), (byte) => byte.toString(16).padStart(2, "0")).join("");
      this.#decoder.configure({ codec: `avc1.${profile}`, optimizeForLatency: true });
    }
    /** @type {number | undefined} */
    let timer;
    try {
      return await new Promise((resolve, reject) => {
        this.#awaited = { resolve, reject };
        timer = setTimeout(reject, DECODER_PATIENCE_MS, new Error("the video decoder gave no picture"));
        this.#decoder?.decode(new EncodedVideoChunk({ type: key ? "key" : "delta", timestamp: frame, data }));
      });
    } finally {
      clearTimeout(timer);
      this.#awaited = undefined;
    }
  }
}
