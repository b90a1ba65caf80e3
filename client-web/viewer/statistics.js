// Frame rate, bitrate and latency by stage, over the last second in which the view moved.

import { byId, fillTerms } from "./dom.js";

/** @import { Frame, Session } from "../client/farglobe.js" */

const WINDOW_MS = 1000;
const REFRESH_MS = 400;

/** @param {Session} session */
export function setUpStatistics(session) {
  /** @type {(Frame & {shown: number})[]} */
  let frames = [];
  /** @type {number | undefined} */
  let timer;

  /** @param {(frame: Frame) => number | undefined} measure */
  function median(measure) {
    const values = frames.flatMap((frame) => measure(frame) ?? []).sort((a, b) => a - b);
    return values.length ? `${values[values.length >> 1].toFixed(1)} ms` : "–";
  }

  function refresh() {
    timer = undefined;
    const { frame } = session;
    if (!frame || byId("statistics").hidden) return;
    const [first, ...rest] = frames;
    const seconds = rest.length ? (rest[rest.length - 1].shown - first.shown) / 1000 : 0;
    const bits = rest.reduce((sum, { length }) => sum + 8 * length, 0);
    const picture = (/** @type {Frame} */ { codec, width, height }) => `${codec.toUpperCase()}, ${width} × ${height}`;
    fillTerms(byId("figures"), [
      ["On screen", `${picture(frame)}${frame.complete ? "" : frame.pending ? ", loading" : ", incomplete"}`],
      ["In motion", first ? picture(frames[frames.length - 1]) : "–"],
      ["Frame rate", seconds ? `${(rest.length / seconds).toFixed()} a second` : "–"],
      ["Bitrate", seconds ? `${(bits / seconds / 1e6).toFixed(1)} Mbit/s` : "–"],
      ["Input to picture", median(({ latency }) => latency)],
      ["Selecting", median(({ timing }) => timing.select)],
      ["Drawing", median(({ timing }) => timing.draw)],
      ["Encoding", median(({ timing }) => timing.encode)],
      ["Round trip", median(({ timing }) => timing.roundTrip)],
      ["Decoding", median(({ decode }) => decode)],
    ]);
  }

  session.on("frame", (frame) => {
    const shown = performance.now();
    if (!frame.exact) frames = [...frames.filter((old) => shown - old.shown < WINDOW_MS), { ...frame, shown }];
    if (timer === undefined) timer = setTimeout(refresh, REFRESH_MS);
  });
  byId("statistics").addEventListener("open", refresh);
}
