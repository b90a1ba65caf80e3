// Runs in Chromium: shapes and markers.
import { entityOf } from "./entities.js";
import { blame, choose, color, frameOf, place } from "./members.js";

const C = Cesium;
const { Cartesian3 } = C;

const BATCHED_TYPES = ["box", "ellipsoid", "polygon", "polyline", "point", "mesh"];
const BATCHED_MEMBERS =
  /^(type|color|show|positions?|heading|pitch|roll|dimensions|radii|holes|height|extrudedHeight|width|pixelSize|vertices|normals|indices)$/;
const isBatched = (o) =>
  BATCHED_TYPES.includes(o.type) &&
  Object.keys(o).every((name) => BATCHED_MEMBERS.test(name)) &&
  (o.type !== "polygon" || (o.height ?? o.extrudedHeight) !== undefined);

/**
 * Plain shapes are batched into a few Primitives, which is CesiumJS at its fastest. The rest are entities.
 * @param {[string, object][]} shapes
 */
export function buildShapes(shapes) {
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
