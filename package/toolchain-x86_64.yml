# The compiler for a package. What it builds needs only glibc 2.28, as manylinux_2_28 asks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=12
  - sysroot_linux-64=2.28
