"""A mask-based MVDR beamformer that trains in PyTorch, through `eigh` and `solve`.

A small network looks at each frame of each frequency, and guesses whether the talker is active. Its
mask splits the snapshots' covariance into the talker's and the noise's. The first gives a steering
vector, and the second the MVDR weights. The loss is the error of the beam alone: the network never
sees a true mask. Run it as `./dev python examples/mask_mvdr.py`.
"""

import math

import covey
import torch
from torch import Tensor

SCENES, FREQUENCIES, MICROPHONES, FRAMES = 4, 8, 6, 100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def plane_wave(signal: Tensor, least_sine: float) -> Tensor:
    """What a line of microphones hears, from a random direction in each scene."""
    sine = least_sine + 0.6 * torch.rand(SCENES, 1, 1, 1)
    spacing = torch.linspace(0.25, 0.5, FREQUENCIES)[:, None, None]  # In wavelengths.
    return torch.exp(2j * math.pi * spacing * sine * torch.arange(MICROPHONES)[:, None]) * signal


def scenes() -> tuple[Tensor, Tensor]:
    """Returns snapshots (..., microphones, frames), and the talker as microphone 0 hears it."""
    shape = (SCENES, FREQUENCIES, 1, FRAMES)
    speech = 3 * torch.randn(shape, dtype=torch.cfloat) * (torch.rand(shape) < 0.25)
    hum = 2 * torch.exp(2j * math.pi * torch.rand(shape))
    heard = plane_wave(speech, 0.2) + plane_wave(hum, -0.8)
    return (heard + 0.3 * torch.randn_like(heard)).to(DEVICE), speech.to(DEVICE)


def beam(network: torch.nn.Module, snapshots: Tensor) -> Tensor:
    loudness = snapshots.abs().square().mean(-2, keepdim=True).log()
    mask = network(loudness[..., None])[..., 0]
    of_talker = (mask * snapshots) @ snapshots.mH / mask.sum(-1, keepdim=True)
    of_noise = ((1 - mask) * snapshots) @ snapshots.mH / (1 - mask).sum(-1, keepdim=True)

    steering = covey.eigh(of_talker - of_noise, largest=1).eigenvectors
    weights = covey.solve(of_noise, steering, assume_a="pos", loading=1e-3)
    # The talker passes as microphone 0 hears it.
    return (weights / (steering.mH @ weights)).mH @ snapshots * steering[..., :1, :]


def error_in_decibels(found: Tensor, speech: Tensor) -> Tensor:
    return 10 * ((found - speech).abs().square().mean() / speech.abs().square().mean()).log10()


def main() -> None:
    torch.manual_seed(1)
    layers = torch.nn.Linear(1, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1), torch.nn.Sigmoid()
    network = torch.nn.Sequential(*layers).to(DEVICE)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.05)
    unseen, unseen_speech = scenes()

    def score() -> float:
        with torch.no_grad():
            return float(-error_in_decibels(beam(network, unseen), unseen_speech))

    untrained = score()
    for _ in range(200):
        snapshots, speech = scenes()
        optimiser.zero_grad()
        error_in_decibels(beam(network, snapshots), speech).backward()
        optimiser.step()

    alone = float(-error_in_decibels(unseen[..., :1, :], unseen_speech))
    print(f"Signal to error: one microphone {alone:.1f} dB, untrained {untrained:.1f} dB, ", end="")
    print(f"trained {score():.1f} dB")
    if not score() > max(untrained + 10, 12):
        raise SystemExit("training did not help enough")


if __name__ == "__main__":
    main()
