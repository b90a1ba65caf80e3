import type { Events } from "./protocol.js";
/**
 * @param {Events["clock"]} event
 * @param {number} elapsed Real milliseconds since it came.
 * @returns {number} Milliseconds since 1970.
 */
export declare function timeAfter({ clock, time, running }: Events["clock"], elapsed: number): number;
