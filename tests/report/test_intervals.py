import random

import pytest
from scipy import stats

from deap_hpo.report.intervals import Sample


@pytest.mark.parametrize("seed", range(20))
def test_intervals_and_verdicts_agree_with_scipy(seed):
    rng = random.Random(seed)
    low = [rng.gauss(0, 1) for _ in range(rng.randint(2, 9))]
    high = [rng.gauss(2, 2) for _ in range(rng.randint(2, 9))]
    interval = stats.ttest_1samp(low, 0).confidence_interval()
    assert Sample(low).mean + Sample(low).margin == pytest.approx(interval.high)
    difference = stats.ttest_ind(low, high, equal_var=False).confidence_interval()
    assert Sample(low).clearly_below(Sample(high)) == (difference.high < 0)


def test_too_few_or_equal_values():
    assert (str(Sample([])), str(Sample([0.5])), str(Sample([0.5, 0.5]))) == ("no score", "0.5", "0.5 ± 0")
    assert Sample([1, 1]).clearly_below(Sample([2, 2]))
    assert not Sample([1, 1]).clearly_below(Sample([1, 1]))
    assert not Sample([1]).clearly_below(Sample([9, 9]))
