# Styx and its stores on one host. See docs/deploy.md.
name: styx

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 60s

services:
  styx:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    read_only: true
    volumes: ["models:/models"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # The server gives work under way 35 seconds, and the database 5 more.
    stop_grace_period: 45s
    ports: ["127.0.0.1:${STYX_PORT:-8402}:8402"]
    # Any other setting in docs/server.md can go in this file.
    env_file:
      - path: .env
        required: false
    environment:
      STYX_MASTER_KEY: "${STYX_MASTER_KEY:?make one with `openssl rand -hex 32`, put it in .env, and keep a copy}"
      DATABASE_URL: postgres://styx:${POSTGRES_PASSWORD:-styx}@postgres:5432/styx
      REDIS_URL: redis://redis:6379
      QDRANT_URL: http://qdrant:6334
      STORAGE_BUCKET: styx
      AWS_ENDPOINT_URL_S3: http://s3:8333
      AWS_ACCESS_KEY_ID: styx
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-styx}
      STYX_PAYMENTS: "${STYX_PAYMENTS:?put sandbox (play money) or x402 in .env; the database keeps it for good}"
      STYX_CONFIRMATIONS: ${STYX_CONFIRMATIONS:-10}
      # For x402. Each is passed on if the shell or .env sets it.
      STYX_NETWORK:
      STYX_PUBLIC_URL:
      STYX_RPC_URL:
      STYX_TREASURY_KEY:
      BARDO_OWNER_ADDRESS:
      FACILITATOR_URL:
      FACILITATOR_TOKEN:
      CDP_API_KEY_ID:
      CDP_API_KEY_SECRET:
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      s3: { condition: service_healthy }
    healthcheck:
      <<: *health
      # The image has no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8402 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && grep -q '^HTTP/1.. 200' <&3

  postgres:
    image: postgres:18.6-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: styx
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-styx}
      POSTGRES_DB: styx
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP, since the first start sets up the database with a server that has only a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, styx]

  # It holds only rate counts, wake-ups and a cache, so it saves nothing.
  redis:
    image: valkey/valkey:9.1.0-alpine
    restart: unless-stopped
    command: [valkey-server, --save, ""]
    healthcheck:
      <<: *health
      test: [CMD, valkey-cli, -e, ping]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      # The master, the volume server and the filer ask for no key, so they stay inside the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=1000
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: styx
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-styx}
    volumes: ["s3:/data"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  # Styx does not wait for it, since it serves backups without it.
  qdrant:
    image: qdrant/qdrant:v1.19.2
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/6334"]

volumes:
  models:
  postgres:
  qdrant:
  s3:
