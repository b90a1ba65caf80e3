// What the benchmarks share to take a sample.
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** @param {() => unknown} work */
export async function milliseconds(work) {
  const begun = performance.now();
  await work();
  return performance.now() - begun;
}

let noisy = 0;
process.once("exit", () => noisy && console.error(`warning: ${noisy} samples began on a busy machine`));
export const noisySamples = () => noisy;

/** Waits for an idle machine, so that work left over in one server is not billed to the other. */
export async function quiet() {
  const busy = () => cpus().reduce((ms, { times: t }) => ms + t.user + t.nice + t.sys, 0);
  for (let tries = 0; tries < 10; tries++) {
    const before = busy();
    await sleep(40);
    if (busy() - before <= 10) return;
  }
  noisy++;
}
