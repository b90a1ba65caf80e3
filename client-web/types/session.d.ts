import type { Destination, Events, Frame, Hit, Inspection, Mode, Outline, Point, Scene, Size, Span, StreamSettings } from "./protocol.js";
export type Options = {
    /**
     * By default, the service that this module came from.
     */
    server?: string | URL;
    /**
     * If the service has a token.
     */
    credential?: import("./api.js").Credential;
    /**
     * By default, a new one.
     */
    canvas?: HTMLCanvasElement;
    /**
     * By default, the session's.
     */
    size?: Size;
    /**
     * For a moving view; by default, all that this browser decodes.
     */
    codecs?: ("h264" | "jpeg")[];
};
export type Description = {
    id: string;
    viewOnlyId: string;
    stream: StreamSettings;
};
export declare class Session extends EventTarget {
    #private;
    id: string;
    viewOnlyId: string;
    viewOnly: boolean;
    server: URL;
    canvas: HTMLCanvasElement;
    /**
     * The picture on the canvas.
     * @type {Frame | undefined}
     */
    frame: Frame | undefined;
    /**
     * The time that the scene's data covers.
     * @type {Span | null}
     */
    span: Span | null;
    /**
     * Starts a new session.
     * @param {Options & {scene?: Scene, stream?: StreamSettings}} [options]
     * @returns {Promise<Session>}
     */
    static create(options?: Options & {
        scene?: Scene;
        stream?: StreamSettings;
    }): Promise<Session>;
    /**
     * @param {string} id A session's own id, or its view-only one.
     * @param {Options} [options]
     * @returns {Promise<Session>}
     */
    static join(id: string, options?: Options): Promise<Session>;
    /**
     * @private
     * @param {Description} description
     * @param {Options} options
     */
    private constructor();
    get state(): import("./protocol.js").State;
    /** The scene's clock, if it has one. */
    get clock(): import("./protocol.js").Clock | null;
    /** The scene's time now, in milliseconds since 1970. With a clock it runs on between frames. */
    get time(): number | undefined;
    /**
     * Listens for an event's `detail`.
     * @template {keyof Events} Name
     * @param {Name} name
     * @param {(detail: Events[Name]) => void} listener
     * @param {AddEventListenerOptions} [options]
     */
    on<Name extends keyof Events>(name: Name, listener: (detail: Events[Name]) => void, options?: AddEventListenerOptions): void;
    /**
     * Applies a JSON Merge Patch. Resolves when the change is on the canvas: with what it loads, unless it only
     * moves the camera. In a stepped session that takes a step, so there it resolves once the patch is accepted.
     * @param {Scene} patch
     * @returns {Promise<void>}
     */
    update(patch: Scene): Promise<void>;
    /**
     * As `update`, with a whole scene.
     * @param {Scene} scene
     * @returns {Promise<void>}
     */
    setScene(scene: Scene): Promise<void>;
    /** @returns {Promise<Scene>} */
    getScene(): Promise<Scene>;
    /**
     * The scene with only a short list of its objects, which stays cheap however many it has.
     * @param {{filter?: string, limit?: number}} [options]
     * @returns {Promise<Outline>}
     */
    getOutline({ filter, limit }?: {
        filter?: string;
        limit?: number;
    }): Promise<Outline>;
    /**
     * Says what a URL or an upload is, and gives a scene that shows it.
     * @param {Scene} source A `url`, and any members that are known.
     * @param {{role?: "imagery" | "terrain", timeout?: number}} [options]
     * @returns {Promise<Inspection>}
     */
    inspect(source: Scene, options?: {
        role?: "imagery" | "terrain";
        timeout?: number;
    }): Promise<Inspection>;
    /**
     * Sets the scene's time, and resolves as `update` does.
     * @param {Date | number} time A number is milliseconds since 1970.
     * @returns {Promise<void>}
     */
    seek(time: Date | number): Promise<void>;
    /**
     * @param {Destination} destination
     * @param {{duration?: number}} [options] In seconds.
     * @returns {Promise<boolean>} True once it is seen to have arrived; false if it was interrupted.
     */
    flyTo({ rectangle, ...members }: Destination, { duration }?: {
        duration?: number;
    }): Promise<boolean>;
    /**
     * Changes the scene's `mode` by an animation. The user's input completes it at once.
     * @param {Mode} mode
     * @param {{duration?: number}} [options] In seconds.
     * @returns {Promise<boolean>} True once the mode is on the canvas; false if something else set `mode` or `morph`.
     */
    morphTo(mode: Mode, { duration }?: {
        duration?: number;
    }): Promise<boolean>;
    /**
     * Ends a flight or coasting, and completes a morph.
     * @returns {Promise<void>}
     */
    stop(): Promise<void>;
    /**
     * @param {Point} at
     * @returns {Promise<Hit | null>}
     */
    pick(at: Point): Promise<Hit | null>;
    /**
     * Heights, ray hits and the like: see `docs/queries.md`.
     * @param {Scene} queries
     * @returns {Promise<Scene>}
     */
    query(queries: Scene): Promise<Scene>;
    /**
     * The scene, fully loaded, at the session's size.
     * @param {{format?: "png" | "jpeg" | "webp", quality?: number, timeout?: number, onError?: "fail" | "partial", outputs?: string | string[], dataFormat?: "tiff" | "npy"}} [options]
     * @returns {Promise<Blob>}
     */
    screenshot(options?: {
        format?: "png" | "jpeg" | "webp";
        quality?: number;
        timeout?: number;
        onError?: "fail" | "partial";
        outputs?: string | string[];
        dataFormat?: "tiff" | "npy";
    }): Promise<Blob>;
    /**
     * Adds a file to the session, or replaces the one at that path.
     * @param {string} path
     * @param {Blob} blob
     * @param {import("./api.js").UploadOptions} [options]
     * @returns {Promise<string>} The URL by which the scene names it.
     */
    upload(path: string, blob: Blob, options?: import("./api.js").UploadOptions): Promise<string>;
    /** @returns {Promise<{path: string, size: number}[]>} */
    listFiles(): Promise<{
        path: string;
        size: number;
    }[]>;
    /**
     * @param {string} path
     * @returns {Promise<void>}
     */
    deleteFile(path: string): Promise<void>;
    /**
     * Replaces the session's stream settings.
     * @param {StreamSettings} settings
     * @returns {Promise<void>}
     */
    configure(settings: StreamSettings): Promise<void>;
    /**
     * Draws one frame of a stepped session, fully loaded.
     * @returns {Promise<void>}
     */
    step(): Promise<void>;
    /** @param {Size} size */
    resize(size: Size): void;
    /**
     * Sends a `pointer`, `wheel` or `keys` message.
     * @param {object} message
     * @param {number} [time] When it happened, by `performance.now()`.
     */
    input(message: object, time?: number): void;
    /**
     * A ticket to this session alone: for `id`, or with `viewOnly` for `viewOnlyId`. None is needed without a credential.
     * @param {{viewOnly?: boolean, lifetime?: number}} [options] In seconds.
     * @returns {Promise<string | undefined>}
     */
    ticket(options?: {
        viewOnly?: boolean;
        lifetime?: number;
    }): Promise<string | undefined>;
    /** Leaves the session, which lives on for others. */
    close(): void;
    /**
     * Ends the session for everyone.
     * @returns {Promise<void>}
     */
    destroy(): Promise<void>;
}
