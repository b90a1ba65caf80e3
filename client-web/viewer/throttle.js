// Keeping up with what may change many times a second.

/**
 * Gives a function that runs `work` at once, or else once more when the run under way and a pause have ended.
 * @param {() => Promise<unknown>} work
 * @param {number} [pause] Milliseconds.
 */
export function throttled(work, pause = 250) {
  let [isWanted, isBusy] = [false, false];
  return async function run() {
    isWanted = true;
    if (isBusy) return;
    [isWanted, isBusy] = [false, true];
    try {
      await work();
    } finally {
      setTimeout(() => {
        isBusy = false;
        if (isWanted) run();
      }, pause);
    }
  };
}
