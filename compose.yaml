# CLUSTERDECK_URL=http://example.org:8050 docker compose up --scale worker=3
x-clusterdeck: &clusterdeck
  build: .
  init: true
  restart: unless-stopped
  depends_on: [redis]
  environment:
    CLUSTERDECK_REDIS_URL: redis://redis:6379/0
    CLUSTERDECK_MEMORY_GB: ${CLUSTERDECK_MEMORY_GB:-4}
    CLUSTERDECK_PASSWORD: ${CLUSTERDECK_PASSWORD:-}
    CLUSTERDECK_URL: ${CLUSTERDECK_URL:-}

services:
  web:
    <<: *clusterdeck
    ports: ["8050:8050"]
    volumes: ["data:/data"]
  worker:
    <<: *clusterdeck
    command: ["clusterdeck", "worker"]
    healthcheck:
      disable: true
  redis:
    # No port is published: whoever can write to Redis can run code on the workers.
    image: redis:7.2-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--maxmemory", "4gb", "--maxmemory-policy", "volatile-lru"]

volumes:
  data:
