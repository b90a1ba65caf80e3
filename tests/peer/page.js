// Runs in Chromium: turns a scene document into CesiumJS objects, then draws or picks it.
import { entityOf } from "./entities.js";
import { applyGlobe, layerLookOf } from "./globe.js";
import { applyLook, shadowModeOf } from "./look.js";
import { voxelsLoaded, voxelsOf } from "./voxels.js";

const C = Cesium;
const { Cartesian2, Cartesian3, Color } = C;
const rad = C.Math.toRadians;
const CACHED_SOURCES = 24;
const [PROJECTION, BODY] = location.hash.slice(1).split(","); // CesiumJS fixes them when the widget is made
const IS_EARTH = BODY === "earth";
if (!IS_EARTH) C.Ellipsoid.default = C.Ellipsoid[BODY.toUpperCase()];

C.Ion.defaultAccessToken = "";
const container = document.getElementById("view");
const widget = new C.CesiumWidget(container, {
  baseLayer: false,
  mapProjection: PROJECTION === "webMercator" ? new C.WebMercatorProjection() : undefined,
  useDefaultRenderLoop: false,
  showRenderLoopErrors: false,
  automaticallyTrackDataSourceClocks: false,
  creditContainer: document.createElement("div"),
  contextOptions: { webgl: { antialias: false } }, // CesiumJS multisamples its own target
});
const { scene, camera, clock } = widget;
const gl = scene.context._gl;
scene.rethrowRenderErrors = true;
scene.screenSpaceCameraController.enableCollisionDetection = false;
const primitives = scene.primitives.add(new C.PrimitiveCollection({ destroyPrimitives: false }));

const problem = (status, detail) => Object.assign(new Error(detail), { status });
const blame = (field, e) => (e.status ? e : problem(422, `${field}: ${e.message ?? e}`));
function place(p) {
  if (!Array.isArray(p) || p.length < 2 || !p.every(Number.isFinite))
    throw new Error(`${JSON.stringify(p)} is not [longitude, latitude, height]`);
  return Cartesian3.fromDegrees(p[0], p[1], p[2] ?? 0);
}
const frameOf = (o) =>
  C.Transforms.headingPitchRollToFixedFrame(
    place(o.position),
    C.HeadingPitchRoll.fromDegrees(o.heading ?? 0, o.pitch ?? 0, o.roll ?? 0),
  );
function color(field, css) {
  const parsed = Color.fromCssColorString(String(css));
  if (!parsed) throw problem(422, `${field}: "${css}" is not a CSS colour`);
  return parsed;
}
function choose(field, value, choices) {
  if (!Object.hasOwn(choices, value))
    throw problem(422, `${field}: "${value}" is not one of ${Object.keys(choices).join(", ")}`);
  return choices[value];
}

// ---- Dry frames ----------------------------------------------------------------------------
// CesiumJS loads only while it renders, and a software frame is dear. A dry frame selects and
// uploads tiles but issues no draws, except the compute passes whose results are kept.

let dry = false;
let muted = false;
function wrap(object, name, around) {
  const inner = object[name];
  object[name] = function (...args) {
    return around(() => inner.apply(this, args));
  };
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
  [gl, "blitFramebuffer"],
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

// ---- Sources, kept between requests --------------------------------------------------------

const cache = new Map(); // least recently used first
let active = new Set();
let tileFailure;
let deadline;

async function cached(key, field, load) {
  const id = JSON.stringify(key);
  let source = cache.get(id);
  let timer;
  try {
    source ??= await Promise.race([
      load(),
      new Promise(
        (_, fail) =>
          (timer = setTimeout(() => fail(problem(504, `${field}: not loaded in time`)), deadline - performance.now())),
      ),
    ]);
  } catch (e) {
    throw blame(field, e);
  } finally {
    clearTimeout(timer);
  }
  cache.delete(id);
  cache.set(id, source);
  return source;
}

function activate(sources) {
  const next = new Set(sources);
  for (const s of active) {
    if (next.has(s)) continue;
    if (s.primitive) primitives.remove(s.primitive);
    if (s.data) widget.dataSources.remove(s.data, false);
  }
  const added = sources.filter((s) => !active.has(s));
  active = next;
  for (const [id, s] of cache) {
    if (!active.has(s) && (s.failed || cache.size > CACHED_SOURCES)) {
      cache.delete(id);
      (s.globe ?? s.primitive)?.destroy();
    }
  }
  for (const s of added) {
    if (s.primitive) primitives.add(s.primitive);
    if (s.globe) {
      scene._globe = undefined; // or the setter destroys the cached one
      scene.globe = s.globe;
    }
  }
  return Promise.all(added.map((s) => s.data && widget.dataSources.add(s.data)));
}

const folderOf = (url) => url.replace(/\/(layer\.json|tilemapresource\.xml)$/, "/");
const rectangleOf = (o) => o.rectangle && C.Rectangle.fromDegrees(...o.rectangle);
const TERRAIN = {
  ellipsoid: () => new C.EllipsoidTerrainProvider(),
  quantizedMesh: (t, extensions) => C.CesiumTerrainProvider.fromUrl(folderOf(t.url), extensions),
};
const IMAGERY = {
  builtin: () => C.TileMapServiceImageryProvider.fromUrl(C.buildModuleUrl("Assets/Textures/NaturalEarthII")),
  tms: (l) => C.TileMapServiceImageryProvider.fromUrl(folderOf(l.url)),
  xyz: (l) => new C.UrlTemplateImageryProvider({ ...l, rectangle: rectangleOf(l) }),
  single: (l) => C.SingleTileImageryProvider.fromUrl(l.url, { rectangle: rectangleOf(l) }),
};

async function globeSource(
  { terrain = { type: "ellipsoid" }, imagery = [{ type: "builtin" }], lighting = false, ...g },
  maximumAnisotropy,
) {
  const extensions = { requestVertexNormals: lighting || g.ramp?.by === "slope", requestWaterMask: g.water };
  const key = [terrain, terrain.url && extensions, imagery.map(({ alpha, ...layer }) => layer)];
  const source = await cached(key, "globe", async () => {
    const [terrainProvider, ...providers] = await Promise.all([
      choose("globe.terrain.type", terrain.type, TERRAIN)(terrain, extensions),
      ...imagery.map((l, i) => choose(`globe.imagery[${i}].type`, l.type, IMAGERY)(l)),
    ]);
    const globe = Object.assign(new C.Globe(), {
      terrainProvider,
      depthTestAgainstTerrain: true,
      tileCacheSize: 2000,
      _oceanNormalMapResourceDirty: false, // no waves, which move with the count of frames
      loadingDescendantLimit: Infinity, // nobody watches the intermediate levels
    });
    globe._surface._loadQueueTimeSlice = 50;
    for (const p of [terrainProvider, ...providers]) p.errorEvent.addEventListener(() => {}); // a missing tile shows its parent
    for (const p of providers) globe.imageryLayers.add(new C.ImageryLayer(p, { maximumAnisotropy }));
    return { globe };
  });
  Object.assign(source.globe, {
    show: g.show ?? true,
    enableLighting: lighting,
    shadows: shadowModeOf(g.shadows ?? "receiveOnly"),
    baseColor: color("globe.baseColor", g.baseColor ?? "#000080"),
    maximumScreenSpaceError: g.maximumScreenSpaceError ?? 2,
  });
  for (const [i, l] of imagery.entries()) Object.assign(source.globe.imageryLayers.get(i), layerLookOf(l));
  return source;
}

const optional = (value, make) => (value === undefined ? undefined : make(value));

/** What tilesets and models both take as they are made. A tileset is placed only if it has no place of its own. */
function contentOptions(id, o) {
  const css = (value) => optional(value, () => color(`objects.${id}`, value));
  const placed = o.matrix ? C.Matrix4.fromArray(o.matrix) : optional(o.position, () => frameOf(o));
  const plane = ({ normal, distance }) =>
    new C.ClippingPlane(Cartesian3.normalize(new Cartesian3(...normal), new Cartesian3()), distance);
  return {
    modelMatrix: optional(placed, () => C.Matrix4.multiplyByUniformScale(placed, o.scale ?? 1, placed)),
    backFaceCulling: o.backFaceCulling,
    shadows: optional(o.shadows, shadowModeOf),
    showOutline: o.showOutline,
    outlineColor: css(o.outlineColor),
    pointCloudShading: o.pointCloudShading,
    clippingPlanes: optional(
      o.clippingPlanes,
      (all) => new C.ClippingPlaneCollection({ ...all, planes: all.planes.map(plane), edgeColor: css(all.edgeColor) }),
    ),
    clippingPolygons: optional(o.clippingPolygons, ({ polygons, inverse }) => {
      const polygon = (places) => new C.ClippingPolygon({ positions: places.map(place) });
      return new C.ClippingPolygonCollection({ polygons: polygons.map(polygon), inverse });
    }),
  };
}

/** What can change without loading again. */
function restyle(source, o, blendModes) {
  const style = JSON.stringify(o.style);
  if (source.style !== style) source.primitive.style = o.style && new C.Cesium3DTileStyle(o.style);
  source.primitive.colorBlendMode = blendModes[(o.colorBlendMode ?? "highlight").toUpperCase()];
  source.primitive.colorBlendAmount = o.colorBlendAmount ?? 0.5;
  return Object.assign(source, { style });
}
const keyOf = (id, { style, colorBlendMode, colorBlendAmount, maximumScreenSpaceError, ...rest }) => [id, rest];

const FILES = {
  async tileset(id, o) {
    const source = await cached(keyOf(id, o), `objects.${id}`, async () => {
      const primitive = await C.Cesium3DTileset.fromUrl(o.url, {
        ...contentOptions(id, o),
        // These only put requests off while the camera moves; the loaded picture is the same.
        cullRequestsWhileMoving: false,
        foveatedScreenSpaceError: false,
        progressiveResolutionHeightFraction: 0,
        preloadFlightDestinations: false,
      });
      for (const [i, l] of (o.imagery ?? []).entries()) {
        const provider = await choose(`objects.${id}.imagery[${i}].type`, l.type, IMAGERY)(l);
        primitive.imageryLayers.add(new C.ImageryLayer(provider, { alpha: l.alpha }));
      }
      const made = { id, primitive };
      primitive.tileFailed.addEventListener(({ url, message }) => {
        made.failed = true;
        tileFailure = problem(422, `objects.${id}: ${url}: ${message}`);
      });
      return made;
    });
    source.primitive.maximumScreenSpaceError = o.maximumScreenSpaceError ?? 16;
    return restyle(source, o, C.Cesium3DTileColorBlendMode);
  },
  async model(id, o) {
    const source = await cached(keyOf(id, o), `objects.${id}`, async () => {
      const primitive = await C.Model.fromGltfAsync({
        ...contentOptions(id, { ...o, scale: 1 }),
        url: o.url,
        incrementallyLoadTextures: false,
        scale: o.scale,
        minimumPixelSize: o.minimumPixelSize,
        maximumScale: o.maximumScale,
        color: optional(o.color, (css) => color(`objects.${id}.color`, css)),
        silhouetteSize: o.silhouetteSize,
        silhouetteColor: optional(o.silhouetteColor, (css) => color(`objects.${id}.silhouetteColor`, css)),
      });
      const { start = "2025-06-21T12:00:00Z", speed } = o.animation ?? {};
      const play = { startTime: C.JulianDate.fromIso8601(start), multiplier: speed, loop: C.ModelAnimationLoop.REPEAT };
      primitive.activeAnimations.animateWhilePaused = true;
      if (o.animation) primitive.readyEvent.addEventListener(() => primitive.activeAnimations.addAll(play));
      return { id, primitive };
    });
    return restyle(source, o, C.ColorBlendMode);
  },
  voxels: (id, o) =>
    cached([id, o], `objects.${id}`, async () => ({ id, primitive: await voxelsOf(o, contentOptions(id, o)) })),
  geojson: (id, o) =>
    cached([id, o], `objects.${id}`, async () => ({
      id,
      data: await C.GeoJsonDataSource.load(o.url, { clampToGround: o.clampToGround }),
    })),
  kml: (id, o) =>
    cached([id, o], `objects.${id}`, async () => ({
      id,
      data: await C.KmlDataSource.load(o.url, { camera, canvas: scene.canvas, clampToGround: o.clampToGround }),
    })),
  czml: (id, o) => cached([id, o], `objects.${id}`, async () => ({ id, data: await C.CzmlDataSource.load(o.url) })),
};

const BATCHED_TYPES = ["box", "ellipsoid", "polygon", "polyline", "point", "mesh"];
const BATCHED_MEMBERS =
  /^(type|color|show|positions?|heading|pitch|roll|dimensions|radii|holes|height|extrudedHeight|width|pixelSize|vertices|normals|indices)$/;
const isBatched = (o) =>
  BATCHED_TYPES.includes(o.type) &&
  Object.keys(o).every((name) => BATCHED_MEMBERS.test(name)) &&
  (o.type !== "polygon" || (o.height ?? o.extrudedHeight) !== undefined);

// Plain shapes are batched into a few Primitives, which is CesiumJS at its fastest. The rest are entities.
function buildShapes(shapes) {
  const primitive = new C.PrimitiveCollection();
  const points = primitive.add(new C.PointPrimitiveCollection());
  const data = new C.CustomDataSource();
  const batches = { solid: [[], []], flat: [[], []], line: [[], []] }; // [opaque, translucent]
  const bounds = new Map();
  const vertexFormat = C.PerInstanceColorAppearance.VERTEX_FORMAT;

  for (const [id, o] of shapes) {
    try {
      if (!isBatched(o)) {
        data.entities.add(entityOf(id, o));
        continue;
      }
      const tint = color(`objects.${id}.color`, o.color ?? "white");
      const add = (batch, geometry, modelMatrix = C.Matrix4.IDENTITY) => {
        const attributes = { color: C.ColorGeometryInstanceAttribute.fromColor(tint) };
        batches[batch][+(tint.alpha < 1)].push(new C.GeometryInstance({ id, geometry, modelMatrix, attributes }));
        bounds.set(id, () =>
          C.BoundingSphere.transform(geometry.constructor.createGeometry(geometry).boundingSphere, modelMatrix),
        );
      };
      choose(`objects.${id}.type`, o.type, {
        box: () =>
          add(
            "solid",
            C.BoxGeometry.fromDimensions({ dimensions: new Cartesian3(...o.dimensions), vertexFormat }),
            frameOf(o),
          ),
        ellipsoid: () =>
          add("solid", new C.EllipsoidGeometry({ radii: new Cartesian3(...o.radii), vertexFormat }), frameOf(o)),
        mesh() {
          const attribute = (type, values) =>
            new C.GeometryAttribute({
              componentDatatype: C.ComponentDatatype[type],
              componentsPerAttribute: 3,
              values,
            });
          const attributes = {
            position: attribute("DOUBLE", new Float64Array(o.vertices)),
            normal: attribute("FLOAT", new Float32Array(o.normals)),
          };
          const boundingSphere = C.BoundingSphere.fromVertices(o.vertices);
          add("flat", new C.Geometry({ attributes, indices: new Uint16Array(o.indices), boundingSphere }), frameOf(o));
        },
        polygon() {
          const { height, extrudedHeight } = o;
          const hierarchy = new C.PolygonHierarchy(
            o.positions.map(place),
            o.holes?.map((h) => new C.PolygonHierarchy(h.map(place))),
          );
          add(
            extrudedHeight === undefined ? "flat" : "solid",
            new C.PolygonGeometry({ polygonHierarchy: hierarchy, height, extrudedHeight, vertexFormat }),
          );
        },
        polyline() {
          const line = { positions: o.positions.map(place), width: o.width ?? 1 };
          add("line", new C.PolylineGeometry({ ...line, vertexFormat: C.PolylineColorAppearance.VERTEX_FORMAT }));
        },
        point() {
          const { position } = points.add({
            id,
            position: place(o.position),
            pixelSize: o.pixelSize ?? 10,
            color: tint,
          });
          bounds.set(id, () => new C.BoundingSphere(position, 0));
        },
      })();
    } catch (e) {
      throw blame(`objects.${id}`, e);
    }
  }
  for (const [batch, lists] of Object.entries(batches)) {
    lists.forEach((geometryInstances, i) => {
      if (!geometryInstances.length) return;
      const translucent = i === 1;
      const line = batch === "line";
      primitive.add(
        new C.Primitive({
          geometryInstances,
          appearance: line
            ? new C.PolylineColorAppearance({ translucent })
            : new C.PerInstanceColorAppearance({ translucent, closed: batch === "solid" }),
          shadows: line ? C.ShadowMode.DISABLED : C.ShadowMode.ENABLED,
          asynchronous: false,
        }),
      );
    });
  }
  return { primitive, data, bounds };
}

// `objects` is sent only when its hash differs from the last request's.
let objects = { files: [], shapes: [] };
function objectSources(job) {
  if (job.objects) {
    const shown = Object.entries(job.objects).filter(([, o]) => o.show !== false);
    const isFile = ([, o]) => Object.hasOwn(FILES, o.type);
    objects = { files: shown.filter(isFile), shapes: shown.filter((entry) => !isFile(entry)) };
    objects.shapesKey = crypto.subtle.digest("SHA-1", new TextEncoder().encode(JSON.stringify(objects.shapes)));
  }
  const { files, shapes, shapesKey } = objects;
  return [
    ...files.map(([id, o]) => FILES[o.type](id, o).catch((e) => Promise.reject(blame(`objects.${id}`, e)))),
    ...(shapes.length
      ? [shapesKey.then((key) => cached([...new Uint8Array(key)], "objects", () => buildShapes(shapes)))]
      : []),
  ];
}

// ---- Scene settings and camera -------------------------------------------------------------

async function applyScene(job) {
  const { mode = "3d", time = "2025-06-21T12:00:00Z", antialias = "msaa4", environment: env = {}, ...s } = job.scene;
  const loading = await Promise.allSettled([globeSource(s.globe ?? {}, job.anisotropy), ...objectSources(job)]);
  const refused = loading.find((r) => r.reason);
  if (refused) throw refused.reason;
  await activate(loading.map((r) => r.value));

  Object.assign(container.style, { width: `${job.width}px`, height: `${job.height}px` });
  widget.resize();
  const wanted = choose("mode", mode, {
    "3d": C.SceneMode.SCENE3D,
    columbus: C.SceneMode.COLUMBUS_VIEW,
    "2d": C.SceneMode.SCENE2D,
  });
  if (mode !== "3d" && (s.projection ?? "geographic") !== PROJECTION)
    throw problem(422, `projection: the peer was started with --projection ${PROJECTION}`);
  if ((s.body ?? "earth") !== BODY) throw problem(422, `body: the peer was started with --body ${BODY}`);
  if (s.morph) throw problem(422, "morph: the peer has none");
  if (scene.mode !== wanted) scene.mode = wanted;

  if (Number.isNaN(Date.parse(time))) throw problem(422, `time: "${time}" is not an RFC 3339 time`);
  const now = C.JulianDate.fromDate(new Date(time));
  clock.currentTime = now;
  await C.Transforms.preloadIcrfFixed(new C.TimeInterval({ start: now, stop: now })); // or stars and sun jump once it arrives

  scene.backgroundColor = color("background", s.background ?? "#000000");
  scene.globe.showGroundAtmosphere = env.atmosphere ?? IS_EARTH;
  scene.fog.enabled = env.fog ?? IS_EARTH;
  const parts = { skyAtmosphere: env.atmosphere, skyBox: env.stars, sun: env.sun, moon: env.moon };
  for (const [name, show] of Object.entries(parts)) if (scene[name]) scene[name].show = show ?? true;
  applyLook(scene, s);
  applyGlobe(scene, s);
  const samples = choose("antialias", antialias, { none: 1, fxaa: 1, msaa4: 4 });
  scene.msaaSamples = job.pixels ? 1 : samples;
  scene.postProcessStages.fxaa.enabled = antialias === "fxaa";
}

/** The bounding sphere of an object, or undefined while it is still loading. */
function boundsOf(id) {
  for (const s of active) {
    if (s.bounds?.has(id)) return s.bounds.get(id)();
    if (s.id === id && s.primitive) return s.primitive.ready === false ? undefined : s.primitive.boundingSphere;
    const entities =
      s.id === id ? s.data.entities.values : s.bounds && s.data.entities.values.filter((e) => e.id === id);
    if (!entities?.length) continue;
    if (!widget.dataSourceDisplay.update(clock.currentTime)) return undefined;
    const spheres = [];
    for (const entity of entities) {
      const sphere = new C.BoundingSphere();
      const state = widget.dataSourceDisplay.getBoundingSphere(entity, false, sphere);
      if (state === C.BoundingSphereState.PENDING) return undefined;
      if (state === C.BoundingSphereState.DONE) spheres.push(sphere);
    }
    return C.BoundingSphere.fromBoundingSpheres(spheres);
  }
  throw problem(422, `camera.fit: no shown object "${id}"`);
}

/** False while the object to fit has no bounds yet. */
function applyCamera({ position, target, fit, range, heading = 0, pitch = -90, roll = 0, frustum = {} }) {
  const sphere = fit === undefined ? target && new C.BoundingSphere(place(target), 0) : boundsOf(fit);
  if (fit !== undefined && !sphere) return false;
  const flat = scene.mode === C.SceneMode.SCENE2D;
  const orthographic = choose("camera.frustum.type", frustum.type ?? "perspective", {
    perspective: false,
    orthographic: true,
  });
  const aspectRatio = scene.drawingBufferWidth / scene.drawingBufferHeight;
  if (!flat)
    camera.frustum = new C.PerspectiveFrustum({ fov: rad(frustum.fov ?? 60), aspectRatio, near: 0.1, far: 1e10 });

  const orientation = { heading: rad(heading), pitch: rad(pitch), roll: rad(roll) };
  if (sphere) {
    const offset = new C.HeadingPitchRange(orientation.heading, orientation.pitch, range ?? 0);
    camera.viewBoundingSphere(sphere, offset);
    camera.lookAtTransform(C.Matrix4.IDENTITY);
    if (!flat) camera.twistRight(orientation.roll + (pitch <= -90 ? orientation.heading : 0)); // lookAt drops the heading when looking straight down
  } else if (position) camera.setView({ destination: place(position), orientation });
  else camera.flyHome(0);

  if (!orthographic) return true;
  if (!(frustum.width > 0)) throw problem(422, "camera.frustum.width: an orthographic frustum needs a positive width");
  const [right, top] = [frustum.width / 2, frustum.width / 2 / aspectRatio];
  if (flat) Object.assign(camera.frustum, { left: -right, right, bottom: -top, top });
  else camera.frustum = new C.OrthographicFrustum({ width: frustum.width, aspectRatio });
  return true;
}

// ---- "Fully loaded", which CesiumJS has no single flag for ---------------------------------

let pendingImages = 0;
wrap(C.Resource.prototype, "fetchImage", (run) => {
  const image = run();
  if (image) {
    pendingImages++;
    image.catch(() => {}).then(() => pendingImages--);
  }
  return image;
});

const LIGHTING_STEPS = [
  "_radianceMapDirty",
  "_convolutionsCommandsDirty",
  "_irradianceCommandDirty",
  "_irradianceTextureDirty",
  "_sphericalHarmonicCoefficientsDirty",
  "_shouldRegenerateShaders",
];
const lit = ({ environmentMapManager: m }) => !LIGHTING_STEPS.some((step) => m[step]);
const sorted = ({ gaussianSplatPrimitive: s, _selectedTiles: tiles }) =>
  !s || !tiles.length || (s.isStable && s._drawCommand && !s._needsSnapshotRebuild && s._sorterState === 0);
function primitiveLoaded(p) {
  if (!p || p.show === false) return true;
  if (p instanceof C.PrimitiveCollection) return p._primitives.every(primitiveLoaded);
  if (p instanceof C.Cesium3DTileset) return p.tilesLoaded && lit(p) && sorted(p);
  if (p instanceof C.Model) return p.ready && (p._texturesLoaded || !p._loader.incrementallyLoadTextures) && lit(p);
  if (p instanceof C.VoxelPrimitive) return voxelsLoaded(p);
  if (p instanceof C.EntityCluster) return [p._billboardCollection, p._labelCollection].every(primitiveLoaded);
  if (p instanceof C.LabelCollection)
    return [p._glyphBillboardCollection, p._backgroundBillboardCollection].every(primitiveLoaded);
  if (p instanceof C.BillboardCollection)
    return p._billboards.every((b) => !b?.show || !b.image || b.ready || b.loadError);
  return p.ready !== false;
}

function waitingFor() {
  if (scene.globe.show && !scene.globe.tilesLoaded) return "globe";
  if (!clock.canAnimate) return "data sources";
  if (!primitiveLoaded(scene.primitives))
    return `objects ${[...active].filter((s) => !primitiveLoaded(s.primitive)).map((s) => s.id ?? "")}`;
  if (pendingImages) return "images";
  const { _activeComputeCommandCount: running, _nextFrameCommandQueue: queued } = C.DynamicEnvironmentMapManager;
  if (running || queued.length) return "environment maps";
}

/** Dry frames until nothing is pending, then one real frame. */
async function draw(job) {
  deadline = performance.now() + job.timeout;
  tileFailure = undefined;
  await applyScene(job);
  const view = job.scene.camera ?? {};
  let aimed = false;
  for (dry = true; ; ) {
    try {
      aimed ||= applyCamera(view);
    } catch (e) {
      throw blame("camera", e);
    }
    widget.render();
    if (tileFailure) throw tileFailure;
    const waiting = aimed ? waitingFor() : "camera.fit";
    if (!waiting && !dry) return;
    dry = Boolean(waiting);
    if (performance.now() > deadline) throw problem(504, `${waiting}: not loaded after ${job.timeout / 1000} s`);
    if (dry) await new Promise((wake) => setTimeout(wake, 2));
  }
}

// ---- Results -------------------------------------------------------------------------------

function identify(picked) {
  const entity = picked.id instanceof C.Entity && picked.id;
  const owner = picked.content?.tileset ?? picked.primitive;
  const source = [...active].find((s) => (entity ? s.data === entity.entityCollection.owner : s.primitive === owner));
  const properties = entity
    ? entity.properties?.getValue(clock.currentTime)
    : picked.getPropertyIds &&
      Object.fromEntries(picked.getPropertyIds().map((name) => [name, picked.getProperty(name)]));
  return { object: source?.id ?? (entity ? entity.id : picked.id), properties };
}

/** What lies under each pixel, from one scene.pick over the whole frame instead of a pass for each. */
function pickObjects({ pixels, width, height }) {
  const {
    context,
    defaultView: { pickFramebuffer },
  } = scene;
  let colours;
  pickFramebuffer.end = () => {
    colours = context.readPixels({ width, height, framebuffer: pickFramebuffer._fb.framebuffer });
    return [colours];
  };
  scene.pick(new Cartesian2((width - 1) / 2, (height + 1) / 2), width, height);
  return pixels.map(([x, y]) => {
    const at = 4 * ((height - 1 - y) * width + x);
    return context.getObjectByPickColor(Color.bytesToRgba(...colours.subarray(at, at + 4)));
  });
}

/** Leaves the depth of the whole frame, translucent objects included, where scene.pickPosition reads it. */
function drawTranslucentDepth() {
  const inner = scene.updateAndExecuteCommands;
  scene.updateAndExecuteCommands = (passState, clearColor) => {
    scene.frameState.cullingVolume = camera.frustum.computeCullingVolume(
      camera.positionWC,
      camera.directionWC,
      camera.upWC,
    );
    passState.scissorTest.enabled = false; // CesiumJS would draw one pixel
    inner.call(scene, passState, clearColor);
  };
  scene.pickTranslucentDepth = true;
  scene.pickPosition(Cartesian2.ZERO);
  Object.assign(scene, { pickTranslucentDepth: false, updateAndExecuteCommands: inner });
}

// Seen from space, the mesh of the bare ellipsoid sags by tens of kilometres, so that one is picked exactly.
function pickGlobe(centre) {
  const { clippingPlanes, clippingPolygons, backFaceCulling } = scene.globe;
  // Its rays know of neither cuts nor the underside.
  if (clippingPlanes || clippingPolygons || !backFaceCulling) return scene.pickPosition(centre);
  return scene.terrainProvider instanceof C.EllipsoidTerrainProvider
    ? camera.pickEllipsoid(centre)
    : scene.globe.pick(camera.getPickRay(centre), scene);
}

function pick(job) {
  const centres = job.pixels.map(([x, y]) => new Cartesian2(x + 0.5, y + 0.5));
  const hasObjects = active.size > 1;
  const objects = hasObjects ? pickObjects(job) : [];
  if (hasObjects) drawTranslucentDepth();
  return centres.map((centre, i) => {
    const picked = objects[i];
    const point = (picked && scene.pickPosition(centre)) || (scene.globe.show && pickGlobe(centre));
    if (!point) return null;
    const { longitude, latitude, height } = C.Cartographic.fromCartesian(point);
    return {
      position: [C.Math.toDegrees(longitude), C.Math.toDegrees(latitude), height],
      ...(picked ? identify(picked) : { object: null }),
    };
  });
}

// Faster than handing raw pixels to Node, and toDataURL does not wait for an idle task as toBlob does.
function encode({ format, quality }) {
  const { canvas } = scene;
  if (format !== "jpeg") return new Promise((done) => canvas.toBlob(done, `image/${format}`, quality / 100));
  const text = atob(canvas.toDataURL("image/jpeg", quality / 100).split(",")[1]);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// One job at a time: JSON in; an image or JSON out.
const socket = new WebSocket(`ws://${location.host}${location.search}`);
socket.onmessage = async ({ data }) => {
  const job = JSON.parse(data);
  try {
    await draw(job);
    socket.send(
      job.pixels
        ? JSON.stringify({ hits: pick(job) }, (_, v) => (typeof v === "bigint" ? String(v) : v))
        : await encode(job),
    );
  } catch (e) {
    socket.send(JSON.stringify({ error: { status: e.status ?? 500, detail: e.message ?? String(e) } }));
  }
};
