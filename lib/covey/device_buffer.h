#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "covey/detail/checks.h"
#include "covey/executor.h"

namespace covey {
namespace detail {

struct DeviceFree {
  void operator()(void* memory) const noexcept;
};

void* device_allocate(std::size_t count, std::size_t element_bytes);
void device_copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream);
/// Keeps `held` until the graph that `stream` is capturing, and each copy of it, is destroyed. It
/// is then released on a thread of CUDA's, and so its destructor must not call CUDA.
void hold_for_graph(CUstream_st* stream, std::shared_ptr<void> held);

}  // namespace detail

/// An array on the current GPU, freed with this object.
template <class T>
  requires std::is_trivially_copyable_v<T>
class DeviceBuffer {
 public:
  /// Leaves the elements uninitialised.
  explicit DeviceBuffer(std::size_t size)
      : data_(static_cast<T*>(detail::device_allocate(size, sizeof(T)))), size_(size) {}

  explicit DeviceBuffer(std::span<const T> host) : DeviceBuffer(host.size()) { upload(host); }

  T* data() const { return data_.get(); }
  std::size_t size() const { return data_ ? size_ : 0; }
  /// For a workspace. The host must not read through it.
  operator std::span<T>() const& { return {data(), size()}; }
  operator std::span<T>() const&& = delete;

  /// Copies `size()` elements in, after the work on `stream`, and waits until that is done.
  void upload(std::span<const T> host, CUstream_st* stream = nullptr) {
    detail::require_same_size("DeviceBuffer::upload", host.size(), size());
    detail::device_copy(data(), host.data(), host.size_bytes(), stream);
  }

  /// Copies `size()` elements out, after the work on `stream`, and waits until that is done.
  void download(std::span<T> host, CUstream_st* stream = nullptr) const {
    detail::require_same_size("DeviceBuffer::download", host.size(), size());
    detail::device_copy(host.data(), data(), host.size_bytes(), stream);
  }

  std::vector<T> download(CUstream_st* stream = nullptr) const {
    std::vector<T> host(size());
    download(host, stream);
    return host;
  }

 private:
  std::unique_ptr<T, detail::DeviceFree> data_;
  std::size_t size_;
};

}  // namespace covey
