import numpy as np
import pytest
from scipy import stats

from routing import randomness


def test_bits_are_numpys_sfc64():
    stream = randomness.new_stream(7)
    ours = [randomness.next_bits(stream) for _ in range(50)]
    assert ours == np.random.SFC64(7).random_raw(50).tolist()


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (randomness.draw_uniform, stats.uniform()),
        (randomness.draw_exponential, stats.expon()),
        (randomness.draw_normal, stats.norm()),
        (lambda stream: randomness.draw_gamma(stream, 0.2), stats.gamma(0.2)),
        (lambda stream: randomness.draw_gamma(stream, 1.0), stats.gamma(1)),
        (lambda stream: randomness.draw_gamma(stream, 40.0), stats.gamma(40)),
    ],
)
def test_draws_follow_their_distribution(draw, truth):
    stream = randomness.new_stream(1)
    assert stats.kstest([draw(stream) for _ in range(100_000)], truth.cdf).pvalue > 1e-3


def test_normal_tail_beyond_the_ziggurat():
    stream = randomness.new_stream(2)
    beyond = sum(abs(randomness.draw_normal(stream)) > 3.7 for _ in range(1_000_000))
    assert beyond == pytest.approx(2e6 * stats.norm.sf(3.7), abs=55)  # 216 +- 15


def test_purposes_get_different_streams():
    firsts = {randomness.next_bits(randomness.new_stream(1, *p)) for p in [(), (0,), (1,), (1, 0)]}
    assert len(firsts) == 4
