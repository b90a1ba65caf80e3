// Runs in Chromium: puts code round a method of CesiumJS or WebGL.

/**
 * @param {object} object
 * @param {string} name
 * @param {(run: () => unknown) => unknown} around
 */
export function wrap(object, name, around) {
  const inner = object[name];
  object[name] = function (...args) {
    return around(() => inner.apply(this, args));
  };
}
