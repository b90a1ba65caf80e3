import { Problem } from "./api.js";
import type { Header, State } from "./protocol.js";
export type Owner = {
    /**
     * Fails with the reason if there is no way in, which a WebSocket does not.
     */
    address: (wasRefused: boolean) => Promise<URL>;
    changed: (state: State, cause?: Problem) => void;
    event: (message: any) => void;
    frame: (header: Header, bytes: Uint8Array<ArrayBuffer>, acknowledge: () => void) => void;
};
export type Request = {
    message: {
        type: string;
    };
    sends: number;
    resolve: (reply: any) => void;
    reject: (error: Error) => void;
};
export declare class Connection {
    #private;
    /** @type {State} */
    state: State;
    /** @param {Owner} owner */
    constructor(owner: Owner);
    /**
     * Is dropped while the socket is not open.
     * @param {object} message
     * @returns {number} Its id.
     */
    send(message: object): number;
    /**
     * Waits for the socket if need be.
     * @param {{type: string} & Record<string, unknown>} message
     * @returns {Promise<any>}
     */
    request(message: {
        type: string;
    } & Record<string, unknown>): Promise<any>;
    /** @param {Problem} cause */
    close(cause: Problem): void;
}
