# The optional peer of `./dev bench cpu peers`. It has its own environment, since it is large.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mkl=2026
