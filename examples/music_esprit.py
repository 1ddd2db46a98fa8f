"""Directions of arrival by MUSIC and by ESPRIT, for a batch of scenes, under `jax.jit`.

Both start from the signal subspace: the largest eigenvectors of the snapshots' covariance. MUSIC
scans for steering vectors that lie in it. ESPRIT finds the rotation that shifts it by one sensor,
whose eigenvalues hold the directions. Run it as `./dev python examples/music_esprit.py`.
"""

import covey
import jax
import jax.numpy as jnp
from jax import Array

SCENES, SENSORS, SNAPSHOTS, SOURCES = 500, 12, 200, 3


def steering(degrees: Array) -> Array:
    """(..., sensors, directions), for a line of sensors half a wavelength apart."""
    sines = jnp.sin(jnp.radians(degrees))[..., None, :]
    return jnp.exp(1j * jnp.pi * jnp.arange(SENSORS)[:, None] * sines)


def music(subspace: Array) -> Array:
    grid = jnp.linspace(-80, 80, 1601)
    fit = (abs(subspace.conj().mT @ steering(grid)) ** 2).sum(-2)
    is_peak = (fit > jnp.roll(fit, 1, -1)) & (fit >= jnp.roll(fit, -1, -1))
    return jnp.sort(grid[jax.lax.top_k(jnp.where(is_peak, fit, 0), SOURCES)[1]])


def esprit(subspace: Array) -> Array:
    rotation = covey.lstsq(subspace[..., :-1, :], subspace[..., 1:, :]).x
    return jnp.sort(jnp.degrees(jnp.arcsin(jnp.angle(covey.eigvals(rotation)) / jnp.pi)))


def directions(snapshots: Array) -> dict[str, Array]:
    subspace = covey.eigh(snapshots @ snapshots.conj().mT, largest=SOURCES).eigenvectors
    return {"MUSIC": music(subspace), "ESPRIT": esprit(subspace)}


def main() -> None:
    jax.config.update("jax_default_matmul_precision", "highest")
    of_angles, of_signals, of_noise = jax.random.split(jax.random.key(1), 3)
    true = jnp.array([-50, -10, 30]) + 20 * jax.random.uniform(of_angles, (SCENES, SOURCES))
    signals = jax.random.normal(of_signals, (SCENES, SOURCES, SNAPSHOTS), jnp.complex64)
    noise = jax.random.normal(of_noise, (SCENES, SENSORS, SNAPSHOTS), jnp.complex64)

    for method, found in jax.jit(directions)(steering(true) @ signals + 0.3 * noise).items():
        worst = abs(found - true).max()
        print(f"{method}: the worst of {true.size} directions is off by {worst:.2f} degrees")
        if not worst < 0.5:
            raise SystemExit("that is too much")


if __name__ == "__main__":
    main()
