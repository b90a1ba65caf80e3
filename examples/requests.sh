#!/bin/sh
# With `farglobe serve` running: writes alps.png and night.jpg here, and prints what lies under a pixel.
set -eu
server=${FARGLOBE_URL:-http://localhost:8080}
call() { curl --silent --show-error --fail-with-body "$@"; }

view='"width": 640, "height": 360, "scene": {"camera": {"target": [10, 46], "range": 2000000, "pitch": -50}}'
call "$server/v1/render" -d "{$view}" -o alps.png
call "$server/v1/pick" -d "{$view, \"pixels\": [[320, 180]]}"

# A session keeps its scene, so a change names only what differs.
id=$(call "$server/v1/sessions" -d '{"width": 640, "height": 360}' | sed 's/.*"id":"\([^"]*\)".*/\1/')
call -X PATCH "$server/v1/sessions/$id/scene" -d '{"time": "2025-06-21T01:30:00Z", "globe": {"lighting": true}}'
call "$server/v1/sessions/$id/frame?format=jpeg" -o night.jpg
call -X DELETE "$server/v1/sessions/$id"
