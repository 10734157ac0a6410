# The fleet on one machine, with Jaeger for its traces. See docs/operator/kubernetes.md.
name: foray

x-foray: &foray
  build: ../..
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Above the default --drain of 20s.
  stop_grace_period: 40s
  volumes: ["./settings.yaml:/etc/foray/settings.yaml:ro"]

# A variable with no value comes from the shell or from .env, if it is set there.
x-environment: &environment
  FORAY_CONFIG: /etc/foray/settings.yaml
  FORAY_NATS: nats://nats:4222
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  OPENAI_API_KEY:
  OPENAI_BASE_URL:
  ANTHROPIC_API_KEY:
  ANTHROPIC_BASE_URL:
  ANTHROPIC_WORKSPACE_ID:
  GEMINI_API_KEY:
  OPENROUTER_API_KEY:
  FORAY_EMBEDDING_KEY:

services:
  orchestrator:
    <<: *foray
    command: [serve, "--listen=0.0.0.0:8080"]
    environment:
      <<: *environment
      FORAY_REDIS: redis://redis:6379
      FORAY_TOKEN: ${FORAY_TOKEN:?set it to a secret of your own, such as the output of openssl rand -hex 24}
    ports: ["127.0.0.1:8080:8080"]
    networks: [default, store]

  search:
    <<: *foray
    command: [worker, search]
    environment:
      <<: *environment
      BRAVE_API_KEY:
      TAVILY_API_KEY:
      SEARXNG_URL:

  summarize:
    <<: *foray
    command: [worker, summarize]
    environment: *environment

  report:
    <<: *foray
    command: [worker, report]
    environment: *environment

  nats:
    image: nats:2.15.3-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    restart: unless-stopped
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]

  redis:
    image: redis:8.8.0-alpine
    command: [redis-server, --dir, /data, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction,
      --protected-mode, "no"]
    restart: unless-stopped
    volumes: ["redis:/data"]
    networks: [store]

  jaeger:
    image: jaegertracing/jaeger:2.15.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

networks:
  # Workers are not on it, so they cannot reach Redis.
  store: {internal: true}

volumes:
  nats:
  redis:
