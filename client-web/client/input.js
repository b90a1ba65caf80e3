// Passes pointer, wheel and key events on. What they do to the camera is the server's business.

/** @import { Point } from "./protocol.js" */
/** @import { Session } from "./session.js" */

const BUTTONS = ["left", "middle", "right"];
/** By `deltaMode`: pixels, lines, pages. */
const PIXELS_PER_UNIT = [1, 33, 300];
/** A touchpad's pinch comes as small turns of the wheel with Ctrl held. */
const PINCH_GAIN = 4;
const MAX_WHEEL_PIXELS = 600;
/** A press that strays no farther is a tap. */
const TAP_PIXELS = 5;

/**
 * By place on the keyboard: alone, and with Shift.
 * @type {Record<string, string[]>}
 */
const KEYS = {
  ArrowLeft: ["left", "turnLeft"],
  ArrowRight: ["right", "turnRight"],
  ArrowUp: ["forward", "tiltUp"],
  ArrowDown: ["back", "tiltDown"],
  KeyA: ["left", "turnLeft"],
  KeyD: ["right", "turnRight"],
  KeyW: ["forward", "tiltUp"],
  KeyS: ["back", "tiltDown"],
  KeyE: ["up", "up"],
  KeyQ: ["down", "down"],
};
/**
 * By character, since layouts put these in different places.
 * @type {Record<string, string>}
 */
const CHARACTERS = { "+": "in", "=": "in", "-": "out", _: "out" };

/**
 * @param {HTMLElement} element
 * @param {Session} session
 * @param {(at: Point) => void} tapped
 * @param {AbortSignal} signal
 */
export function followInput(element, session, tapped, signal) {
  followPointers(element, session, tapped, signal);
  if (session.viewOnly) return;
  followKeys(element, session, signal);
  const turned = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const pixels = event.deltaY * PIXELS_PER_UNIT[event.deltaMode] * (event.ctrlKey ? PINCH_GAIN : 1);
    const delta = Math.max(-MAX_WHEEL_PIXELS, Math.min(MAX_WHEEL_PIXELS, pixels));
    session.input({ type: "wheel", at: [event.offsetX, event.offsetY], delta }, event.timeStamp);
  };
  element.addEventListener("wheel", turned, { passive: false, signal });
  element.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
}

/**
 * @param {HTMLElement} element
 * @param {Session} session
 * @param {(at: Point) => void} tapped
 * @param {AbortSignal} signal
 */
function followPointers(element, session, tapped, signal) {
  /** @type {Map<number, {press: object, at: Point, from: Point, mayBeTap: boolean}>} */
  const down = new Map();

  /**
   * @param {string} phase
   * @param {PointerEvent} event
   */
  function report(phase, event) {
    const held = down.get(event.pointerId);
    if (!held) return;
    if (phase !== "cancel") held.at = [event.offsetX, event.offsetY];
    held.mayBeTap &&= down.size === 1 && Math.hypot(held.at[0] - held.from[0], held.at[1] - held.from[1]) <= TAP_PIXELS;
    // A shaky tap must not move the camera.
    const at = held.mayBeTap ? held.from : held.at;
    if (!session.viewOnly && !(phase === "move" && held.mayBeTap)) {
      session.input({ ...held.press, phase, at, time: event.timeStamp }, event.timeStamp);
    }
    if (phase === "up" && held.mayBeTap && event.button === 0) tapped(at);
    if (phase === "up" || phase === "cancel") down.delete(event.pointerId);
  }

  const pressed = (/** @type {PointerEvent} */ event) => {
    if (!(event.button in BUTTONS)) return;
    const modifier = event.ctrlKey || event.metaKey ? "ctrl" : event.shiftKey ? "shift" : undefined;
    const press = { type: "pointer", pointer: event.pointerId, button: BUTTONS[event.button], modifier };
    /** @type {Point} */
    const at = [event.offsetX, event.offsetY];
    for (const other of down.values()) other.mayBeTap = false;
    down.set(event.pointerId, { press, at, from: at, mayBeTap: true });
    element.setPointerCapture(event.pointerId);
    element.focus({ preventScroll: true });
    report("down", event);
  };
  element.addEventListener("pointerdown", pressed, { signal });
  element.addEventListener("pointermove", (event) => report("move", event), { signal });
  element.addEventListener("pointerup", (event) => report("up", event), { signal });
  element.addEventListener("lostpointercapture", (event) => report("cancel", event), { signal });
  // Or the middle button would scroll the page.
  element.addEventListener("mousedown", (event) => event.preventDefault(), { signal });
  // A new socket knows of no drag in progress.
  const pressAgain = () => {
    for (const { press, at } of session.viewOnly ? [] : down.values()) session.input({ ...press, phase: "down", at });
  };
  session.on("state", pressAgain, { signal });
}

/**
 * @param {HTMLElement} element
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function followKeys(element, session, signal) {
  /** @type {Map<string, string[]>} */
  const down = new Map();
  let sent = "";

  /** @param {boolean} isShifted */
  function report(isShifted) {
    const held = [...down.values()].map((meanings) => meanings[Number(isShifted)]);
    if (held.join() !== sent) session.input({ type: "keys", held });
    sent = held.join();
  }

  const pressed = (/** @type {KeyboardEvent} */ event) => {
    const meanings = event.key in CHARACTERS ? Array(2).fill(CHARACTERS[event.key]) : KEYS[event.code];
    // Those are the browser's shortcuts; and macOS sends no release for keys while Command is down.
    if (event.ctrlKey || event.metaKey || event.altKey) down.clear();
    else if (meanings) {
      event.preventDefault();
      down.set(event.code, meanings);
    }
    report(event.shiftKey);
  };
  const released = (/** @type {KeyboardEvent | FocusEvent} */ event) => {
    if ("code" in event) down.delete(event.code);
    else down.clear();
    report("code" in event && event.shiftKey);
  };
  element.addEventListener("keydown", pressed, { signal });
  element.addEventListener("keyup", released, { signal });
  element.addEventListener("blur", released, { signal });
}
