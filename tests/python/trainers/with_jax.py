import sys

import jax
from common import EPOCHS, describe, make_loader, report

address, rank = sys.argv[1], int(sys.argv[2])
loader = make_loader(framework="jax")
jax.config.update("jax_cpu_collectives_implementation", None)  # it would listen beyond loopback
jax.distributed.initialize(
    address, 2, rank, coordinator_bind_address=address, cluster_detection_method="deactivate"
)

unbroken, states = [], []
for _ in range(EPOCHS):
    for batch in loader:
        unbroken.append(describe(*batch))
        states.append(loader.state_dict())


def resume(state):
    loader.load_state_dict(state)
    return [describe(*batch) for _ in range(loader.epoch, EPOCHS) for batch in loader]


report(rank, unbroken, list(enumerate(map(resume, states), 1)))
