"""The conditions of a study. Importing this module is cheap, so that --help is quick."""

from typing import NamedTuple

from flygo.agent.config import Control

UNTRAINED, LINEAR = "untrained", "linear"


class Condition(NamedTuple):
    control: Control
    description: str


CONDITIONS = {
    "normal": Condition("none", "Trained, with nothing changed."),
    UNTRAINED: Condition("none", "The same individuals, with nothing learned."),
    "no-dopamine": Condition("no-dopamine", "Trained with the PAM and PPL1 cells silenced."),
    "random-dopamine": Condition("random-dopamine", "Trained with the sign of each dopamine burst drawn at random."),
    "shuffled-wiring": Condition(
        "shuffled-wiring", "Trained on wiring shuffled within each pathway; every neuron keeps its degrees."
    ),
    "no-kenyon": Condition("no-kenyon", "Kenyon cells silenced throughout."),
    "no-apl": Condition("no-apl", "APL, which inhibits the Kenyon cells, silenced throughout."),
    "no-pam": Condition("no-pam", "The reward cells silenced throughout."),
    "no-ppl1": Condition("no-ppl1", "The punishment cells silenced throughout."),
    LINEAR: Condition("none", "No brain: a linear model of the same channels, taught by the same rule."),
}
