// The scene's time between the service's `clock` events.

/** @import { Events } from "./protocol.js" */

const FIRST = Date.UTC(1900, 0);
const LAST = Date.UTC(2100, 0) - 1;

/**
 * @param {Events["clock"]} event
 * @param {number} elapsed Real milliseconds since it came.
 * @returns {number} Milliseconds since 1970.
 */
export function timeAfter({ clock, time, running }, elapsed) {
  if (!clock || !running) return time;
  const [start, stop] = [clock.start ?? FIRST, clock.stop ?? LAST];
  const [reached, length] = [time + clock.rate * elapsed, stop - start];
  if (!clock.loop) return Math.min(Math.max(reached, start), stop);
  return start + ((((reached - start) % length) + length) % length);
}
