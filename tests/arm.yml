# What `./dev test --full` builds and emulates the CPU's NEON code with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-aarch64=14
  - qemu-execve-aarch64=10
