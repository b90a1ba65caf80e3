export { Problem } from "./api.js";
export { FarglobeView } from "./element.js";
export { Session } from "./session.js";
export type Clock = import("./protocol.js").Clock;
export type Destination = import("./protocol.js").Destination;
export type Events = import("./protocol.js").Events;
export type Frame = import("./protocol.js").Frame;
export type Hit = import("./protocol.js").Hit;
export type Inspection = import("./protocol.js").Inspection;
export type Mode = import("./protocol.js").Mode;
export type Outline = import("./protocol.js").Outline;
export type Pose = import("./protocol.js").Pose;
export type Scene = import("./protocol.js").Scene;
export type Span = import("./protocol.js").Span;
export type StreamSettings = import("./protocol.js").StreamSettings;
/** @typedef {import("./protocol.js").Clock} Clock */
/** @typedef {import("./protocol.js").Destination} Destination */
/** @typedef {import("./protocol.js").Events} Events */
/** @typedef {import("./protocol.js").Frame} Frame */
/** @typedef {import("./protocol.js").Hit} Hit */
/** @typedef {import("./protocol.js").Inspection} Inspection */
/** @typedef {import("./protocol.js").Mode} Mode */
/** @typedef {import("./protocol.js").Outline} Outline */
/** @typedef {import("./protocol.js").Pose} Pose */
/** @typedef {import("./protocol.js").Scene} Scene */
/** @typedef {import("./protocol.js").Span} Span */
/** @typedef {import("./protocol.js").StreamSettings} StreamSettings */
