# Needs Docker Compose 2.24 or later.
# Set VOXPRIOR_API_KEYS and REDIS_PASSWORD (letters and digits), then:
#   docker compose up --scale worker=4
# Any other VOXPRIOR_* setting can go in a file named .env beside this one.
# docs/deployment.md has the settings for `--profile s3`.

x-voxprior: &voxprior
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    VOXPRIOR_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD}@redis:6379/0
    VOXPRIOR_API_KEYS: ${VOXPRIOR_API_KEYS:?set VOXPRIOR_API_KEYS=tenant:key}
    VOXPRIOR_STREAM_SOCKET: /data/streams.sock
  volumes:
    - files:/data
    - ./models:/models:ro  # for VOXPRIOR_SPEAKER_MODEL and VOXPRIOR_SPEAKER_CALIBRATION
  depends_on:
    redis:
      condition: service_healthy

services:
  api:
    <<: *voxprior
    command: [api, --port, "8000"]
    ports: ["${VOXPRIOR_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      start_period: 90s

  worker:
    <<: *voxprior
    command: [worker, --workers, "1"]
    healthcheck:
      test: [CMD, python, -m, voxprior_worker.health]
      interval: 30s
      start_period: 90s

  streams:
    <<: *voxprior
    command: [streams]

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set REDIS_PASSWORD}
      - --maxmemory-policy
      - noeviction
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --aof-use-rdb-preamble
      - "no"
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 120s

  s3:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -s3, -ip=s3, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment:
      AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-voxprior}
      AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-${REDIS_PASSWORD}}
    volumes: ["s3:/data"]

volumes:
  files:
  redis:
  s3:
