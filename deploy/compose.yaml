# Three replicas behind nginx, with their sessions in Valkey:
#   FARGLOBE_TOKEN=... ASSETS=/path/to/data docker compose -f deploy/compose.yaml up --build
name: farglobe

x-replica: &replica
  build: ..
  image: farglobe
  environment:
    FARGLOBE_TOKEN: ${FARGLOBE_TOKEN:?set it to a long random secret}
    FARGLOBE_STORE: redis://valkey:6379
    FARGLOBE_ASSETS: /assets
  volumes:
    - ${ASSETS:-./assets}:/assets:ro
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 2g
  stop_grace_period: 30s
  restart: unless-stopped
  depends_on: [valkey]

services:
  farglobe-1: *replica
  farglobe-2: *replica
  farglobe-3: *replica

  valkey:
    image: docker.io/valkey/valkey:8-alpine
    command: [valkey-server, --appendonly, "yes", --appendfsync, always]
    volumes:
      - sessions:/data
    restart: unless-stopped

  proxy:
    image: docker.io/library/nginx:stable-alpine
    ports: ["8080:8080"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    restart: unless-stopped
    depends_on:
      farglobe-1: { condition: service_started, restart: true }
      farglobe-2: { condition: service_started, restart: true }
      farglobe-3: { condition: service_started, restart: true }

volumes:
  sessions:
