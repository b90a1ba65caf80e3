#!/usr/bin/env python3
"""Rebuilds the built-in data from the packages named in CREDITS.md. Needs Pillow and fontTools.

usage: build.py BMNG_JPG STARS_6_JSON CLEMENTINE_JPG FONTS_TRUETYPE_FOLDER NODE_MODULES_FOLDER EGM96_15_GTX
"""

import io
import itertools
import json
import math
import re
import struct
import sys
import zlib
from pathlib import Path
from xml.etree import ElementTree

from fontTools import subset
from fontTools.ttLib import TTFont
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


def fonts(source: Path) -> None:
    """Without hints, which are not used. Each is renamed, since the licence reserves its name for the original."""
    (HERE / "fonts").mkdir(exist_ok=True)
    for family, original, styles in (
        ("Sans", "liberation2/LiberationSans", ("Regular", "Bold", "Italic", "BoldItalic")),
        ("Serif", "liberation2/LiberationSerif", ("Regular", "Bold")),
        ("Mono", "liberation2/LiberationMono", ("Regular", "Bold")),
        ("Arabic", "noto/NotoSansArabic", ("Regular", "Bold")),
    ):
        for style in styles:
            font = TTFont(source / f"{original}-{style}.ttf", recalcTimestamp=False)
            copyright_and_licence = [0, 13, 14]
            options = subset.Options(hinting=False, notdef_outline=True, name_IDs=copyright_and_licence)
            options.drop_tables.append("FFTM")
            subsetter = subset.Subsetter(options)
            subsetter.populate(unicodes=font.getBestCmap())
            subsetter.subset(font)
            for name_id, name in ((1, f"Farglobe {family}"), (2, style), (6, f"Farglobe{family}-{style}")):
                font["name"].setName(name, name_id, 3, 1, 0x409)
            font.save(HERE / "fonts" / f"{family}-{style}.ttf".lower())


def maki(source: Path) -> None:
    """A line an icon: its name, a tab and its SVG elements. Where both have a name, it is the old icon, as in CesiumJS."""

    def shapes(element: ElementTree.Element) -> str:
        tag = element.tag.rpartition("}")[2]
        style = element.attrib | dict(re.findall(r"([\w-]+):([^;]+)", element.get("style", "")))
        is_halo = float(style.get("opacity", 1)) < 0.9
        is_hidden = style.get("fill") == "none" or style.get("display") == "none" or style.get("visibility") == "hidden"
        if tag not in ("svg", "g", "path", "rect", "circle", "polygon") or is_halo or (is_hidden and not len(element)):
            return ""
        geometry = "transform d x y width height rx ry cx cy r points fill-rule".split() if tag != "svg" else []
        members = "".join(f' {key}="{" ".join(style[key].split())}"' for key in geometry if key in style)
        inner = "".join(map(shapes, element))
        if tag in ("svg", "g"):
            return f"<g{members}>{inner}</g>" if members and inner else inner
        return f"<{tag}{members}/>"

    files = {file.stem: file for file in source.glob("@mapbox/maki/icons/*.svg")}
    files |= {file.stem.removesuffix("-24"): file for file in source.glob("maki/src/*-24.svg")}
    lines = (f"{name}\t{shapes(ElementTree.parse(file).getroot())}\n" for name, file in sorted(files.items()))
    (HERE / "maki.tsv").write_text("".join(lines))


def geoid(source: Path) -> None:
    """Decimetres above the south pole's, every 15 minutes from there and from 180° W to 180° E, in zlib.

    Each i8 is how much a post's rise from the row before exceeds that of the post to its west.
    """
    columns, rows = 1440, 721
    heights = struct.unpack_from(f">{columns * rows}f", source.read_bytes(), 40)
    before, steps = [round(heights[0] * 10)] * (columns + 1), []
    for y in range(rows):
        row = [round(heights[y * columns + x % columns] * 10) for x in range(columns + 1)]
        rises = [0, *(own - below for own, below in zip(row, before, strict=True))]
        steps += (own - west for west, own in itertools.pairwise(rises))
        before = row
    packer = zlib.compressobj(9, strategy=zlib.Z_RLE)
    (HERE / "egm96.bin").write_bytes(packer.compress(struct.pack(f"{len(steps)}b", *steps)) + packer.flush())


if __name__ == "__main__":
    for build, path in zip((base_map, stars, moon, fonts, maki, geoid), sys.argv[1:], strict=True):
        build(Path(path))
