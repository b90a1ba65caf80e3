// Runs in Chromium: the one CesiumJS widget, which draws only when asked.

const C = Cesium;

export const [PROJECTION, BODY] = location.hash.slice(1).split(","); // CesiumJS fixes them when the widget is made
export const IS_EARTH = BODY === "earth";
if (!IS_EARTH) C.Ellipsoid.default = C.Ellipsoid[BODY.toUpperCase()];

C.Ion.defaultAccessToken = "";
export const container = document.getElementById("view");
export const widget = new C.CesiumWidget(container, {
  baseLayer: false,
  mapProjection: PROJECTION === "webMercator" ? new C.WebMercatorProjection() : undefined,
  useDefaultRenderLoop: false,
  showRenderLoopErrors: false,
  automaticallyTrackDataSourceClocks: false,
  creditContainer: document.createElement("div"),
  contextOptions: { webgl: { antialias: false } }, // CesiumJS multisamples its own target
});
export const { scene, camera, clock } = widget;
scene.rethrowRenderErrors = true;
scene.screenSpaceCameraController.enableCollisionDetection = false;
export const primitives = scene.primitives.add(new C.PrimitiveCollection({ destroyPrimitives: false }));
