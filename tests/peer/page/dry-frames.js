// Runs in Chromium: frames that load without drawing.
// CesiumJS loads only while it renders, and a software frame is dear. A dry frame selects and
// uploads tiles but issues no draws, except the compute passes whose results are kept.
import { scene } from "./widget.js";
import { wrap } from "./wrap.js";

let dry = false;
let muted = false;

/** @param {boolean} value Whether frames are dry from now on. */
export function setDry(value) {
  dry = value;
}

const withMuted = (value) => (run) => {
  const before = muted;
  muted = value();
  try {
    return run();
  } finally {
    muted = before;
  }
};
for (const [object, name] of [
  [scene.context, "draw"],
  [scene.context, "clear"],
  [scene.context._gl, "blitFramebuffer"],
])
  wrap(object, name, (run) => muted || run());
wrap(
  scene,
  "updateAndExecuteCommands",
  withMuted(() => dry),
);
wrap(
  scene,
  "resolveFramebuffers",
  withMuted(() => dry),
);
wrap(
  scene._computeEngine,
  "execute",
  withMuted(() => false),
);
// It is drawn once. If a model asked for it in a dry frame, nothing would ever reflect the sky.
wrap(
  scene._brdfLutGenerator,
  "update",
  withMuted(() => false),
);
