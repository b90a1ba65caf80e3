import { Session } from "./session.js";
export declare class FarglobeView extends HTMLElement {
    #private;
    static observedAttributes: string[];
    /**
     * Set once `ready` has resolved.
     * @type {Session | undefined}
     */
    session: Session | undefined;
    /**
     * Used in place of the `ticket` attribute. A page may set it before the element is defined.
     * @type {import("./api.js").Credential | undefined}
     */
    credential: import("./api.js").Credential | undefined;
    /** The element's canvas. */
    canvas: HTMLCanvasElement;
    constructor();
    /**
     * The session that the attributes ask for.
     * @returns {Promise<Session>}
     */
    get ready(): Promise<Session>;
    connectedCallback(): void;
    disconnectedCallback(): void;
    /**
     * @param {string} name
     * @param {string | null} before
     * @param {string | null} now
     */
    attributeChangedCallback(name: string, before: string | null, now: string | null): void;
}
