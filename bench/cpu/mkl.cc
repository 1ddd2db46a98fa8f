// MKL's compact routines, with the packing that a caller's matrices need on the way in and out.
#include <dlfcn.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/matrices.h"
#include "bench/peers.h"

namespace covey::bench {
namespace {

// The enumerators of mkl_types.h.
constexpr int by_columns = 102;
constexpr int lower = 122;

template <class Signature>
Signature* function_of(const std::filesystem::path& folder, const std::string& name) {
  void* const library = dlopen((folder / "libmkl_rt.so").c_str(), RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name.c_str());
  if (function == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Signature*>(function);
}

/// Packs, factors and unpacks a piece of the batch at a time, so that it stays in the cache.
template <class T>
class Compact {
 public:
  Compact(const std::filesystem::path& folder, const PeerArrays<T>& arrays, bool is_qr, int piece)
      : pack_(function_of<Pack>(folder, name_of("gepack"))),
        unpack_(function_of<Pack>(folder, name_of("geunpack"))),
        geqrf_(function_of<Geqrf>(folder, name_of("geqrf"))),
        potrf_(function_of<Potrf>(folder, name_of("potrf"))),
        format_(function_of<int()>(folder, "mkl_get_format_compact")()),
        is_qr_(is_qr),
        piece_(piece),
        m_(static_cast<int>(arrays.a.rows)),
        n_(static_cast<int>(arrays.a.columns)),
        packed_(piece, m_, n_),
        packed_tau_(piece, n_),
        work_(piece, m_ + n_, n_) {
    for (std::int64_t b = 0; b < arrays.a.batch; ++b) {
      matrices_.push_back(&arrays.a(b));
      taus_.push_back(&arrays.tau(b));
    }
  }

  void operator()() const {
    const auto work_size = static_cast<int>(work_.bytes() / sizeof(Real<T>));
    int info = 0;
    for (std::int64_t b = 0; b < std::ssize(matrices_); b += piece_) {
      const auto count = static_cast<int>(std::min<std::int64_t>(piece_, matrices_.size() - b));
      T* const packed = packed_.data();
      pack_(by_columns, m_, n_, &matrices_[b], m_, packed, m_, format_, count);
      if (is_qr_) {
        geqrf_(by_columns, m_, n_, packed, m_, packed_tau_.data(), work_.data(), work_size, &info,
               format_, count);
        unpack_(by_columns, n_, 1, &taus_[b], n_, packed_tau_.data(), n_, format_, count);
      } else {
        potrf_(by_columns, lower, n_, packed, n_, &info, format_, count);
      }
      unpack_(by_columns, m_, n_, &matrices_[b], m_, packed, m_, format_, count);
    }
  }

 private:
  using Pack = void(int, int, int, T* const*, int, T*, int, int, int);
  using Geqrf = void(int, int, int, T*, int, T*, T*, int, int*, int, int);
  using Potrf = void(int, int, int, T*, int, int*, int, int);

  static std::string name_of(const char* routine) {
    const char precision = "sdcz"[2 * detail::is_complex<T> + (sizeof(Real<T>) == sizeof(double))];
    return std::string("mkl_") + precision + routine + "_compact";
  }

  Pack* pack_;
  Pack* unpack_;
  Geqrf* geqrf_;
  Potrf* potrf_;
  int format_;
  bool is_qr_;
  int piece_;
  int m_;
  int n_;
  Matrices<T> packed_;
  Matrices<T> packed_tau_;
  Matrices<T> work_;
  std::vector<T*> matrices_;
  std::vector<T*> taus_;
};

}  // namespace

template <class T>
std::vector<Contender> PeerArrays<T>::contenders(const Cell& cell,
                                                 const std::filesystem::path& folder) const {
  if (cell.operation != "qr" && cell.operation != "cholesky") return {};
  constexpr int sequential = 1;
  function_of<int(int)>(folder, "MKL_Set_Threading_Layer")(sequential);
  std::vector<Contender> all;
  // The least piece fills the widest vector.
  for (const int piece : {16, 64, 256}) {
    if (piece == 16 || piece < a.batch)
      all.push_back({a.batch, Compact(folder, *this, cell.operation == "qr", piece)});
  }
  return all;
}

template struct PeerArrays<float>;
template struct PeerArrays<double>;
template struct PeerArrays<std::complex<float>>;
template struct PeerArrays<std::complex<double>>;

}  // namespace covey::bench
