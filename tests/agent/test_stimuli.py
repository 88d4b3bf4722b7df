import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from flygo.agent.stimuli import deduplicate_stimuli, pack_stimuli, unpack_stimuli

STIMULI = arrays(bool, st.tuples(st.integers(1, 8), st.integers(1, 200)))


@given(STIMULI)
def test_packing_round_trips_at_any_width(stimuli):
    assert np.array_equal(unpack_stimuli(pack_stimuli(stimuli), stimuli.shape[1]), stimuli)


@given(STIMULI)
def test_distinct_stimuli_sort_like_binary_numbers(stimuli):
    def to_integers(rows):
        return [sum(1 << int(channel) for channel in np.flatnonzero(row)) for row in rows]

    distinct, indices = deduplicate_stimuli(stimuli)
    assert to_integers(distinct) == sorted(set(to_integers(stimuli)))
    assert np.array_equal(distinct[indices], stimuli)
