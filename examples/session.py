#!/usr/bin/env python3
"""With `farglobe serve` running: uploads GeoJSON, writes a picture of each place, and prints what a pick finds."""

import json
import os
import urllib.error
import urllib.request
from pathlib import Path

SERVER = os.environ.get("FARGLOBE_URL", "http://localhost:8080")
PLACES = {"Lisbon": [-9.14, 38.72], "Nairobi": [36.82, -1.29], "Tokyo": [139.69, 35.69]}


def call(method, path, body=None):
    data = None if body is None else json.dumps(body).encode()
    try:
        with urllib.request.urlopen(urllib.request.Request(SERVER + path, data, method=method)) as reply:
            return reply.read()
    except urllib.error.HTTPError as error:
        raise SystemExit(json.load(error)["detail"]) from None


features = [
    {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Point", "coordinates": place}}
    for name, place in PLACES.items()
]
style = {"pointSize": 14, "color": "color('tomato')", "labelText": "${name}"}

session = "/v1/sessions/" + json.loads(call("POST", "/v1/sessions", {"width": 640, "height": 360}))["id"]
try:
    call("PUT", f"{session}/files/places.geojson", {"type": "FeatureCollection", "features": features})
    layer = {"type": "geojson", "url": "upload://places.geojson", "style": style}
    call("PATCH", f"{session}/scene", {"objects": {"places": layer}})
    for name, place in PLACES.items():
        call("PATCH", f"{session}/scene", {"camera": {"target": place, "range": 3_000_000, "pitch": -60}})
        Path(f"{name}.png").write_bytes(call("GET", f"{session}/frame"))
        [hit] = json.loads(call("POST", f"{session}/pick", {"pixels": [[320, 180]]}))["hits"]
        print(hit["properties"]["name"])
finally:
    call("DELETE", session)
