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


def best_peer(curves: dict[str, list[Curve]], sign: int) -> tuple[str | None, float]:
    """Its name, and its median final score. That is the target; NaN until a peer has a score."""
    medians = {runner: median(final_score(each, sign) for each in seeds) for runner, seeds in curves.items()}
    peers = [peer for peer in medians.items() if peer[0] != OURS and math.isfinite(peer[1])]
    return max(peers, key=lambda peer: sign * peer[1], default=(None, math.nan))


def standings(curves: dict[str, list[Curve]], sign: int, length: int) -> str:
    finals = {runner: [final_score(curve, sign) for curve in seeds] for runner, seeds in curves.items()}
    rival, target = best_peer(curves, sign)
    times = {runner: [seconds_to(target, curve, sign) for curve in seeds] for runner, seeds in curves.items()}

    lines = [
        "| Runner | Seeds | Final score: median (each seed) | Seconds to the target: median (each seed) |"
    ]
    lines.append("| --- " * 4 + "|")
    for runner, seeds in curves.items():
        final = _cell(finals[runner], 4) + " or better" * (runner == OURS)  # it may have ended at the target
        lines.append(f"| {runner} | {len(seeds)} | {final} | {_cell(times[runner], 0)} |")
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
