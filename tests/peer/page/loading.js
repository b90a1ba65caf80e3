// Runs in Chromium: "fully loaded", which CesiumJS has no single flag for.
import { active } from "./sources.js";
import { voxelsLoaded } from "./voxels.js";
import { clock, scene } from "./widget.js";
import { wrap } from "./wrap.js";

const C = Cesium;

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

/** @returns {string | undefined} What is still loading. */
export function waitingFor() {
  if (scene.globe.show && !scene.globe.tilesLoaded) return "globe";
  if (!clock.canAnimate) return "data sources";
  if (!primitiveLoaded(scene.primitives))
    return `objects ${[...active].filter((s) => !primitiveLoaded(s.primitive)).map((s) => s.id ?? "")}`;
  if (pendingImages) return "images";
  const { _activeComputeCommandCount: running, _nextFrameCommandQueue: queued } = C.DynamicEnvironmentMapManager;
  if (running || queued.length) return "environment maps";
}
