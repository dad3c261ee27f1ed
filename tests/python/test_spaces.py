"""The worker's conversion of spaces, against cases worked by hand."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

SPACES = runpy.run_path(str(Path(__file__).parents[2] / "env/src/games/gym/spaces.py"))
SPACES["import_packages"]()
PICTURE = np.random.default_rng(0).integers(0, 256, (8, 10, 3), np.uint8)
PLANES = PICTURE.transpose(2, 0, 1) / 255
BYTES = Box(0, 255, PICTURE.shape, np.uint8)


def seen(space, observation, kind="Observations", **options):
    """It is the second of a batch, whose first is drawn at random."""
    encode = SPACES[kind](space, **options)
    space.seed(0)
    batch = encode.join([encode.take(space.sample()), encode.take(observation)])
    values = np.frombuffer(batch, "<f4" if encode.is_float else np.uint8)
    return values.reshape(2, *encode.shape)[1] / (1 if encode.is_float else 255)


@pytest.mark.parametrize(
    ("space", "observation"),
    [
        (BYTES, PICTURE),
        (BYTES, PICTURE.astype(float)),
        (Box(0, 255, PICTURE.shape), PICTURE.astype(np.float32)),
        (Box(0, 1, PICTURE.shape), PICTURE / 255),
        (Box(0, 65535, PICTURE.shape, np.uint16), PICTURE.astype(np.uint16) * 257),
        (Box(0, 255, PLANES.shape, np.uint8), PICTURE.transpose(2, 0, 1)),
        (Dict(pixels=BYTES), {"pixels": PICTURE}),
        (Tuple([Dict(pixels=BYTES)]), ({"pixels": PICTURE},)),
    ],
)
def test_a_picture_is_the_same_in_any_type_and_at_any_depth(space, observation):
    assert seen(space, observation) == pytest.approx(PLANES, abs=1e-6)


def test_stacks_other_pictures_and_values_become_channels():
    stack = Box(0, 255, (2, *PICTURE.shape), np.uint8)
    assert seen(stack, [PICTURE, 255 - PICTURE]) == pytest.approx(np.concatenate([PLANES, 1 - PLANES]))

    space = Dict(a=Box(0, 255, (16, 20), np.uint8), b=BYTES, speed=Box(-4, 4, (1,)), gear=Discrete(2))
    planes = seen(space, {"a": np.full((16, 20), 51, np.uint8), "b": PICTURE, "speed": [-1], "gear": 1})
    assert planes[1:4, ::2, ::2] == pytest.approx(PLANES)
    assert sorted(np.unique(plane).item() for plane in planes[[0, 4, 5, 6]]) == pytest.approx([-0.25, 0, 0.2, 1])


def test_more_values_than_channels_become_stripes():
    values = np.arange(20, dtype=np.float32)
    planes = seen(Dict(a=BYTES, b=Box(-np.inf, np.inf, (20,))), {"a": PICTURE, "b": values})
    assert planes[3:, ::4, 0].ravel().tolist() == [*range(20), *range(12)]


def test_games_may_share_the_array_of_their_observations():
    encode, shared = SPACES["Observations"](Box(0, 255, (2,), np.uint8)), np.uint8([1, 2])
    first = encode.take(shared)
    shared += 2
    assert list(encode.join([first, encode.take(shared)])) == [1, 2, 3, 4]


def test_only_bounded_values_are_scaled_and_earlier_runs_scale_none():
    space = Box(np.float32([100, -8, -np.inf, -3e38]), np.float32([200, 8, np.inf, 3e38]))
    values = np.float32([125, 4, 7, 9])
    assert seen(space, values).ravel().tolist() == [0.25, 0.5, 7, 9]
    assert seen(space, values, "EarlyObservations", scales_bytes=True).ravel().tolist() == values.tolist()
    early = seen(Dict(pixels=BYTES), {"pixels": PICTURE}, "EarlyObservations", scales_bytes=True)
    assert early.tolist() == [[PICTURE.ravel().tolist()]]


@pytest.mark.parametrize("observation", [PICTURE / 255, PICTURE.astype(int) + 300])
def test_values_of_another_type_are_refused(observation):
    with pytest.raises(ValueError, match="holds uint8"):
        seen(Dict(pixels=BYTES), {"pixels": observation})


def test_several_choices_are_one_index_or_a_value_for_each_option():
    few = SPACES["Actions"](MultiDiscrete([2, 3], start=[5, 0]))
    assert (few.outputs, few(0).tolist(), few(5).tolist()) == (6, [5, 0], [6, 2])
    space = MultiBinary((3, 3))
    many = SPACES["Actions"](space)
    action = many([0.5, -1] * 8 + [-0.2, 0.1])
    assert (many.is_continuous, many.outputs, action.sum(), action[2, 2]) == (True, 18, 1, 1) and space.contains(action)
