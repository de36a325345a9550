FROM oven/bun:1.5.0 AS build
WORKDIR /errand
COPY package.json bun.lock bunfig.toml tsconfig.json ./
# With the development packages, since one of them holds the licence notice of Bun.
RUN bun install --frozen-lockfile
COPY src src
COPY scripts/build.ts scripts/load-bundle.ts scripts/notices.ts scripts/
COPY LICENSE dist/
RUN bun run build

# scripts/deploy/prove-image carries out this stage without Docker, and reads only the forms of instruction used here.
FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      chromium-headless-shell fonts-liberation fonts-noto-cjk fonts-noto-color-emoji ca-certificates curl tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin errand \
 && install -d -o errand -g errand -m 700 /data
COPY --from=build /errand/dist/errand /usr/local/bin/errand
COPY --from=build /errand/dist/LICENSE /errand/dist/THIRD-PARTY-NOTICES.txt /usr/share/doc/errand/
ENV HOME=/data ERRAND_DATA_DIR=/data ERRAND_HTTP_ADDR=0.0.0.0:8080 ERRAND_A2A_ADDR=0.0.0.0:8084
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080 8084
HEALTHCHECK --interval=15s --timeout=5s CMD curl --fail --silent --noproxy '*' http://127.0.0.1:8080/healthz
ENTRYPOINT ["tini", "--", "errand"]
CMD ["serve"]
