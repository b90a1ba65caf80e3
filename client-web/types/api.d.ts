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
export type UploadOptions = {
    /**
     * With the bytes sent so far.
     */
    onProgress?: (sent: number) => void;
    signal?: AbortSignal;
};
/**
 * @typedef {object} UploadOptions
 * @property {(sent: number) => void} [onProgress] With the bytes sent so far.
 * @property {AbortSignal} [signal]
 */
/**
 * Not by `fetch`, which cannot tell how much has been sent.
 * @param {URL} url
 * @param {Credential | undefined} credential
 * @param {Blob} blob
 * @param {UploadOptions} options
 * @returns {Promise<void>}
 */
export declare function put(url: URL, credential: Credential | undefined, blob: Blob, { onProgress, signal }: UploadOptions): Promise<void>;
