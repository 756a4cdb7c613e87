# From the repository's root: docker build -f deploy/Dockerfile .

FROM node:24-trixie-slim AS portal
WORKDIR /src/portal
COPY portal .
RUN npm ci --omit=dev && npm run build

FROM rust:1.95-trixie AS build
WORKDIR /src
# Cargo reads every member of the workspace, even to build one.
COPY Cargo.toml Cargo.lock ./
COPY e2e e2e
COPY golem-agent golem-agent
COPY shared-proto shared-proto
COPY shared-search shared-search
COPY styx-server styx-server
# styx-server/migrations is a link to this.
COPY migrations migrations
# The server's build takes a portal that it finds here.
COPY --from=portal /src/portal/dist styx-server/portal-dist
# Cargo goes by file times, so without `touch` it could take another checkout's cached crates for these.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,id=styx-target,sharing=locked,target=/target \
    find . -type f -exec touch {} + \
    && cargo build --release --locked --package styx-server --target-dir /target \
    && cp /target/release/styx-server /styx-server

# Not distroless: `fly console` needs /bin/sleep, and Compose's health check needs bash.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 styx \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir / styx \
    && install -d -o styx /models
COPY --from=build /styx-server /usr/local/bin/styx-server
USER 10001:10001
ENV STYX_LISTEN=0.0.0.0:8402
# The embedding model is downloaded here when it is first needed.
ENV HF_HOME=/models
EXPOSE 8402
ENTRYPOINT ["styx-server"]
CMD ["serve"]
