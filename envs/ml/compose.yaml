# docker compose -f envs/ml/compose.yaml up --build
# No engine has run this file; `docker compose config` has checked it.
name: fhecast-ml

x-role: &role
  build:
    context: ../..
    dockerfile: envs/ml/Dockerfile
  network_mode: none  # files are the only channel
  init: true

services:
  client:
    <<: *role
    # For your own table, mount it here alone, and add --data and --target. The accuracies are
    # then in this service's output alone.
    command: [--role, client]
    volumes: ["shared:/shared"]
  server:
    <<: *role
    command: [--role, server]
    volumes: ["shared:/shared"]
  driver:
    <<: *role
    command: [--role, driver, --dir, /results]
    volumes: ["shared:/shared", "../../data/runs:/results/data/runs"]

volumes:
  shared:
