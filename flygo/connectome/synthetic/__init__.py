"""A generated connectome with the published statistics of MaleCNS. None of its wiring was measured."""
