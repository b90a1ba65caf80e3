// Runs in Chromium: a scene's light, shadows, HDR and post-processing, as CesiumJS has them.

const C = Cesium;
const constant = (name) => name.replace(/[A-Z]/g, "_$&").toUpperCase();
const css = (text) => C.Color.fromCssColorString(text);

export const shadowModeOf = (name) => C.ShadowMode[constant(name)];

const STAGES = {
  blur: () => C.PostProcessStageLibrary.createBlurStage(),
  depthOfField: () => C.PostProcessStageLibrary.createDepthOfFieldStage(),
  brightness: () => C.PostProcessStageLibrary.createBrightnessStage(),
  blackAndWhite: () => C.PostProcessStageLibrary.createBlackAndWhiteStage(),
  nightVision: () => C.PostProcessStageLibrary.createNightVisionStage(),
};
let stagesMade = "[]";

function applyStages(all, list) {
  if (JSON.stringify(list) === stagesMade) return;
  stagesMade = JSON.stringify(list);
  all.removeAll();
  all.bloom.enabled = all.ambientOcclusion.enabled = false;
  for (const { type, ...uniforms } of list) {
    const stage = STAGES[type] ? all.add(STAGES[type]()) : all[type];
    Object.assign(Object.assign(stage, { enabled: true }).uniforms ?? {}, uniforms);
  }
}

export function applyLook(scene, { shadows = false, hdr = false, light = {}, postProcessing = [] }) {
  Object.assign(scene.shadowMap, {
    enabled: Boolean(shadows),
    softShadows: shadows.soft ?? false,
    darkness: shadows.darkness ?? 0.3,
    maximumDistance: shadows.maximumDistance ?? 5000,
  });
  scene.highDynamicRange = Boolean(hdr);
  scene.postProcessStages.tonemapper = C.Tonemapper[constant(hdr.toneMapper ?? "pbrNeutral")];
  scene.postProcessStages.exposure = hdr.exposure ?? 1;
  const options = { color: css(light.color ?? "white"), intensity: light.intensity };
  scene.light = light.direction
    ? new C.DirectionalLight({ ...options, direction: new C.Cartesian3(...light.direction) })
    : new C.SunLight(options);
  applyStages(scene.postProcessStages, postProcessing);
}
