services:
  byheart:
    build: .
    environment:
      BYHEART_DATABASE_URL: postgresql://byheart@database/byheart
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    ports:
      # Put a proxy with TLS in front before opening it to other machines.
      - 127.0.0.1:8750:8750
    volumes:
      - models:/home/byheart/.cache
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped

  database:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: byheart
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first start runs a temporary server on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, byheart]
      interval: 5s
      retries: 20
    restart: unless-stopped

volumes:
  database:
  models:
