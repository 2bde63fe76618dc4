# docs/deployment.md says how to make the .env file that this reads.
services:
  toolhost:
    build: .
    restart: unless-stopped
    # Long enough for the runs in flight.
    stop_grace_period: 320s
    ports:
      - 127.0.0.1:8000:8000
    env_file: .env
    environment:
      TOOLHOST_SECRET_KEY: ${TOOLHOST_SECRET_KEY:?Set it in .env}
      TOOLHOST_DATABASE_URL: postgresql://toolhost:${POSTGRES_PASSWORD:?Set it in .env}@database/toolhost
    volumes:
      - data:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      database:
        condition: service_healthy

  database:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: toolhost
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, toolhost]
      interval: 2s
      retries: 30

volumes:
  data:
  database:
