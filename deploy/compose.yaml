# In this directory: cp .env.example .env, fill it in, then docker compose up --build --detach
# This file has not been run.
name: paidonce

services:
  paidonce:
    build: { context: .., dockerfile: deploy/Dockerfile }
    env_file: .env
    volumes: ["./paidonce.yaml:/data/paidonce.yaml:ro"]
    # For a proxy on this host, which terminates TLS.
    ports: ["127.0.0.1:8787:8787"]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
    # Longer than any destination's timeout, so that a stop leaves no delivery in doubt.
    stop_grace_period: 60s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: paidonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the temporary server that initializes the volume listens only on its Unix socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=paidonce"]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  database:
