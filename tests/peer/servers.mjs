// Starts the two servers, and reads their memory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { cpus } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { call } from "./client.mjs";

/** @typedef {{url: string, pid: number, stop: () => Promise<void>}} Server */
/** @typedef {{farglobe: string, assets: string}} Paths */

/** @param {string} name */
export const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** @returns {Promise<number>} */
async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  return port;
}

/**
 * Both servers print one line when they are listening.
 * @param {string} program
 * @param {string[]} flags
 * @returns {Promise<Server>}
 */
async function start(program, flags) {
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(program, [...flags, "--listen", address], {
    stdio: ["ignore", "pipe", "inherit"],
    env: { FARGLOBE_LOG: "farglobe=warn", ...process.env },
  });
  const kill = () => child.kill();
  process.once("exit", kill);
  const exited = once(child, "exit").finally(() => process.off("exit", kill));
  const hasStarted = await Promise.race([once(createInterface(child.stdout), "line"), exited.then(() => false)]);
  if (!hasStarted) throw new Error(`${program} ${flags.join(" ")} did not start`);
  async function stop() {
    kill();
    await exited;
  }
  return { url: `http://${address}`, pid: child.pid, stop };
}

/**
 * @param {Paths} paths
 * @param {number} anisotropy
 * @param {string[]} flags
 */
export const startPeer = ({ assets }, anisotropy, flags = []) =>
  start(process.execPath, [beside("serve.mjs"), "--assets", assets, "--anisotropy", String(anisotropy), ...flags]);

/**
 * @param {Paths} paths
 * @param {string[]} flags
 */
export const startFarglobe = ({ farglobe, assets }, flags = []) =>
  start(farglobe, ["serve", "--assets", assets, ...flags]);

/**
 * Starts the peer and farglobe afresh for some work, and says what they run on.
 * @template T
 * @param {Paths} paths
 * @param {number} anisotropy
 * @param {(servers: Server[]) => Promise<T>} work
 * @param {{peer?: string[], farglobe?: string[]}} flags
 */
export async function withBoth(paths, anisotropy, work, flags = {}) {
  const servers = [await startPeer(paths, anisotropy, flags.peer), await startFarglobe(paths, flags.farglobe)];
  try {
    const [{ renderer }, { adapter }] = await Promise.all(servers.map(({ url }) => call(url, "GET", "/readyz")));
    console.log(`A: CesiumJS on ${renderer}\nB: farglobe on ${adapter}\n${cpus().length} x ${cpus()[0].model}`);
    return await work(servers);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

/**
 * The proportional set size of a process and all below it, in MiB.
 * @param {number} pid
 * @returns {number}
 */
export function memory(pid) {
  const parentOf = (other) => {
    try {
      return Number(readFileSync(`/proc/${other}/stat`, "utf8").split(") ").at(-1).split(" ")[1]);
    } catch {
      return undefined; // It has exited.
    }
  };
  const children = readdirSync("/proc").filter((other) => /^\d+$/.test(other) && parentOf(other) === pid);
  const own = Number(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").match(/^Pss:\s+(\d+)/m)[1]) / 1024;
  return children.reduce((sum, child) => sum + memory(Number(child)), own);
}
