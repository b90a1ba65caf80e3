// The HTTP calls.

/** A refusal by the service. Its message is the problem's `detail`. */
export class Problem extends Error {
  /** @param {{status: number, detail: string}} problem */
  constructor({ status, detail }) {
    super(detail);
    this.name = "Problem";
    this.status = status;
  }
}

/**
 * A token or a ticket, or a function that gives the current one.
 * @typedef {string | (() => string | undefined | Promise<string | undefined>)} Credential
 */

/**
 * @param {Credential | undefined} credential
 * @returns {Promise<string | undefined>}
 */
export const secretOf = async (credential) => (typeof credential === "function" ? credential() : credential);

/**
 * @param {URL} url
 * @param {Credential | undefined} credential
 * @param {string} [method]
 * @param {unknown} [body]
 * @returns {Promise<Response>}
 */
export async function call(url, credential, method = "GET", body = undefined) {
  const secret = await secretOf(credential);
  const headers = secret ? { authorization: `Bearer ${secret}` } : undefined;
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  // A proxy's own errors are not JSON.
  throw new Problem(await response.json().catch(() => ({ status: response.status, detail: response.statusText })));
}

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
export async function put(url, credential, blob, { onProgress, signal }) {
  const secret = await secretOf(credential);
  signal?.throwIfAborted();
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  const abort = () => request.abort();
  request.open("PUT", url);
  if (secret) request.setRequestHeader("authorization", `Bearer ${secret}`);
  request.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
  signal?.addEventListener("abort", abort);
  await new Promise((ended) => {
    request.onloadend = ended;
    request.send(blob);
  });
  signal?.removeEventListener("abort", abort);
  const { status, statusText, response } = request;
  if (status === 204) return;
  signal?.throwIfAborted();
  throw new Problem(response ?? { status, detail: statusText || "the upload was cut off" });
}
