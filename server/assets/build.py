#!/usr/bin/env python3
"""Rebuilds the built-in data from the packages named in CREDITS.md. Needs Pillow.

usage: build.py BMNG_JPG STARS_6_JSON CLEMENTINE_JPG
"""

import io
import itertools
import json
import math
import struct
import sys
from pathlib import Path

from PIL import Image

HERE = Path(__file__).parent
TILE_SIDE = 338  # 16 of them keep all 5400 pixels of the source
LEVELS = 4


def base_map(source: Path) -> None:
    """Geographic JPEG tiles by level, row and column, after a table of their u32 offsets and the end's."""
    whole = Image.open(source).convert("RGB")
    tiles: list[bytes] = []
    for level in range(LEVELS):
        rows = 1 << level
        scaled = whole.resize((2 * rows * TILE_SIDE, rows * TILE_SIDE), Image.Resampling.LANCZOS)
        for y, x in itertools.product(range(rows), range(2 * rows)):
            encoded = io.BytesIO()
            tile = scaled.crop([edge * TILE_SIDE for edge in (x, y, x + 1, y + 1)])
            tile.save(encoded, "JPEG", quality=88, subsampling=0, optimize=True)
            tiles.append(encoded.getvalue())
    offsets = list(itertools.accumulate(map(len, tiles), initial=4 * (len(tiles) + 1)))
    (HERE / "base-map.bin").write_bytes(struct.pack(f"<{len(offsets)}I", *offsets) + b"".join(tiles))


def stars(source: Path) -> None:
    """Five f32 a star: its direction in ICRS, its magnitude and its B-V colour index."""
    records: list[bytes] = []
    for star in json.loads(source.read_text())["features"]:
        ascension, declination = map(math.radians, star["geometry"]["coordinates"])
        across = math.cos(declination)
        direction = (across * math.cos(ascension), across * math.sin(ascension), math.sin(declination))
        records.append(struct.pack("<5f", *direction, star["properties"]["mag"], float(star["properties"]["bv"] or 0.6)))
    (HERE / "stars.bin").write_bytes(b"".join(records))


def moon(source: Path) -> None:
    """Equirectangular, with longitude 0 in the middle."""
    grey = Image.open(source).convert("L").resize((1024, 512), Image.Resampling.LANCZOS)
    grey.save(HERE / "moon.jpg", quality=85, optimize=True)


if __name__ == "__main__":
    for build, path in zip((base_map, stars, moon), sys.argv[1:], strict=True):
        build(Path(path))
