export type Scene = Record<string, any>;
export type Mode = "3d" | "columbus" | "2d";
export type Point = [x: number, y: number];
export type Place = [longitude: number, latitude: number, height?: number];
export type Size = {
    width: number;
    height: number;
    pixelRatio?: number;
};
export type Pose = {
    position: [number, number, number];
    heading: number;
    pitch: number;
    roll: number;
};
export type StreamSettings = {
    render?: "onDemand" | "continuous" | "stepped";
    fps?: number;
    adaptive?: boolean;
};
export type Hit = {
    position: [number, number, number];
    object: string | null;
    properties?: Record<string, unknown>;
    feature?: string;
    featureId?: number;
};
export type State = "connecting" | "open" | "reconnecting" | "closed";
export type Span = [start: number, stop: number];
export type Clock = {
    start: number | null;
    stop: number | null;
    rate: number;
    loop: boolean;
    paused: boolean;
};
export type Outline = {
    scene: Scene;
    objectCount: number;
    objectBytes: number;
    objects: {
        id: string;
        type: string;
        show: boolean;
        url?: string;
    }[];
    more: boolean;
};
export type Inspection = {
    description: string;
    role: "imagery" | "terrain" | "object";
    /**
     * As it stands in `scene`.
     */
    source: Scene;
    rectangle: [number, number, number, number] | null;
    levels: [number, number] | null;
    times: [string, string] | null;
    layers: string[];
    credits: string[];
    faults: string[];
    /**
     * Null if it cannot be shown.
     */
    scene: Scene | null;
};
export type Destination = {
    position?: Place;
    target?: Place;
    fit?: string;
    track?: string;
    range?: number;
    heading?: number;
    pitch?: number;
    roll?: number;
    frustum?: Record<string, unknown>;
    rectangle?: [west: number, south: number, east: number, north: number];
};
export type Header = {
    frame: number;
    revision: number;
    step: number;
    input: number | null;
    camera: Pose;
    complete: boolean;
    pending: number;
    exact: boolean;
    codec: "h264" | "jpeg" | "webp" | "png";
    key: boolean;
    offset: number;
    length: number;
    time: number;
    sceneTime: number;
    timing: {
        select: number;
        draw: number;
        encode: number;
        roundTrip: number;
    };
};
export type Frame = Header & {
    width: number;
    height: number;
    decode: number;
    latency?: number;
};
export type Events = {
    frame: Frame;
    camera: {
        camera: Pose;
        moving: boolean;
    };
    scene: {
        revision: number;
    };
    clock: {
        clock: Clock | null;
        time: number;
        running: boolean;
    };
    span: {
        span: Span | null;
    };
    progress: {
        loaded: number;
        pending: number;
    };
    loaded: {
        revision: number;
        complete: boolean;
    };
    tileFailed: {
        detail: string;
    };
    renderError: {
        status: number;
        detail: string;
    };
    credits: {
        credits: string[];
        drawn: boolean;
    };
    error: {
        status: number;
        detail: string;
    };
    state: {
        state: State;
        detail?: string;
    };
};
/** @typedef {Record<string, any>} Scene */
/** @typedef {"3d" | "columbus" | "2d"} Mode */
/** @typedef {[x: number, y: number]} Point CSS pixels from the top left. */
/** @typedef {[longitude: number, latitude: number, height?: number]} Place */
/** @typedef {{width: number, height: number, pixelRatio?: number}} Size */
/** @typedef {{position: [number, number, number], heading: number, pitch: number, roll: number}} Pose */
/** @typedef {{render?: "onDemand" | "continuous" | "stepped", fps?: number, adaptive?: boolean}} StreamSettings */
/** @typedef {{position: [number, number, number], object: string | null, properties?: Record<string, unknown>, feature?: string, featureId?: number}} Hit */
/** @typedef {"connecting" | "open" | "reconnecting" | "closed"} State */
/** @typedef {[start: number, stop: number]} Span Milliseconds since 1970. */
/**
 * A scene's `clock`, with its defaults filled in and its times in milliseconds since 1970.
 * @typedef {{start: number | null, stop: number | null, rate: number, loop: boolean, paused: boolean}} Clock
 */
/**
 * A scene without its `objects`, and a short list of those.
 * @typedef {object} Outline
 * @property {Scene} scene
 * @property {number} objectCount
 * @property {number} objectBytes
 * @property {{id: string, type: string, show: boolean, url?: string}[]} objects
 * @property {boolean} more
 */
/**
 * What a source is.
 * @typedef {object} Inspection
 * @property {string} description
 * @property {"imagery" | "terrain" | "object"} role
 * @property {Scene} source As it stands in `scene`.
 * @property {[number, number, number, number] | null} rectangle
 * @property {[number, number] | null} levels
 * @property {[string, string] | null} times
 * @property {string[]} layers
 * @property {string[]} credits
 * @property {string[]} faults
 * @property {Scene | null} scene Null if it cannot be shown.
 */
/**
 * A scene's `camera`, or a rectangle to look down on. `{}` is the home view.
 * @typedef {object} Destination
 * @property {Place} [position]
 * @property {Place} [target]
 * @property {string} [fit]
 * @property {string} [track]
 * @property {number} [range]
 * @property {number} [heading]
 * @property {number} [pitch]
 * @property {number} [roll]
 * @property {Record<string, unknown>} [frustum]
 * @property {[west: number, south: number, east: number, north: number]} [rectangle]
 */
/**
 * @typedef {object} Header
 * @property {number} frame
 * @property {number} revision
 * @property {number} step
 * @property {number | null} input
 * @property {Pose} camera
 * @property {boolean} complete
 * @property {number} pending
 * @property {boolean} exact
 * @property {"h264" | "jpeg" | "webp" | "png"} codec
 * @property {boolean} key
 * @property {number} offset
 * @property {number} length
 * @property {number} time
 * @property {number} sceneTime
 * @property {{select: number, draw: number, encode: number, roundTrip: number}} timing
 */
/**
 * A picture that is on the canvas. `decode` and `latency` are milliseconds; the second is since the latest input,
 * and is there if this is the first picture to reflect it.
 * @typedef {Header & {width: number, height: number, decode: number, latency?: number}} Frame
 */
/**
 * The `detail` of each event.
 * @typedef {object} Events
 * @property {Frame} frame
 * @property {{camera: Pose, moving: boolean}} camera
 * @property {{revision: number}} scene
 * @property {{clock: Clock | null, time: number, running: boolean}} clock
 * @property {{span: Span | null}} span
 * @property {{loaded: number, pending: number}} progress
 * @property {{revision: number, complete: boolean}} loaded
 * @property {{detail: string}} tileFailed
 * @property {{status: number, detail: string}} renderError
 * @property {{credits: string[], drawn: boolean}} credits
 * @property {{status: number, detail: string}} error
 * @property {{state: State, detail?: string}} state
 */
export {};
