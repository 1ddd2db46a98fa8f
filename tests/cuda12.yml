# The oldest toolkit that builds covey. `./dev test --full` compiles every kernel with it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=12.6
  - cuda-cccl
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-nvcc-impl
  - cuda-nvcc-tools
  - libcublas-dev
  - libcusolver-dev
  - libcusparse-dev
