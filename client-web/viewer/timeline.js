// The timeline: shown when the scene has a clock, or data that covers a span of time.

import { byId } from "./dom.js";
import { throttled } from "./throttle.js";

/** @import { Scene, Session, Span } from "../client/farglobe.js" */

const DAY = 86_400_000;
const STEPS = 1000;
const TICK_MS = 100;
const RATES = [-3600, -600, -60, -10, -1, 0.1, 0.5, 1, 2, 10, 60, 600, 3600, 86_400];

/** @param {number} time */
const stamp = (time) => new Date(time).toISOString();
/** @param {number} time */
const readable = (time) => `${stamp(time).slice(0, 19).replace("T", " ")} UTC`;

/** @param {Session} session */
export function setUpTimeline(session) {
  const [play, loop] = ["play", "loop"].map((id) => byId(id, HTMLButtonElement));
  const [scrubber, rates] = [byId("scrubber", HTMLInputElement), byId("rate", HTMLSelectElement)];
  /**
   * The time that a hand has chosen, until the service has it.
   * @type {number | undefined}
   */
  let sought;
  /**
   * What the scrubber covers while a hand is on it, so that it does not slide away.
   * @type {Span | undefined}
   */
  let heldRange;
  let ticking = 0;

  const now = () => sought ?? session.time ?? 0;

  /**
   * The clock's ends; for one that it lacks, the data's, or else the day's.
   * @returns {Span}
   */
  function range() {
    const midnight = Math.floor(now() / DAY) * DAY;
    const [first, last] = session.span ?? [midnight, midnight + DAY - 1];
    const { start = null, stop = null } = session.clock ?? {};
    const from = start ?? (stop !== null && first >= stop ? stop - DAY : first);
    return heldRange ?? [from, stop ?? (last > from ? last : from + DAY)];
  }

  function hasEnded() {
    const { clock } = session;
    if (!clock || clock.loop) return false;
    return clock.rate < 0 ? now() <= (clock.start ?? -Infinity) : now() >= (clock.stop ?? Infinity);
  }

  const isPlaying = () => session.clock?.paused === false && !hasEnded();

  /** A clock that the timeline begins stands still, and covers the data if the time lies in that. */
  function newClock() {
    const [start, stop] = session.span ?? [0, 0];
    const isInData = start < stop && start <= now() && now() <= stop;
    return isInData ? { paused: true, start: stamp(start), stop: stamp(stop) } : { paused: true };
  }

  /**
   * @param {Scene} members
   * @param {number} [time]
   */
  function setClock(members, time) {
    const clock = { ...(session.clock ? {} : newClock()), ...members };
    return session.update({ clock, time: time === undefined ? undefined : stamp(time) });
  }

  function showTime() {
    const [time, [start, stop], { span }] = [now(), range(), session];
    byId("time").textContent = readable(time);
    scrubber.ariaValueText = readable(time);
    if (sought === undefined && !heldRange) scrubber.valueAsNumber = ((time - start) / (stop - start)) * STEPS;
    byId("go-to-data").hidden = !span || (span[0] <= time && time <= span[1]);
    play.title = isPlaying() ? "Pause" : "Play";
    play.querySelector("use")?.setAttribute("href", isPlaying() ? "#pause-icon" : "#play-icon");
  }

  function show() {
    const { clock, span } = session;
    const isShown = Boolean(clock || span) && session.time !== undefined;
    byId("timeline").hidden = !isShown;
    document.body.classList.toggle("timed", isShown);
    clearInterval(ticking);
    if (!isShown) return;
    if (clock && !clock.paused) ticking = setInterval(showTime, TICK_MS);
    const rate = clock?.rate ?? 1;
    const offered = [...new Set([...RATES, rate])].sort((a, b) => a - b);
    if (String(offered) !== String([...rates.options].map(({ value }) => value))) {
      rates.replaceChildren(...offered.map((value) => new Option(`${value}×`.replace("-", "−"), String(value))));
    }
    rates.value = String(rate);
    loop.ariaPressed = String(clock?.loop ?? false);
    showTime();
  }

  const seek = throttled(async () => {
    const time = sought;
    if (time === undefined) return;
    await session.seek(time).finally(() => {
      if (sought === time) sought = undefined;
    });
  }, 0);

  scrubber.oninput = () => {
    const [start, stop] = range();
    sought = Math.round(start + (scrubber.valueAsNumber / STEPS) * (stop - start));
    showTime();
    seek();
  };
  scrubber.onpointerdown = () => {
    heldRange = range();
  };
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      heldRange = undefined;
    });
  }
  play.onclick = () => {
    const beginning = range()[Number((session.clock?.rate ?? 1) < 0)];
    setClock({ paused: isPlaying() }, hasEnded() ? beginning : undefined);
  };
  rates.onchange = () => setClock({ rate: Number(rates.value) });
  loop.onclick = () => {
    const [{ clock }, [start, stop]] = [session, range().map(stamp)];
    const hasEnds = clock && clock.start !== null && clock.stop !== null;
    setClock(hasEnds ? { loop: !clock.loop } : { loop: true, start, stop });
  };
  byId("go-to-data").onclick = () => {
    const [start, stop] = session.span ?? range();
    const ends = start < stop ? { start: stamp(start), stop: stamp(stop) } : { start: null, stop: null, loop: false };
    setClock(ends, start);
  };
  scrubber.disabled = session.viewOnly;
  session.on("clock", show);
  session.on("span", show);
  session.on("frame", () => (byId("timeline").hidden ? show() : showTime()));
  show();
}
