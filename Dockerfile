ARG BUILD_IMAGE=docker.io/library/rust:1.95-slim-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make nasm
WORKDIR /source
COPY . .
# Pass --no-default-features here to leave H.264 out.
ARG CARGO_FLAGS=
RUN CARGO_PROFILE_RELEASE_STRIP=true cargo install --locked --path server --root /built ${CARGO_FLAGS} \
 && server/gather-licences /built/doc/licences ${CARGO_FLAGS} \
 && cp CREDITS.md LICENSE server/assets/fonts/OFL.txt /built/doc

FROM ${BASE_IMAGE}
# Mesa drives Intel and AMD GPUs, and the CPU. NVIDIA's container toolkit mounts its own driver, which needs
# libegl1 and libxext6.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
    ca-certificates fonts-droid-fallback libegl1 libvulkan1 libxext6 mesa-vulkan-drivers \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 /var/cache/farglobe
COPY --from=build /built/bin/farglobe /usr/local/bin/farglobe
COPY --from=build /built/doc /usr/share/doc/farglobe
ENV FARGLOBE_LISTEN=0.0.0.0:8080 \
    FARGLOBE_LOG_FORMAT=json \
    FARGLOBE_JOB_FOLDER=/var/cache/farglobe \
    NVIDIA_DRIVER_CAPABILITIES=graphics,utility \
    XDG_CACHE_HOME=/var/cache/farglobe
USER 10001:10001
# This compiles the shaders into Mesa's cache. Mesa uses no cache that it cannot write to, hence the volume.
RUN farglobe doctor
VOLUME /var/cache/farglobe
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s CMD ["farglobe", "health"]
ENTRYPOINT ["farglobe"]
CMD ["serve"]
