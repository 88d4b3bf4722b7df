"""Matplotlib plots of a recording."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.errors import FlygoError
from flygo.experiments.arguments import CellGroups, select_groups
from flygo.simulation.validation import require_choice

if TYPE_CHECKING:
    from flygo.experiments.recording import Recording

PLOT_FORMATS = (".png", ".svg", ".pdf")
MAX_RASTER_ROWS = 60
MAX_LEGEND_ENTRIES = 12
_VOXEL_UM = 0.008
_VIEW_AXES = {"front": (0, 1), "top": (2, 0), "side": (2, 1)}
_AXIS_LABELS = ("right to left (µm)", "dorsal to ventral (µm)", "anterior to posterior (µm)")
_NO_TIMESTAMP: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def _resolve_axes(ax: Any) -> Any:
    from matplotlib.axes import Axes

    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=(8, 3.5), layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise FlygoError(f"ax must be one Matplotlib Axes, got {ax!r:.80}.")
    return ax


def _add_legend(ax: Any, artists: Sequence[Any], labels: Sequence[str]) -> None:
    if len(labels) <= MAX_LEGEND_ENTRIES:
        for text in ax.legend(artists, labels, frameon=False).get_texts():
            text.set_parse_math(False)


def compute_group_rates(recording: "Recording", indices: IntArray, edges: IntArray) -> FloatArray:
    """Return the mean rate in hertz of the cells at `indices` in each bin between the ticks `edges`."""
    counts: IntArray = np.histogram(recording.find_spikes(indices)[0], edges)[0]
    return counts / (np.diff(edges) * recording.tick_s * len(indices))


def plot_raster(recording: "Recording", cells: CellGroups, ax: Any) -> Any:
    """Each group shows an even sample of at most `MAX_RASTER_ROWS` of its cells that fired."""
    groups = select_groups(recording.connectome, "cells", cells)
    counts, spikes_by_group = recording.counts, []
    for indices in groups.values():
        active = indices[counts[indices] > 0] if counts[indices].any() else indices
        sample = active[:: -(-len(active) // MAX_RASTER_ROWS)]
        spikes_by_group.append((len(sample), *recording.find_spikes(sample)))
    ax = _resolve_axes(ax)
    for group_index, (row_count, ticks, rows) in enumerate(spikes_by_group):
        ax.plot(
            recording.start_s + ticks * recording.tick_s, group_index - 0.4 + 0.8 * (rows + 0.5) / row_count, "|",
            markersize=max(1.0, 20 / row_count), markeredgewidth=0.6, color=f"C{group_index}", rasterized=True,
        )  # fmt: skip
    ax.set_yticks(range(len(groups)), list(groups), parse_math=False)
    ax.set(xlabel="time (s)", xlim=(recording.start_s, recording.stop_s), ylim=(len(groups) - 0.5, -0.5))
    return ax


def plot_rates(recording: "Recording", cells: CellGroups, bin_s: float, ax: Any) -> Any:
    groups, edges = select_groups(recording.connectome, "cells", cells), recording.compute_bin_edges(bin_s)
    rates_by_group = [compute_group_rates(recording, indices, edges) for indices in groups.values()]
    ax = _resolve_axes(ax)
    steps = [ax.stairs(rates, recording.start_s + edges * recording.tick_s, baseline=None) for rates in rates_by_group]
    _add_legend(ax, steps, list(groups))
    ax.set(xlabel="time (s)", ylabel="mean rate (Hz)", xlim=(recording.start_s, recording.stop_s))
    return ax


def plot_voltages(recording: "Recording", indices: IntArray, ax: Any) -> Any:
    connectome = recording.connectome
    series = recording.get_voltages(connectome.ids[indices])
    ax = _resolve_axes(ax)
    labels = [
        f"{connectome.types[cell]} {connectome.sides[cell]} ({connectome.ids[cell]})" for cell in indices.tolist()
    ]
    _add_legend(ax, ax.plot(*series, linewidth=0.9), labels)
    ax.set(xlabel="time (s)", ylabel="voltage", xlim=(recording.start_s, recording.stop_s))
    return ax


def plot_anatomy(recording: "Recording", indices: IntArray, view: str, ax: Any) -> Any:
    horizontal, vertical = _VIEW_AXES[require_choice("view", view, tuple(_VIEW_AXES))]
    positions = recording.connectome.positions[:, [horizontal, vertical]] * _VOXEL_UM
    rates = recording.counts / recording.seconds
    active = indices[rates[indices] > 0]
    active = active[np.argsort(rates[active])]
    ax = _resolve_axes(ax)
    ax.plot(*positions.T, ",", color="0.82", zorder=0, rasterized=True)
    points = ax.scatter(
        *positions[active].T, c=rates[active], s=5, linewidths=0, cmap="plasma", vmin=0, rasterized=True
    )
    ax.figure.colorbar(points, ax=ax, label="rate (Hz)", shrink=0.8)
    ax.set(xlabel=_AXIS_LABELS[horizontal], ylabel=_AXIS_LABELS[vertical], aspect="equal")
    ax.yaxis.set_inverted(True)
    return ax


def render_summary(recording: "Recording", rates_hz: dict[str, float], file_format: str) -> bytes:
    """Return a reproducible image of the raster of each group in `rates_hz`, beside its mean rate."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.5 + 0.8 * min(len(rates_hz), 25)), layout="constrained")
    raster, bars = figure.subplots(1, 2, sharey=True, width_ratios=(4, 1))
    for row, rate_hz in enumerate(rates_hz.values()):
        bars.bar_label(bars.barh(row, rate_hz, color=f"C{row}"), fmt=" %.1f")
    bars.set(xlabel="mean rate (Hz)", xmargin=0.4)
    plot_raster(recording, list(rates_hz), raster)
    figure.suptitle(recording.connectome.title, parse_math=False)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "flygo"}):
        figure.savefig(buffer, format=file_format, dpi=150, metadata=_NO_TIMESTAMP[file_format])
    return buffer.getvalue()
