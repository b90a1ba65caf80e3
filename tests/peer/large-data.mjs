// Writes tilesets, clouds and forests of any size. All stand where the equator meets the prime meridian.
import sharp from "sharp";

const RADIUS = 6378137;
const MERIDIAN_RADIUS = 6335439;
/** A whole quadtree of so many levels has 1,398,101 tiles. */
const LEVELS = 11;
const LEVELS_IN_A_FILE = 4;
/** In metres. The finest tiles are 50 across. */
export const SIDE = 51200;
const POSTS = 17;
const TEXELS = 256;
/** One tile's vertices, indices and texture with its mipmaps, once decoded. */
export const TILE_BYTES = POSTS ** 2 * 20 + (POSTS - 1) ** 2 * 24 + (TEXELS ** 2 * 16) / 3;

/**
 * The place that is so many metres east, north and up in the tilesets' level plane.
 * @param {number[]} local
 */
export const placeOf = ([x, y, z]) => [
  (x / RADIUS) * (180 / Math.PI),
  (y / MERIDIAN_RADIUS) * (180 / Math.PI),
  z + (x * x + y * y) / (2 * RADIUS),
];

/** @param {ArrayBufferView} numbers */
const bytesOf = ({ buffer }) => Buffer.from(buffer);
/** @param {number[]} numbers */
const words = (...numbers) => bytesOf(Uint32Array.from(numbers));
/**
 * @param {Buffer} bytes
 * @param {number} filler
 */
const padded = (bytes, filler = 0) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 7, filler)]);
/** @param {object} json */
const textOf = (json) => padded(Buffer.from(JSON.stringify(json)), 32);

/**
 * @param {string} magic
 * @param {number} version
 * @param {Buffer[]} parts
 */
function container(magic, version, parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(magic), words(version, 12 + body.length), body]);
}

/**
 * Gives a function from a node's members to a glb of a textured hill, which spans the unit square with z up.
 * @param {number} posts Along each side.
 * @returns {Promise<(node: object) => Buffer>}
 */
export async function hills(posts = POSTS) {
  const grid = Array.from({ length: posts ** 2 }, (_, i) => [i % posts, Math.floor(i / posts)]);
  const uvs = grid.map((post) => post.map((index) => index / (posts - 1)));
  const positions = uvs.map(([u, v]) => [u, v, 16 * u * (1 - u) * v * (1 - v)]);
  const cells = grid.flatMap(([x, y], i) => (Math.max(x, y) < posts - 1 ? [i] : []));
  const indices = cells.flatMap((i) => [i, i + 1, i + posts + 1, i, i + posts + 1, i + posts]);
  const texels = Uint8Array.from({ length: 3 * TEXELS ** 2 }, (_, i) => [i / 3, i / 3 / TEXELS, 99][i % 3]);
  const image = await sharp(texels, { raw: { width: TEXELS, height: TEXELS, channels: 3 } })
    .jpeg()
    .toBuffer();
  const arrays = [Float32Array.from(positions.flat()), Float32Array.from(uvs.flat()), Uint16Array.from(indices)];
  const views = [...arrays.map(bytesOf), image].map((bytes) => padded(bytes));
  const binary = Buffer.concat(views);
  const document = {
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0, TEXCOORD_0: 1 }, indices: 2, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 } } }],
    textures: [{ source: 0, sampler: 0 }],
    samplers: [{ minFilter: 9987 }],
    images: [{ bufferView: 3 }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: "VEC3", count: grid.length, min: [0, 0, 0], max: [1, 1, 1] },
      { bufferView: 1, componentType: 5126, type: "VEC2", count: grid.length },
      { bufferView: 2, componentType: 5123, type: "SCALAR", count: indices.length },
    ],
    bufferViews: views.map(({ length }, i) => ({
      buffer: 0,
      byteOffset: Buffer.concat(views.slice(0, i)).length,
      byteLength: length,
    })),
    buffers: [{ byteLength: binary.length }],
  };
  return (node) => {
    const text = textOf({ ...document, nodes: [{ mesh: 0, ...node }] });
    const chunks = [words(text.length), Buffer.from("JSON"), text, words(binary.length), Buffer.from("BIN\0"), binary];
    return container("glTF", 2, chunks);
  };
}

/** @param {object} root */
export const tileset = (root) =>
  JSON.stringify({
    asset: { version: "1.1", gltfUpAxis: "Z" },
    geometricError: 1e6,
    root: { refine: "REPLACE", transform: [0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, RADIUS, 0, 0, 1], ...root },
  });

/**
 * @param {number[]} cell Its level, x and y.
 * @param {string} ending Of its content's name.
 */
export function tileAt([level, x, y], ending) {
  const half = SIDE / 2 ** (level + 1);
  const box = [(2 * x + 1) * half - SIDE / 2, (2 * y + 1) * half - SIDE / 2, 5, half, 0, 0, 0, half, 0, 0, 0, 5];
  return { boundingVolume: { box }, geometricError: half / 8, content: { uri: `${level}-${x}-${y}.${ending}` } };
}

/**
 * @param {number[]} cell
 * @param {number} levels After so many, the tiles are in other files.
 * @returns {object}
 */
function branch([level, x, y], levels) {
  const child = (/** @type {number} */ i) => branch([level + 1, 2 * x + (i & 1), 2 * y + (i >> 1)], levels - 1);
  const children = levels > 0 && level < LEVELS - 1 ? [0, 1, 2, 3].map(child) : undefined;
  return { ...tileAt([level, x, y], levels > 0 ? "glb" : "json"), children };
}

/** Without its north-eastern quarter, which leaves 1,048,576 tiles. */
export function explicitTileset() {
  const root = branch([0, 0, 0], LEVELS);
  return tileset({ ...root, children: root.children.slice(0, 3) });
}

/**
 * Gives any file of the quadtree by its name. It begins at `implicit.json`, and also at `external.json`.
 * @returns {Promise<(name: string) => Buffer | string>}
 */
export async function quadtree() {
  const hill = await hills();
  const implicitTiling = {
    subdivisionScheme: "QUADTREE",
    subtreeLevels: LEVELS_IN_A_FILE,
    availableLevels: LEVELS,
    subtrees: { uri: "{level}-{x}-{y}.subtree" },
  };
  const all = { constant: 1 };
  return (name) => {
    const [stem, ending] = name.split(".");
    const [level, x, y] = stem.split("-").map(Number);
    const side = SIDE / 2 ** level;
    if (stem === "external") return tileset(branch([0, 0, 0], LEVELS_IN_A_FILE));
    if (stem === "implicit")
      return tileset({ ...tileAt([0, 0, 0], "glb"), content: { uri: "{level}-{x}-{y}.glb" }, implicitTiling });
    if (ending === "json") return tileset({ ...branch([level, x, y], LEVELS_IN_A_FILE), transform: undefined });
    if (ending === "subtree")
      return JSON.stringify({ tileAvailability: all, contentAvailability: [all], childSubtreeAvailability: all });
    return hill({ translation: [x * side - SIDE / 2, y * side - SIDE / 2, 0], scale: [side, side, 10] });
  };
}

/**
 * Things spread evenly over a square kilometre, each with a colour and the property `rank`, from 0 to 255.
 * @param {number} count
 * @param {Buffer} [model] With one it is an i3dm, and otherwise a pnts.
 */
export function crowd(count, model) {
  const across = Math.ceil(Math.sqrt(count));
  const positions = new Float32Array(3 * count);
  for (let i = 0; i < count; i++) positions.set([...spotOf(i, across), 5 + 5 * Math.sin(i / across / 20)], 3 * i);
  const columns = [bytesOf(positions), bytesOf(new Uint8Array(3 * count).map((_, i) => i))];
  const own = model ? { INSTANCES_LENGTH: count } : { POINTS_LENGTH: count, RGB: { byteOffset: 12 * count } };
  const sections = [
    textOf({ ...own, POSITION: { byteOffset: 0 } }),
    padded(Buffer.concat(model ? columns.slice(0, 1) : columns)),
    textOf({ rank: { byteOffset: 0, componentType: "UNSIGNED_BYTE", type: "SCALAR" } }),
    padded(bytesOf(new Uint8Array(count).map((_, i) => i))),
  ];
  const lengths = words(...sections.map(({ length }) => length));
  return model
    ? container("i3dm", 1, [lengths, words(1), ...sections, model])
    : container("pnts", 1, [lengths, ...sections]);
}

/**
 * @param {number} index
 * @param {number} across
 */
export const spotOf = (index, across) =>
  [index % across, Math.floor(index / across)].map((step) => (1000 * step) / across - 500);
