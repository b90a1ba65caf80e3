// A Web Mercator folder of tiles behind WMS, WMTS, ArcGIS and TileJSON, for timing each of those as a source.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

const HALF_WORLD = Math.PI * 6378137;
const TILE_PIXELS = 256;
/** In metres, as WMTS defines it. */
const SCREEN_PIXEL = 0.00028;

const resolutionAt = (/** @type {number} */ level) => (2 * HALF_WORLD) / TILE_PIXELS / 2 ** level;

/** @param {number[]} levels */
const wmtsCapabilities = (levels) => `<Capabilities xmlns="http://www.opengis.net/wmts/1.0"
  xmlns:ows="http://www.opengis.net/ows/1.1" version="1.0.0"><Contents>
  <Layer><ows:Identifier>map</ows:Identifier><Style isDefault="true"><ows:Identifier>plain</ows:Identifier></Style>
    <Format>image/jpeg</Format><TileMatrixSetLink><TileMatrixSet>web</TileMatrixSet></TileMatrixSetLink></Layer>
  <TileMatrixSet><ows:Identifier>web</ows:Identifier><ows:SupportedCRS>EPSG:3857</ows:SupportedCRS>${levels
    .map(
      (level) => `<TileMatrix><ows:Identifier>${level}</ows:Identifier>
      <ScaleDenominator>${resolutionAt(level) / SCREEN_PIXEL}</ScaleDenominator>
      <TopLeftCorner>${-HALF_WORLD} ${HALF_WORLD}</TopLeftCorner>
      <TileWidth>${TILE_PIXELS}</TileWidth><TileHeight>${TILE_PIXELS}</TileHeight>
      <MatrixWidth>${2 ** level}</MatrixWidth><MatrixHeight>${2 ** level}</MatrixHeight></TileMatrix>`,
    )
    .join("")}</TileMatrixSet></Contents></Capabilities>`;

/** @param {number[]} levels */
function arcgisDescription(levels) {
  const [spatialReference, origin] = [{ wkid: 102100 }, { x: -HALF_WORLD, y: HALF_WORLD }];
  const lods = levels.map((level) => ({ level, resolution: resolutionAt(level) }));
  return {
    singleFusedMapCache: true,
    fullExtent: { xmin: -HALF_WORLD, ymin: -HALF_WORLD, xmax: HALF_WORLD, ymax: HALF_WORLD, spatialReference },
    tileInfo: { rows: TILE_PIXELS, cols: TILE_PIXELS, origin, spatialReference, lods },
  };
}

/**
 * The level, column and row of the tile that a request asks for, if it asks for one.
 * @param {URL} url
 */
function tileOf({ pathname, search }) {
  const query = new URLSearchParams(search.toLowerCase());
  if (query.has("tilerow")) return ["tilematrix", "tilecol", "tilerow"].map((name) => query.get(name));
  if (query.has("bbox")) {
    const [west, , east, north] = query.get("bbox").split(",").map(Number);
    const side = east - west;
    return [Math.log2((2 * HALF_WORLD) / side), (west + HALF_WORLD) / side, (HALF_WORLD - north) / side].map(
      Math.round,
    );
  }
  const [, level, row, column] = pathname.match(/\/tile\/(\d+)\/(\d+)\/(\d+)$/) ?? [];
  return level && [level, column, row];
}

/**
 * @param {string} folder It holds `{z}/{x}/{y}.jpg`.
 * @param {number} maximumLevel
 */
export async function startMapServices(folder, maximumLevel) {
  const levels = [...Array(maximumLevel + 1).keys()];
  const server = createServer(async (request, response) => {
    const asked = new URL(request.url, url);
    const tile = tileOf(asked);
    // A WMS has a picture for every place.
    const standIn = () => (asked.pathname === "/wms" ? readFile(`${folder}/0/0/0.jpg`) : undefined);
    const descriptions = {
      wmts: wmtsCapabilities(levels),
      arcgis: JSON.stringify(arcgisDescription(levels)),
      tilejson: JSON.stringify({
        tilejson: "3.0.0",
        tiles: [`${url}/tilejson/tile/{z}/{y}/{x}`],
        maxzoom: maximumLevel,
      }),
    };
    const body = tile
      ? await readFile(`${folder}/${tile.map(Number).join("/")}.jpg`).catch(standIn)
      : descriptions[asked.pathname.split("/")[1]];
    const headers = { "access-control-allow-origin": "*", "cache-control": "max-age=3600" };
    response.writeHead(body ? 200 : 404, { ...headers, ...(tile && { "content-type": "image/jpeg" }) }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}
