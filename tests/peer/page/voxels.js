// Runs in Chromium: a voxel set as a VoxelPrimitive, with its ramp as a custom shader.
const C = Cesium;
const float = (number) => number.toExponential();

function vec4(css) {
  return `vec4(${C.Color.pack(C.Color.fromCssColorString(css), []).map(float)})`;
}

function shader({ ramp, flat, opacityDistance = 1 }, property) {
  if (!Array.isArray(ramp?.[0]) || !flat) throw new Error("the peer needs a ramp with values, and flat");
  const blend = ([to, color], i) => {
    const along = `clamp((value - ${float(ramp[i][0])}) / ${float(Math.max(to - ramp[i][0], 1e-20))}, 0.0, 1.0)`;
    return `color = mix(color, weighed(${vec4(color)}), ${along});`;
  };
  const fragmentShaderText = `
    vec4 weighed(vec4 color) { return vec4(color.rgb * color.a, color.a); }
    void fragmentMain(FragmentInput fsInput, inout czm_modelMaterial material) {
      float value = fsInput.metadata.${property};
      vec4 color = weighed(${vec4(ramp[0][1])});
      ${ramp.slice(1).map(blend).join("\n")}
      material.diffuse = color.rgb / max(color.a, 1e-6);
      float crossed = fsInput.voxel.travelDistance / ${float(opacityDistance)};
      material.alpha = color.a == 1.0 ? 1.0 : 1.0 - pow(1.0 - color.a, crossed);
    }`;
  return new C.CustomShader({ fragmentShaderText });
}

/** Bounds are in degrees here, and in radians there. */
function clip(primitive, provider, { min = [], max = [] }) {
  const angles = { CYLINDER: [1], ELLIPSOID: [0, 1] }[provider.shape] ?? [];
  const corner = (given, own) => {
    const along = (usual, i) =>
      (given[i] ?? null) === null ? usual : given[i] * (angles.includes(i) ? Math.PI / 180 : 1);
    return new C.Cartesian3(...C.Cartesian3.pack(own, []).map(along));
  };
  primitive.minClippingBounds = corner(min, provider.minBounds);
  primitive.maxClippingBounds = corner(max, provider.maxBounds);
}

export async function voxelsOf(o, { modelMatrix }) {
  if (o.clippingPlanes) throw new Error("the peer has no clipping planes for voxels");
  const provider = await C.Cesium3DTilesVoxelProvider.fromUrl(o.url);
  const customShader = shader(o, o.property ?? provider.names.toSorted()[0]);
  const primitive = new C.VoxelPrimitive({ provider, modelMatrix, customShader });
  Object.assign(primitive, { nearestSampling: true, screenSpaceError: o.maximumScreenSpaceError ?? 4 });
  if (o.clippingBounds) clip(primitive, provider, o.clippingBounds);
  return primitive;
}

export const voxelsLoaded = ({ ready, _traversal: tiles }) =>
  ready && tiles.isRenderable(tiles.rootNode) && tiles._simultaneousRequestCount === 0 && !isDecoding(tiles);

function isDecoding({ _highPriorityKeyframeNodes: nodes, _highPriorityKeyframeNodeCount: count }) {
  const LOADED = 3;
  return nodes.slice(0, count).some((node) => node && node.state < LOADED);
}
