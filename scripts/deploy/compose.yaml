name: errand

services:
  errand:
    build: ../..
    restart: unless-stopped
    ports:
      - "8080:8080" # every route, and the console
      - "8084:8084" # A2A and its files only
    environment:
      ERRAND_A2A_TOKEN: ${ERRAND_A2A_TOKEN:?set it to a long random secret, such as the output of openssl rand -hex 32}
    # Any other setting, such as ERRAND_MODEL and its key.
    env_file:
      - path: errand.env
        required: false
    read_only: true
    volumes:
      - data:/data
    tmpfs:
      - /tmp
    shm_size: 1gb
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Docker's own profile forbids the user namespaces that Chromium's sandbox is made of.
      - seccomp=./seccomp.json
    # Longer than ERRAND_SHUTDOWN_GRACE_SECS.
    stop_grace_period: 30s

volumes:
  data:
