// Launches the kernels that tools/cusolverdx.py has built.
#include <cuda_runtime_api.h>

#include <array>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <vector>

#include "bench/matrices.h"
#include "bench/peers.h"
#include "fixtures/vendor.h"

namespace covey::bench {
namespace {

using vendor::check;

struct Launch {
  int matrices = 0;  ///< Of one block.
  int threads = 0;
  int shared_bytes = 0;

  explicit Launch(const std::filesystem::path& file) {
    if (!(std::ifstream(file) >> matrices >> threads >> shared_bytes) || matrices < 1)
      throw std::runtime_error("cannot read " + file.string());
  }
};

#if CUDART_VERSION >= 12080
template <class T>
Contender contender_of(const std::filesystem::path& cubin, const Launch& launch,
                       const PeerArrays<T>& given) {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  int device = 0;
  check(cudaLibraryLoadFromFile(&library, cubin.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  const std::shared_ptr<CUlib_st> loaded(library, cudaLibraryUnload);
  check(cudaLibraryGetKernel(&kernel, library, "peer"));
  check(cudaGetDevice(&device));
  check(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        launch.shared_bytes, device));
  const std::int64_t blocks = (given.a.batch + launch.matrices - 1) / launch.matrices;
  const auto run = [kernel, loaded, launch, blocks, given,
                    pivots = Matrices<int>(blocks * launch.matrices, given.a.columns),
                    infos = Matrices<int>(blocks * launch.matrices, 1)] {
    std::array<void*, 8> arrays{given.a.data, given.b.data,  given.tau.data, given.values.data,
                                given.u.data, given.vh.data, pivots.data(),  infos.data()};
    auto arguments = std::to_array<void*>({static_cast<void*>(arrays.data())});
    check(cudaLaunchKernel(kernel, blocks, launch.threads, arguments.data(), launch.shared_bytes,
                           nullptr));
  };
  return {given.a.batch, run};
}
#else
template <class T>
Contender contender_of(const std::filesystem::path& cubin, const Launch& /*launch*/,
                       const PeerArrays<T>& /*given*/) {
  throw std::runtime_error("loading " + cubin.string() + " needs a build with CUDA 12.8 or newer");
}
#endif

}  // namespace

template <class T>
std::vector<Contender> PeerArrays<T>::contenders(const Cell& cell,
                                                 const std::filesystem::path& folder) const {
  const auto own = folder / cell.operation / cell.type / cell.shape.name();
  if (!exists(own)) return {};
  std::vector<Contender> all;
  for (std::filesystem::path file : std::filesystem::directory_iterator(own)) {
    if (file.extension() != ".launch") continue;
    const Launch launch(file);
    all.push_back(contender_of(file.replace_extension(".cubin"), launch, *this));
  }
  return all;
}

template struct PeerArrays<float>;
template struct PeerArrays<double>;
template struct PeerArrays<std::complex<float>>;
template struct PeerArrays<std::complex<double>>;

}  // namespace covey::bench
