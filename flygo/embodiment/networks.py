"""Networks for calibration."""

from flygo.simulation.network import NO_CELLS, Network


def fork_unperturbed_network(network: Network) -> Network:
    """Return a fork with no silencing and no background drive, so that no manipulation enters a stored calibration."""
    fork = network.fork()
    fork.clear_silencing()
    fork.set_background_drive(NO_CELLS, 0)
    return fork
