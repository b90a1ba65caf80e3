# On Debian and Ubuntu each target first installs the system packages that it lacks.

# The folder of data sets for test-data, compare, conform and bench.
DATA ?= ../shared/data
# Passed on to the service by run, and to the scripts by compare, conform and bench.
ARGS ?=

BUILD_PACKAGES = build-essential nasm fonts-droid-fallback mesa-vulkan-drivers libvulkan1
PEER_PACKAGES = libegl1 libgl1-mesa-dri libgles2
TARGET = $(or $(CARGO_TARGET_DIR),target)
FARGLOBE = $(TARGET)/release/farglobe
RELEASE = $(shell "$(FARGLOBE)" --version | tr ' ' -)-$(shell rustc --print host-tuple)
SEAWEEDFS = $(abspath $(TARGET))/seaweedfs
SIDE_BY_SIDE = node tests/peer/side-by-side.mjs --farglobe "$(FARGLOBE)" --assets "$(DATA)"

.PHONY: run build install archive gallery reference test test-s3 test-data lint compare conform bench peer

run: build
	cargo run --release --locked -- serve $(ARGS)

build:
	@tests/install-packages $(BUILD_PACKAGES)
	cargo build --release --locked

install:
	@tests/install-packages $(BUILD_PACKAGES)
	cargo install --locked --path server

archive: build
	rm -rf "$(TARGET)/$(RELEASE)"
	mkdir -p "$(TARGET)/$(RELEASE)"
	cp "$(FARGLOBE)" "$(TARGET)/$(RELEASE)"
	strip "$(TARGET)/$(RELEASE)/farglobe"
	server/gather-licences "$(TARGET)/$(RELEASE)/licences"
	tar -c *.md LICENSE server/assets/fonts/OFL.txt deploy docs examples | tar -x -C "$(TARGET)/$(RELEASE)"
	tar -czf "$(TARGET)/$(RELEASE).tar.gz" -C "$(TARGET)" "$(RELEASE)"

gallery: build
	for scene in examples/gallery/*.json; do "$(FARGLOBE)" render --log error "$$scene" -o "$${scene%.json}.jpg" || exit; done

reference: build
	node tests/manual/reference.mjs "$(FARGLOBE)"

test:
	@tests/install-packages $(BUILD_PACKAGES) chromium curl ffmpeg gdal-bin nginx-light openssl python3 python3-mapproxy redis-server
	cargo test --release --locked --workspace --no-fail-fast --tests

test-s3:
	@tests/install-packages $(BUILD_PACKAGES)
	@command -v weed >/dev/null || [ -x "$(SEAWEEDFS)/bin/weed" ] || micromamba create -q -y -p "$(SEAWEEDFS)" -c conda-forge seaweedfs
	PATH="$$PATH:$(SEAWEEDFS)/bin" cargo test --release --locked --workspace --test end-to-end -- --ignored seaweedfs

test-data:
	@tests/install-packages $(BUILD_PACKAGES)
	FARGLOBE_DATA="$(abspath $(DATA))" cargo test --release --locked --workspace --test end-to-end -- --ignored --skip seaweedfs

lint: client-web/node_modules
	@tests/install-packages $(BUILD_PACKAGES)
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	client-web/node_modules/.bin/biome ci --error-on-warnings
	client-web/node_modules/.bin/tsc --project client-web
	npm run --silent --prefix client-web types && git diff --exit-code client-web/types
	$(MAKE) reference && git diff --exit-code docs/reference.md

compare: peer
	$(SIDE_BY_SIDE) compare $(ARGS)

conform: peer
	$(SIDE_BY_SIDE) conform $(ARGS)

bench: peer
	$(SIDE_BY_SIDE) bench $(ARGS)

peer: build tests/peer/node_modules
	@tests/install-packages $(PEER_PACKAGES) chromium python3

%/node_modules: %/package-lock.json
	npm ci --prefix $*
	@touch $@
