# One image for the three roles of `fhecast ml`. Its context is the checkout's root.
# No engine has built or run it; `docker compose config` has checked compose.yaml.
FROM mambaorg/micromamba:2.3.3

USER root
WORKDIR /fhecast
COPY . .
# The environments and Boston Housing are in the image, so that no role needs the network.
RUN ./fhecast --version \
    && .envs/workflow/bin/python -P -c \
    "from fhecast.store.environments.conda import Environment; Environment('tenseal').build(print)" \
    && .envs/workflow/bin/python -P -c \
    "from fhecast.papers.ml.datasets import load_dataset; load_dataset(None, None, 0)" \
    && micromamba clean --all --yes

VOLUME /shared
ENTRYPOINT ["/fhecast/fhecast", "ml", "--shared", "/shared"]
