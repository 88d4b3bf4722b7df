"""Writes a study's results as one self-contained HTML page and two CSV files."""

import csv
import io
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from flygo import paths
from flygo.agent.config import CurvePoint
from flygo.atomic_io import escape_spreadsheet_cell, open_atomic
from flygo.training.conditions import CONDITIONS
from flygo.training.study import Estimate, StudyPlan, SubjectResult, estimate_mean_score


def _group_by_condition(results: Iterable[SubjectResult]) -> dict[str, list[SubjectResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.condition].append(result)
    return groups


def summarize_scores(plan: StudyPlan, results: Iterable[SubjectResult]) -> dict[str, Estimate]:
    return {
        condition: estimate_mean_score([result.score for result in group], plan.exam_games)
        for condition, group in _group_by_condition(results).items()
    }


def summarize_agreement(results: Iterable[SubjectResult]) -> dict[str, float]:
    """Return the mean move match of each condition, if it was measured."""
    groups = _group_by_condition(result for result in results if result.agreement is not None)
    return {condition: statistics.fmean(each.agreement or 0 for each in group) for condition, group in groups.items()}


def plot_curves(curves: dict[str, list[tuple[int, Estimate]]], opponent: str) -> Figure:
    """Draw a line with its interval for each entry."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, points in curves.items():
        games = [games for games, _ in points]
        (line,) = axes.plot(games, [point.score for _, point in points], marker="o", markersize=3, label=label)
        lows, highs = zip(*(point.interval for _, point in points), strict=True)
        axes.fill_between(games, lows, highs, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xlabel="training games", ylabel=f"score against {opponent}", ylim=(-0.02, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _average_curves(plan: StudyPlan, group: Sequence[SubjectResult]) -> list[tuple[int, Estimate]]:
    stages: Iterable[tuple[CurvePoint, ...]] = zip(*(result.curve for result in group), strict=True)
    return [(stage[0].games, estimate_mean_score([each.score for each in stage], plan.curve_games)) for stage in stages]


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    with open_atomic(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))


def write_report(plan: StudyPlan, results: Sequence[SubjectResult], directory: Path) -> Path:
    name = escape_spreadsheet_cell(plan.connectome)
    _write_csv(
        directory / "scores.csv",
        ("connectome", "condition", "individual", "exam_games", "score", "agreement"),
        ((name, each.condition, each.individual, plan.exam_games, each.score, each.agreement) for each in results),
    )
    _write_csv(
        directory / "curves.csv",
        ("connectome", "condition", "individual", "training_games", "score"),
        ((name, each.condition, each.individual, point.games, point.score) for each in results for point in each.curve),
    )
    groups, chart = _group_by_condition(results), io.StringIO()
    figure = plot_curves(
        {condition: _average_curves(plan, group) for condition, group in groups.items()}, plan.opponent
    )
    figure.savefig(chart, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
    template = jinja2.Template((paths.ASSETS / "study-report.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        plan=plan,
        groups=groups,
        summary=summarize_scores(plan, results),
        agreement=summarize_agreement(results),
        conditions=CONDITIONS,
        chart="<svg" + chart.getvalue().partition("<svg")[2],
    )
    with open_atomic(directory / "report.html") as file:
        file.write(page.encode())
    return directory / "report.html"
