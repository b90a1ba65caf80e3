// Importing this defines <farglobe-view>.

export { Problem } from "./api.js";
export { FarglobeView } from "./element.js";
export { Session } from "./session.js";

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
