// The shapes that docs/stream.md and docs/client.md describe. There is no code here, so browsers never load it.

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
