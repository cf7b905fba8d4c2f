"""From the curves of one course to its table. The target is the best peer's median final score."""

import math
from statistics import median

from tools.race.results import Curve
from tools.race.runners import OURS


def final_score(curve: Curve, sign: int) -> float:
    return curve[-1][1] if curve else -sign * math.inf


def seconds_to(target: float, curve: Curve, sign: int) -> float:
    """Infinite for a run that never gets there, so that it counts against the median."""
    return next((seconds for seconds, score in curve if sign * score >= sign * target), math.inf)


def standings(curves: dict[str, list[Curve]], sign: int, length: int) -> str:
    finals = {runner: [final_score(curve, sign) for curve in seeds] for runner, seeds in curves.items()}
    medians = {runner: median(scores) for runner, scores in finals.items()}
    peers = [runner for runner in curves if runner != OURS and math.isfinite(medians[runner])]
    rival = max(peers, key=lambda runner: sign * medians[runner], default=None)
    target = medians[rival] if rival else math.nan
    times = {runner: [seconds_to(target, curve, sign) for curve in seeds] for runner, seeds in curves.items()}

    lines = [
        "| Runner | Seeds | Final score: median (each seed) | Seconds to the target: median (each seed) |"
    ]
    lines.append("| --- " * 4 + "|")
    for runner, seeds in curves.items():
        lines.append(f"| {runner} | {len(seeds)} | {_cell(finals[runner], 4)} | {_cell(times[runner], 0)} |")
    if rival is None:
        return "\n".join([*lines, "", "There is no target until a peer has a score."])
    lines += ["", f"The target is {target:.4f}, the median final score of {rival}."]
    if OURS in curves:
        lines.append(_verdict(median(times[OURS]), median(times[rival]), length))
    return "\n".join(lines)


def _verdict(ours: float, rivals: float, length: int) -> str:
    if math.isinf(ours):
        return f"The median run of {OURS} does not reach it."
    ratios = f"Race length / time of {OURS}: {length / ours:.2f}x."
    return ratios if math.isinf(rivals) else f"{ratios} That peer's own time / ours: {rivals / ours:.2f}x."


def _cell(values: list[float], decimals: int) -> str:
    middle, *each = (f"{v:.{decimals}f}" if math.isfinite(v) else "-" for v in [median(values), *values])
    return f"{middle} ({', '.join(each)})"
