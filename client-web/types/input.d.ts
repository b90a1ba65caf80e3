import type { Point } from "./protocol.js";
import type { Session } from "./session.js";
/**
 * @param {HTMLElement} element
 * @param {Session} session
 * @param {(at: Point) => void} tapped
 * @param {AbortSignal} signal
 */
export declare function followInput(element: HTMLElement, session: Session, tapped: (at: Point) => void, signal: AbortSignal): void;
