// Runs in Chromium: the objects that need no batching, as CesiumJS entities. Most members have the same names there.
const C = Cesium;
const same = (value) => value;
const place = ([longitude, latitude, height]) => C.Cartesian3.fromDegrees(longitude, latitude, height ?? 0);
const places = (all) => all.map(place);
const pair = (two) => new C.Cartesian2(...two);
const vector = (parts) => (parts.length === 2 ? pair(parts) : new C.Cartesian3(...parts));
const nearFar = (four) => new C.NearFarScalar(...four);
const css = (text) => C.Color.fromCssColorString(text);
const RENAMED = { straight: "NONE", tiles: "CESIUM_3D_TILE" };
const among = (choices) => (name) => choices[RENAMED[name] ?? name.replace(/[A-Z]/g, "_$&").toUpperCase()];

const MEMBERS = {
  position: place,
  positions: places,
  coordinates: (edges) => C.Rectangle.fromDegrees(...edges),
  shape: (points) => points.map(pair),
  dimensions: vector,
  radii: vector,
  rotation: C.Math.toRadians,
  stRotation: C.Math.toRadians,
  arcType: among(C.ArcType),
  cornerType: among(C.CornerType),
  heightReference: among(C.HeightReference),
  classificationType: among(C.ClassificationType),
  horizontalOrigin: among(C.HorizontalOrigin),
  verticalOrigin: among(C.VerticalOrigin),
  orientation: among(C.StripeOrientation),
  repeat: (count) => (Array.isArray(count) ? pair(count) : count),
  material,
  depthFailMaterial: material,
  ...Object.fromEntries(["lineCount", "lineThickness", "lineOffset", "pixelOffset"].map((name) => [name, pair])),
  ...Object.fromEntries(["scaleByDistance", "translucencyByDistance"].map((name) => [name, nearFar])),
};

function translated(members) {
  const make = (name) => (/color$/i.test(name) ? css : (MEMBERS[name] ?? same));
  return Object.fromEntries(Object.entries(members).map(([name, value]) => [name, make(name)(value)]));
}

function material({ type, url, ...members }) {
  const own = translated(members);
  if (type === "color") return new C.ColorMaterialProperty(own.color);
  if (type === "arrow") return new C.PolylineArrowMaterialProperty(own.color);
  const prefix = ["dash", "glow", "outline"].includes(type) ? "Polyline" : "";
  const Property = C[`${prefix}${type[0].toUpperCase()}${type.slice(1)}MaterialProperty`];
  return new Property({ image: url, transparent: true, ...(type === "stripe" && { repeat: 2 }), ...own });
}

function pin({ color = "royalblue", size = 48, text }) {
  const builder = new C.PinBuilder();
  return text ? builder.fromText(text, css(color), size) : builder.fromColor(css(color), size);
}

const EXTRAS = {
  point: () => ({}),
  billboard: (o) => ({ image: o.url ?? pin(o.pin) }),
  label: (o, own) => ({
    fillColor: own.color,
    style: o.outlineWidth ? C.LabelStyle.FILL_AND_OUTLINE : C.LabelStyle.FILL,
    showBackground: Boolean(o.backgroundColor),
    horizontalOrigin: own.horizontalOrigin ?? C.HorizontalOrigin.CENTER,
  }),
  plane: () => ({ plane: new C.Plane(C.Cartesian3.UNIT_Z, 0) }),
  polygon(o, own) {
    const holes = o.holes?.map((hole) => new C.PolygonHierarchy(places(hole)));
    return { hierarchy: new C.PolygonHierarchy(own.positions, holes) };
  },
};

/** @returns {object} What `EntityCollection.add` takes. */
export function entityOf(id, { type, heading = 0, pitch = 0, roll = 0, ...o }) {
  const { position, ...own } = translated(o);
  const turn = C.HeadingPitchRoll.fromDegrees(heading, pitch, roll);
  const orientation = position && C.Transforms.headingPitchRollQuaternion(position, turn);
  return { id, position, orientation, [type]: { material: own.color, ...own, ...EXTRAS[type]?.(o, own) } };
}
