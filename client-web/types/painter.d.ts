import type { Frame, Header } from "./protocol.js";
/** `VideoDecoder` needs a secure context, and some browsers have it without H.264. */
export declare function canDecodeH264(): Promise<boolean>;
export declare class Painter {
    #private;
    /**
     * @param {HTMLCanvasElement} canvas
     * @param {{painted: (frame: Frame) => void, failed: (header: Header, error: unknown) => void}} listener
     */
    constructor(canvas: HTMLCanvasElement, listener: {
        painted: (frame: Frame) => void;
        failed: (header: Header, error: unknown) => void;
    });
    /**
     * @param {Header} header
     * @param {Uint8Array<ArrayBuffer>} bytes
     * @param {() => void} done Called once they are dealt with, so that no more come than this device can show.
     */
    take(header: Header, bytes: Uint8Array<ArrayBuffer>, done: () => void): void;
    /** Gives the video decoder back. Browsers take idle ones away in any case. */
    release(): void;
}
