"""`flygo circuit`."""

import argparse
from pathlib import Path

from flygo.cli import options
from flygo.cli.cell_names import add_cells, split_names
from flygo.cli.output import CommandResult


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fly", metavar="NAME", help="whose decision circuit (default: a new fly's)")
    add_cells(parser, "--cells", "export their neighbourhood instead")
    parser.add_argument(
        "--hops", type=options.create_integer_parser(0, 10), default=1, metavar="N", help="for --cells (default: 1)"
    )
    parser.add_argument(
        "--min-synapses", type=options.create_integer_parser(1), default=5, metavar="N", help="for --cells (default: 5)"
    )
    parser.add_argument("--to", type=Path, default=Path("circuit"), metavar="DIR", help="default: ./circuit")
    parser.add_argument("--force", action="store_true", help="replace files that hold other content")
    options.add_connectome_option(parser)
    options.add_saves_option(parser)
    options.add_seed_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import open_store
    from flygo.errors import FlygoError
    from flygo.experiments.circuit_export import Subgraph, extract_neighbourhood, write_circuit
    from flygo.experiments.decision_circuit import sample_decision_circuit
    from flygo.players.flies import create_fly

    if arguments.fly and arguments.cells:
        raise FlygoError("A neighbourhood is the same in every fly. Give --fly or --cells, not both.")
    store = open_store(arguments)
    connectome = store.connectome
    if arguments.cells:
        cells = connectome.select(split_names(arguments.cells, connectome.types.names))
        subgraph = extract_neighbourhood(connectome, cells, arguments.hops, arguments.min_synapses)
    else:
        fly = store.load_fly(arguments.fly) if arguments.fly else create_fly(connectome, "new", arguments.seed)
        circuit = sample_decision_circuit(fly)
        subgraph = Subgraph(circuit.neurons, circuit.roles, circuit.edges)
    directory = arguments.to.expanduser().resolve()
    files = [str(path) for path in write_circuit(connectome, subgraph, directory, arguments.force)]
    neuron_count, edge_count, roles = len(subgraph.neurons), len(subgraph.edges.senders), subgraph.roles.counts()
    return CommandResult(
        {"connectome": connectome.name, "neurons": neuron_count, "edges": edge_count, "roles": roles, "files": files},
        "\n".join([f"{neuron_count:,} neurons and {edge_count:,} edges of {connectome.title}", *files]),
    )
