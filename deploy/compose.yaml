# A scheduler, workers and a build on one machine. From this folder:
#   ARCHIVE=/data/photos INDEX=/data/photos.idx USER_ID=$(id -u):$(id -g) docker compose run --rm build
# INDEX must be an empty folder or an index. `docker compose down`, with the same variables, stops the rest.
x-framesift: &framesift
  build: {context: .., dockerfile: deploy/Dockerfile}
  user: ${USER_ID:?your user and group, who will own the index}
  environment: {HOME: /tmp, USER: framesift, DASK_SCHEDULER_ADDRESS: "tcp://127.0.0.1:8786"}
  # Whoever reaches a scheduler runs code, so all share the loopback of one container that has no network.
  network_mode: service:scheduler
  volumes: # under their own paths, so that the index also works outside
    - {type: bind, source: "${ARCHIVE:?an absolute path}", target: "${ARCHIVE}", read_only: true}
    - {type: bind, source: "${INDEX:?an absolute path}", target: "${INDEX}"}

services:
  scheduler:
    <<: *framesift
    network_mode: none
    command: [dask, scheduler, --host=127.0.0.1, --no-dashboard]
  worker:
    <<: *framesift
    command: [dask, worker, --host=127.0.0.1, --no-dashboard, --no-nanny, --nthreads=2]
    deploy: {replicas: 2}
  build:
    <<: *framesift
    depends_on: [worker]
    command: [framesift, build, "${ARCHIVE}", --out, "${INDEX}", --scheduler, "tcp://127.0.0.1:8786"]
