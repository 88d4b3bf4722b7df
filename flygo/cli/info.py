"""`flygo info`."""

import argparse
import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar

if TYPE_CHECKING:
    from flygo.connectome.findings import Capability
    from flygo.connectome.graph import Connectome


def configure_parser(parser: argparse.ArgumentParser) -> None:
    options.add_connectome_option(parser)
    parser.add_argument("--types", action="store_true", help="also list every cell type with its count")


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.connectome import registry

    with open_progress_bar() as progress:
        connectome = registry.load_connectome(arguments.connectome, progress)
    result = describe_connectome(connectome)
    if not arguments.types:
        return result
    type_counts = {name: count for name, count in connectome.types.counts().items() if name}
    listing = "".join(f"\n{count:>7,}  {name}" for name, count in type_counts.items())
    return replace(result, data={**result.data, "types": type_counts}, text=f"{result.text}\n{listing}")


def describe_connectome(connectome: "Connectome") -> CommandResult:
    """Return the counts, audit and stored capabilities. The exit status is 1 if the audit fails."""
    from flygo.connectome import findings, registry
    from flygo.connectome.audit import audit_connectome

    population_sizes = {name: len(cells) for name, cells in connectome.populations.to_dict().items()}
    audit, directory = audit_connectome(connectome), registry.get_connectome_directory(connectome.name)
    failed_checks = [result.check for result in audit if result.verdict == "fail"]
    stored_capabilities = registry.read_capabilities(connectome.name)
    capabilities = stored_capabilities.to_dict() if stored_capabilities else {}
    estimated_count = int(connectome.position_estimated.sum())
    data = {
        "connectome": connectome.name,
        "stand_in": connectome.is_stand_in,
        "fingerprint": connectome.fingerprint,
        "neurons": connectome.neuron_count,
        "edges": connectome.edge_count,
        "synapses": connectome.synapse_count,
        "populations": population_sizes,
        "transmitters": connectome.transmitters.counts(),
        "positions_estimated": estimated_count,
        "audit": findings.serialize_check_results(audit),
        "capabilities": {name: capability.available for name, capability in capabilities.items()} or None,
        "capability_reasons": {name: capability.reason for name, capability in capabilities.items()} or None,
        "folder": str(directory),
        "default": registry.get_default_name(),
        "connectomes": registry.list_connectomes(),
    }
    paragraphs = [
        f"{connectome.title}\n"
        f"{connectome.neuron_count:,} neurons, {connectome.edge_count:,} edges, {connectome.synapse_count:,} synapses; "
        f"{estimated_count:,} positions are estimates\n"
        f"Fingerprint {connectome.fingerprint}, in {directory}",
        textwrap.fill("  ".join(f"{name}={size}" for name, size in population_sizes.items()), 100),
        findings.format_check_results(audit),
        f"The audit failed: {', '.join(failed_checks)}." if failed_checks else "",
        _format_capabilities(capabilities, connectome.is_stand_in),
        f"Connectomes: {', '.join(registry.list_connectomes())}. The default is {registry.get_default_name()}.",
    ]
    return CommandResult(data, "\n\n".join(filter(None, paragraphs)), exit_status=int(bool(failed_checks)))


def _format_capabilities(capabilities: "dict[str, Capability]", is_stand_in: bool) -> str:
    if not capabilities:
        return "" if is_stand_in else "Play, flight and sight are untested. `flygo prepare --check` tests them."
    return "\n".join(
        f"{'available' if capability.available else 'unavailable':<15} {name}: {capability.reason}".removesuffix(": ")
        for name, capability in capabilities.items()
    )
