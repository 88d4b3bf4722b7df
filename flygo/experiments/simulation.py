"""The brain of the Python API: cells by name, time in seconds and rates in hertz."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

from flygo.connectome.graph import Connectome, Edges
from flygo.connectome.selection import CellSelector
from flygo.errors import FlygoError
from flygo.experiments import sweeps
from flygo.experiments.arguments import OptionalCells, select_cells
from flygo.experiments.inputs import MAX_TIME_S, InputValue, Schedule, ScheduledInput, create_input
from flygo.experiments.learning import LearningRule, PlasticPathway
from flygo.experiments.networks import Individual, build_network
from flygo.experiments.recording import Recording
from flygo.experiments.runner import ScheduleRunner
from flygo.progress import ProgressCallback, ignore_progress
from flygo.simulation.backends import get_tick_kernel
from flygo.simulation.network import NO_CELLS, Network
from flygo.simulation.parameters import NeuronParameters
from flygo.simulation.plasticity import PlasticSynapses
from flygo.simulation.synapses import Synapses
from flygo.simulation.validation import require_choice, require_integer, require_number

MAX_RUN_S = 3600.0
MAX_CURRENT = 1e6
MAX_PATHWAY_FACTOR = 1e4


class Simulation:
    """Schedule inputs, then run. Each run continues from the last, on one clock, until `reset`.

    `network` is never modified. `plastic` gives the innate weights of a trained network, and `individual` lets
    sweeps rebuild an untrained one with another seed or other parameters.
    """

    def __init__(
        self,
        connectome: Connectome,
        network: Network,
        plastic: PlasticSynapses | None = None,
        individual: Individual | None = None,
    ) -> None:
        self.connectome, self.parameters = connectome, network.parameters
        self._original, self._plastic, self._individual = network, plastic, individual
        self._owns_synapses, self.backend = False, "cpu"
        self._create_runner(network.synapses, None, 0)

    def __repr__(self) -> str:
        return f"<Brain on {self.connectome.name} at {self.time_s:g} s>"

    @property
    def time_s(self) -> float:
        return self._runner.tick * self.parameters.tick_s

    def _create_runner(self, synapses: Synapses, plastic_pathway: PlasticPathway | None, noise_seed: int) -> None:
        network = self._original.fork(synapses)
        network.seed_noise(noise_seed)
        network.tick_kernel = get_tick_kernel(self.backend)
        self._runner = ScheduleRunner(self.connectome, network)
        self._runner.plastic_pathway = plastic_pathway and plastic_pathway.copy_at_rest()

    def reset(self, seed: int = 0) -> None:
        """Return to rest at time 0 without inputs. Weights and the learning rule persist; `seed` selects the noise."""
        self._create_runner(self._runner.network.synapses, self._runner.plastic_pathway, require_integer("seed", seed))

    def set_backend(self, backend: str) -> None:
        """Run on the "cpu" or with "cuda" from now on. The spikes are the same."""
        self._runner.network.tick_kernel, self.backend = get_tick_kernel(backend), backend

    def _create_input(
        self, cells: CellSelector, name: str, value: InputValue, limits: tuple[float, float],
        start_s: float | None, stop_s: float | None,
    ) -> ScheduledInput:  # fmt: skip
        tick_s = self.parameters.tick_s
        start_s = self.time_s if start_s is None else require_number("start_s", start_s, 0, MAX_TIME_S)
        if round(start_s / tick_s) < self._runner.tick:
            raise FlygoError(f"start_s must not precede the brain's time_s, {self.time_s:g}, got {start_s:g}.")
        if stop_s is not None and round(require_number("stop_s", stop_s, 0, MAX_TIME_S) / tick_s) <= round(
            start_s / tick_s
        ):
            raise FlygoError(f"stop_s must be at least one tick after the start at {start_s:g} s, got {stop_s:g}.")
        return create_input(select_cells(self.connectome, "cells", cells), name, value, limits, start_s, stop_s)

    def drive(
        self, cells: CellSelector, rate_hz: InputValue = 150.0, process: Literal["regular", "poisson"] = "regular",
        *, start_s: float | None = None, stop_s: float | None = None,
    ) -> None:  # fmt: skip
        """Make `cells` fire at `rate_hz` and ignore their synaptic input. A rate of 0 releases them."""
        require_choice("process", process, ("regular", "poisson"))
        limits = 0, round(1 / self.parameters.tick_s, 6)
        added = self._create_input(cells, "rate_hz", rate_hz, limits, start_s, stop_s)
        self._runner.drives = self._runner.drives.add_input(dataclasses.replace(added, process=process), self.time_s)
        self._runner.apply_inputs(restart_regular_drive=process == "regular" and start_s is None and stop_s is None)

    def inject_current(
        self, cells: CellSelector, current: InputValue, *, start_s: float | None = None, stop_s: float | None = None
    ) -> None:
        """Inject `current`, given as the steady voltage that it adds. The cells still integrate synaptic input."""
        added = self._create_input(cells, "current", current, (-MAX_CURRENT, MAX_CURRENT), start_s, stop_s)
        self._runner.currents = self._runner.currents.add_input(added, self.time_s)

    def silence(self, cells: CellSelector, *, start_s: float | None = None, stop_s: float | None = None) -> None:
        """Prevent `cells` from firing, even if driven."""
        added = self._create_input(cells, "silence", 1, (0, 1), start_s, stop_s)
        self._runner.silences = self._runner.silences.add_input(added, self.time_s)

    def _remove_cells(self, schedule: Schedule, cells: OptionalCells) -> Schedule:
        return Schedule() if cells is None else schedule.remove_cells(select_cells(self.connectome, "cells", cells))

    def stop_drive(self, cells: OptionalCells = None) -> None:
        """Cancel the present and scheduled drives and currents of `cells`; by default, of all."""
        self._runner.drives = self._remove_cells(self._runner.drives, cells)
        self._runner.currents = self._remove_cells(self._runner.currents, cells)

    def unsilence(self, cells: OptionalCells = None) -> None:
        """Cancel the present and scheduled silencing of `cells`; by default, of all."""
        self._runner.silences = self._remove_cells(self._runner.silences, cells)

    def run(
        self, seconds: float, keep: OptionalCells = None, progress: ProgressCallback = ignore_progress,
        *, record_voltage: OptionalCells = None,
    ) -> Recording:  # fmt: skip
        """Every neuron's spikes are counted. Their times are kept for the cells in `keep`; by default, for all."""
        tick_s = self.parameters.tick_s
        tick_count = round(require_number("seconds", seconds, tick_s, MAX_RUN_S) / tick_s)
        if not callable(progress):
            raise FlygoError(f"progress must be a function of (step, done, total), got {progress!r:.80}.")
        kept_cells = None if keep is None else select_cells(self.connectome, "keep", keep)
        voltage_cells = (
            NO_CELLS if record_voltage is None else select_cells(self.connectome, "record_voltage", record_voltage)
        )
        if self._runner.plastic_pathway:
            self._acquire_synapses()
        return self._runner.run_ticks(tick_count, kept_cells, voltage_cells, progress)

    def _acquire_synapses(self) -> Synapses:
        """Return weights that no other brain shares, copying them on the first write."""
        network = self._runner.network
        if not self._owns_synapses:
            network.synapses, self._owns_synapses = network.synapses.copy(), True
        return network.synapses

    def _find_edges(self, senders: CellSelector, receivers: OptionalCells) -> Edges:
        # A control fly's shuffled targets differ from its connectome's.
        wiring = dataclasses.replace(self.connectome, targets=self._original.synapses.targets.view(np.int32))
        receiver_indices = None if receivers is None else select_cells(self.connectome, "receivers", receivers)
        return wiring.edges_between(select_cells(self.connectome, "senders", senders), receiver_indices)

    def scale_pathway(self, senders: CellSelector, receivers: OptionalCells, factor: float) -> None:
        """Multiply the weights from `senders` to `receivers` (None for all) by `factor`. A factor of 0 cuts them."""
        factor = require_number("factor", factor, -MAX_PATHWAY_FACTOR, MAX_PATHWAY_FACTOR)
        edge_indices = self._find_edges(senders, receivers).edge_indices
        if not len(edge_indices):
            raise FlygoError(f'senders have no connection to receivers in connectome "{self.connectome.name}".')
        synapses = self._acquire_synapses()
        synapses.set_weights(edge_indices, synapses.weights[edge_indices] * factor)

    def reset_weights(self) -> None:
        """Undo every `scale_pathway`, and everything that this brain's learning rule changed."""
        self._runner.network.synapses, self._owns_synapses = self._original.synapses, False

    def get_weights(self, senders: CellSelector = "kenyon", receivers: OptionalCells = "mbon") -> Any:
        """Return a data frame with one row for each connection: its present `weight`, and its `innate_weight`."""
        import pandas as pd

        edges, connectome = self._find_edges(senders, receivers), self.connectome
        innate_weights = self._original.synapses.weights[edges.edge_indices]
        if self._plastic:
            _, rows, plastic_rows = np.intersect1d(edges.edge_indices, self._plastic.edge_indices, return_indices=True)
            innate_weights[rows] = self._plastic.innate[plastic_rows]
        return pd.DataFrame(
            {
                "sender_id": connectome.ids[edges.senders],
                "sender_type": connectome.types.texts(edges.senders),
                "receiver_id": connectome.ids[edges.targets],
                "receiver_type": connectome.types.texts(edges.targets),
                "synapses": edges.synapses,
                "innate_weight": innate_weights,
                "weight": self._runner.network.synapses.weights[edges.edge_indices],
            }
        )

    def set_learning_rule(
        self, rule: LearningRule | None, senders: CellSelector = "kenyon", receivers: OptionalCells = "mbon",
        interval_s: float = 0.01,
    ) -> None:  # fmt: skip
        """Apply `rule` to the weights from `senders` to `receivers` every `interval_s`. None stops learning."""
        if rule is None:
            self._runner.plastic_pathway = None
            return
        tick_s, synapses = self.parameters.tick_s, self._runner.network.synapses
        interval_s = round(require_number("interval_s", interval_s, tick_s, MAX_RUN_S) / tick_s) * tick_s
        edges = self._find_edges(senders, receivers)
        self._runner.plastic_pathway = PlasticPathway(self.connectome, synapses, edges, rule, interval_s)

    def copy(self, noise_seed: int = 0) -> "Simulation":
        """Return an independent brain at rest, with this one's time, inputs, weights and learning rule."""
        clone, runner = Simulation(self.connectome, self._original, self._plastic, self._individual), self._runner
        clone._create_runner(runner.network.synapses, runner.plastic_pathway, require_integer("noise_seed", noise_seed))
        clone._copy_configuration(self)
        self._owns_synapses = False
        return clone

    def _copy_configuration(self, source: "Simulation") -> None:
        self.set_backend(source.backend)
        runner = self._runner
        runner.drives, runner.currents = source._runner.drives, source._runner.currents
        runner.silences, runner.tick = source._runner.silences, round(source.time_s / self.parameters.tick_s)

    def require_rebuildable(self) -> Individual:
        """Return this individual, or raise if another individual could not take over its configuration."""
        runner = self._runner
        if not self._individual or runner.network.synapses is not self._original.synapses or runner.plastic_pathway:
            raise FlygoError(
                "grid can vary the seed or a field of NeuronParameters only for a make_brain result with innate "
                "weights and no learning rule. Call scale_pathway and set_learning_rule in setup."
            )
        return self._individual

    def rebuild(self, seed: int, parameters: NeuronParameters) -> "Simulation":
        """Return another individual with this brain's time and inputs."""
        individual = self.require_rebuildable()._replace(seed=seed)
        if self._runner.drives.inputs:
            max_rate_hz = max(entry.values.max(initial=0) for entry in self._runner.drives.inputs)
            require_number("rate_hz", max_rate_hz, 0, round(1 / parameters.tick_s, 6))
        network = build_network(self.connectome, seed, parameters, individual.calibrate)
        clone = Simulation(self.connectome, network, individual=individual)
        clone._copy_configuration(self)
        return clone

    def run_sweep(
        self, grid: Mapping[str, Iterable[Any]], setup: Callable[..., object] | None = None, *, seconds: float,
        watch: CellSelector, trials: int = 1, jobs: int | None = None, backend: str | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Any:  # fmt: skip
        """Run `trials` copies of this brain for each combination in `grid`, in parallel, and return one data frame.

        The keys "seed", "parameters" and the fields of `NeuronParameters` change the model. The other keys are passed
        to `setup(brain, **values)`, which is called on each copy before it runs.
        """
        source = self.copy()
        source.set_backend(self.backend if backend is None else backend)
        return sweeps.run_sweep(source, grid, setup, seconds, watch, trials, jobs, progress)

    def run_trials(
        self, seconds: float, watch: CellSelector, trials: int = 10, jobs: int | None = None, backend: str | None = None
    ) -> Any:
        """Run `trials` copies of this brain that differ in their noise, and return one data frame."""
        return self.run_sweep({}, seconds=seconds, watch=watch, trials=trials, jobs=jobs, backend=backend)
