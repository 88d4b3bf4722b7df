"""Leaky integrate-and-fire networks over plain arrays: kernels, plasticity and back ends."""
