# The tools and libraries of a development checkout. ./dev installs them on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - auditwheel=6
  - bazel=7.7.1
  - benchmark=1.9.5
  - cmake=4
  - distributed=2026
  - dlpack=1
  - doctest=2.5.2
  - eigen=5.0.1
  - h5py=3
  - jax=0.10
  - matplotlib-base=3.10
  - mdspan=0.6
  - nanobind=2.12
  - numpy=2
  - openblas=0.3
  - patchelf
  - pip
  - pkg-config
  - pytest=9
  - python=3.12
  - pytorch=2.10=cpu_generic*
  - scipy=1
  - setuptools
  - tqdm=4
  - xsimd=14.2
  # Linters are pinned closely, since a new release finds new faults.
  - buildifier=8.5.1
  - clang-22
  - clang-tools=22.1.0
  - mypy=1.20
  - ruff=0.16
  - shellcheck=0.11
