# Roundtable with a Redis of its own and two more workers. Put the tokens and keys in .env, then:
#   docker compose up --build --detach

x-roundtable: &roundtable
  build:
    context: .
    args:
      ROUNDTABLE_OCR_LANGUAGES: ${ROUNDTABLE_OCR_LANGUAGES:-eng}
  # Compose expands $ in this file. Put a value that holds one in single quotation marks.
  env_file: .env
  # With this, OLLAMA_API_BASE=http://host.docker.internal:11434 reaches an Ollama on this machine.
  extra_hosts: ["host.docker.internal:host-gateway"]
  environment:
    REDIS_URL: redis://redis:6379/0
    ROUNDTABLE_DATA_DIR: /data
    PORT: "3000"
  volumes:
    - data:/data
    # - ./roundtable.toml:/app/roundtable.toml:ro
  depends_on:
    redis:
      condition: service_healthy
  restart: unless-stopped
  # Running model calls get 20 s to finish before they are handed to another worker.
  stop_grace_period: 30s

services:
  app:
    <<: *roundtable
    command: [serve]
    # Socket Mode needs no port. For HTTP mode or guest seats, publish it to a proxy that adds TLS.
    # ports: ["127.0.0.1:3000:3000"]

  worker:
    <<: *roundtable
    command: [worker]
    deploy:
      replicas: 2

  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes"]
    volumes:
      - redis:/data
    healthcheck:
      # While it loads its file, Redis answers with an error, and redis-cli may still exit with 0.
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  data:
  redis:
