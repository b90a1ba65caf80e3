/** A refusal by the service. Its message is the problem's `detail`. */
export declare class Problem extends Error {
    status: number;
    /** @param {{status: number, detail: string}} problem */
    constructor({ status, detail }: {
        status: number;
        detail: string;
    });
}
export type Credential = string | (() => string | undefined | Promise<string | undefined>);
/**
 * A token or a ticket, or a function that gives the current one.
 * @typedef {string | (() => string | undefined | Promise<string | undefined>)} Credential
 */
/**
 * @param {Credential | undefined} credential
 * @returns {Promise<string | undefined>}
 */
export declare const secretOf: (credential: Credential | undefined) => Promise<string | undefined>;
/**
 * @param {URL} url
 * @param {Credential | undefined} credential
 * @param {string} [method]
 * @param {unknown} [body]
 * @returns {Promise<Response>}
 */
export declare function call(url: URL, credential: Credential | undefined, method?: string, body?: unknown): Promise<Response>;
