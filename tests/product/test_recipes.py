"""Runs the code of docs/recipes.md on simulated scenes, and checks it against their known truth.

No scene is its own mirror image, so a missing or an extra conjugate gives a wrong answer.
"""

import re
from pathlib import Path
from types import SimpleNamespace

import covey
import numpy as np
import pytest
from scipy.spatial import KDTree

PAGE = Path(__file__).parents[2] / "docs/recipes.md"
BATCH, SENSORS = (2, 3), 8
TARGET, INTERFERER = 10, 40


@pytest.fixture(scope="module")
def page():
    """What the page's blocks define. Running them also checks the page's own assertions."""
    names = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(code, names)  # noqa: S102
    return SimpleNamespace(**names)


@pytest.fixture(params=[np.complex64, np.complex128])
def dtype(request):
    return request.param


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def noise(random):
    """Draws complex Gaussian noise of unit power, for the whole batch."""

    def draw(rows, columns):
        real, imaginary = random.standard_normal((2, *BATCH, rows, columns))
        return (real + 1j * imaginary) / np.sqrt(2)

    return draw


def plane_waves(degrees):
    """(..., sensors, sources). It does not use the page's code, whose sign it checks."""
    steps = np.exp(1j * np.pi * np.sin(np.radians(degrees)))
    return steps[..., None, :] ** np.arange(SENSORS)[:, None]


def gain(weights, degrees):
    return np.vecdot(weights[..., 0], plane_waves([degrees])[:, 0])


def power(samples):
    return (abs(samples) ** 2).mean(axis=-1)


@pytest.fixture
def interference(noise):
    """Snapshots of an interferer, so many decibels above the sensors' noise."""

    def draw(decibels, count):
        interferer = 10 ** (decibels / 20) * plane_waves([INTERFERER]) @ noise(1, count)
        return interferer + noise(SENSORS, count)

    return draw


@pytest.fixture(params=["snapshots", "covariance"])
def mvdr(request, page):
    if request.param == "snapshots":
        return page.mvdr
    return lambda snapshots, *rest: page.mvdr_from_covariance(page.covariance_of(snapshots), *rest)


def test_mvdr_passes_the_target_and_nulls_the_interferer(page, mvdr, interference, dtype):
    steering = page.steering_vectors(SENSORS, [TARGET]).astype(dtype)
    weights = mvdr(interference(30, 200).astype(dtype), steering)
    assert (weights.shape, weights.dtype) == ((*BATCH, SENSORS, 1), dtype)
    assert abs(gain(weights, TARGET) - 1).max() < 1e-4
    assert abs(gain(weights, INTERFERER)).max() < 0.003


def test_the_beam_recovers_the_targets_signal(page, mvdr, interference, noise):
    weights = mvdr(interference(30, 200), plane_waves([TARGET]))
    signal = 10 * noise(1, 100)
    output = page.beamform(weights, plane_waves([TARGET]) @ signal + interference(30, 100))
    assert output.shape == signal.shape
    assert (power(output - signal) / power(signal)).max() < 0.01


def test_without_the_conjugate_the_null_is_mirrored(page, interference):
    weights = page.mvdr(interference(30, 200).conj(), plane_waves([TARGET]))
    assert abs(gain(weights, -INTERFERER)).max() < 0.003
    assert abs(gain(weights, INTERFERER)).min() > 0.03


def test_the_ridge_and_the_loading_give_the_same_weights(page, interference):
    snapshots, steering = interference(30, 20), plane_waves([TARGET, -25])
    from_covariance = page.mvdr_from_covariance(page.covariance_of(snapshots), steering, 0.01)
    assert abs(page.mvdr(snapshots, steering, 0.01) - from_covariance).max() < 1e-10


def test_loading_mends_a_dead_sensor_and_too_few_snapshots(mvdr, interference, dtype):
    snapshots, steering = interference(30, 5).astype(dtype), plane_waves([TARGET]).astype(dtype)
    snapshots[..., 2, :] = 0
    with pytest.raises(covey.LinAlgError):
        mvdr(snapshots, steering, 0)
    assert abs(gain(mvdr(snapshots, steering), TARGET) - 1).max() < 1e-4


def test_in_single_precision_only_snapshots_survive_a_very_strong_interferer(page, interference):
    snapshots, steering = interference(80, 200), plane_waves([TARGET])
    exact = page.mvdr(snapshots, steering, 0)
    snapshots, steering = snapshots.astype(np.complex64), steering.astype(np.complex64)
    assert abs(page.mvdr(snapshots, steering, 0) - exact).max() < 0.01 * abs(exact).max()
    with pytest.raises(covey.LinAlgError):
        page.mvdr_from_covariance(page.covariance_of(snapshots), steering, 0)


@pytest.mark.parametrize("method", ["music", "esprit"])
def test_the_bearings_are_found_and_not_mirrored(page, random, noise, dtype, method):
    bearings = np.array([-50, 5, 30]) + random.uniform(-3, 3, (*BATCH, 3))
    snapshots = plane_waves(bearings) @ noise(3, 200) + 0.1 * noise(SENSORS, 200)
    if method == "music":
        found = page.music(snapshots.astype(dtype), 3, np.linspace(-90, 90, 1801))
    else:
        found = page.esprit(snapshots.astype(dtype), 3)
    assert found.shape == bearings.shape
    assert abs(found - bearings).max() < 0.3


def qpsk(values):
    """The nearest symbols."""
    return (np.sign(values.real) + 1j * np.sign(values.imag)) / np.sqrt(2)


def test_mmse_recovers_the_symbols(page, noise, dtype):
    channel, symbols = noise(8, 4), qpsk(noise(4, 100))
    received = channel @ symbols + 0.1 * noise(8, 100)
    estimate = page.mmse(channel.astype(dtype), received.astype(dtype), 0.01)
    assert estimate.dtype == dtype
    assert np.array_equal(qpsk(estimate), symbols)


@pytest.mark.parametrize("factor", [0, 0.5, 2])
def test_mmse_has_the_least_error_at_each_channels_own_noise_variance(page, random, noise, factor):
    channel, symbols = noise(4, 4), qpsk(noise(4, 2000))
    variance = random.uniform(0.2, 2, BATCH)
    received = channel @ symbols + np.sqrt(variance)[..., None, None] * noise(4, 2000)

    def error(assumed_variance):
        return power(page.mmse(channel, received, assumed_variance) - symbols).mean(axis=-1)

    assert (error(variance) < error(factor * variance)).all()


@pytest.mark.parametrize("block", [1, 10])
def test_rls_converges_and_then_follows_a_change(page, noise, dtype, block):
    r = page.rls_start(4, dtype)
    for true_weights in (noise(4, 1), noise(4, 1)):
        for _ in range(200 // block):
            inputs = noise(4, block)
            desired = true_weights.conj().mT @ inputs + 0.01 * noise(1, block)
            r = page.rls_update(r, inputs.astype(dtype), desired.astype(dtype), 0.95**block)
        weights = page.rls_weights(r)
        assert (weights.shape, weights.dtype) == (true_weights.shape, dtype)
        assert abs(weights - true_weights).max() < 0.01


def test_rls_minimises_the_stated_cost_at_every_step(page, noise):
    forget, ridge = 0.9, 0.5
    r = page.rls_start(4, np.complex128, ridge)
    covariance, correlation = ridge * np.eye(4), 0
    for _ in range(10):
        inputs, desired = noise(4, 1), noise(1, 1)
        r = page.rls_update(r, inputs, desired, forget)
        covariance = forget * covariance + inputs @ inputs.conj().mT
        correlation = forget * correlation + inputs * desired.conj()
        assert abs(page.rls_weights(r) - np.linalg.solve(covariance, correlation)).max() < 1e-10


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_a_spheres_normals_point_to_a_viewpoint_at_its_centre(page, random, real):
    outward = random.standard_normal((3000, 3))
    outward /= np.linalg.norm(outward, axis=-1, keepdims=True)
    centre = np.array([30, -20, 10], real)
    points = (centre + outward).astype(real)
    found = page.normals(points[KDTree(points).query(points, 12)[1]], centre)
    assert (found.shape, found.dtype) == (points.shape, real)
    assert np.linalg.norm(found + outward, axis=-1).max() < 0.15
