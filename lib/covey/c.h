// covey's interface for C99, for C++ before C++20, and for other languages.
//
// Each operation is the C++ function of the same name, with the same shapes, limits and statuses.
// docs/c.md lists the options. Within a major version, no struct or function here changes: a
// release only adds functions, options and enumerators.
#ifndef COVEY_C_H
#define COVEY_C_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The library's version, as "MAJOR.MINOR.PATCH".
const char* covey_version(void);

/// 1 if the calling thread's current GPU can run covey, and otherwise 0.
int covey_has_gpu(void);

/// Whether a call could be made. What became of each matrix is in its status.
typedef int32_t covey_error;
enum {
  COVEY_SUCCESS = 0,
  COVEY_WRONG_CALL = 1,    ///< An argument is wrong. Nothing has been written.
  COVEY_DEVICE_ERROR = 2,  ///< There is no GPU, or a CUDA call has failed.
  COVEY_SYSTEM_ERROR = 3   ///< The host has run out of memory or of threads.
};

/// The cause of the calling thread's latest error, or "". Its next error overwrites the text.
const char* covey_error_message(void);

/// A matrix's status, which is an int32_t.
enum {
  COVEY_OK = 0,
  COVEY_NON_FINITE = 1,
  COVEY_NOT_CONVERGED = 2,
  COVEY_RANK_DEFICIENT = 3,
  COVEY_NOT_POSITIVE_DEFINITE = 4,
  COVEY_OVERFLOW = 5
};

/// The type of a view's entries. A complex number is its real part, and then its imaginary part.
typedef int32_t covey_type;
enum {
  COVEY_FLOAT32 = 1,
  COVEY_FLOAT64 = 2,
  COVEY_COMPLEX64 = 3,
  COVEY_COMPLEX128 = 4,
  COVEY_INT32 = 5
};

/// A batch of matrices in the caller's memory. Strides count entries, and may be negative. An
/// input's `batch_stride` may be 0, which shares one matrix across the batch.
typedef struct covey_view {
  void* data;
  covey_type type;
  int64_t batch, rows, columns;
  int64_t batch_stride, row_stride, column_stride;
} covey_view;

/// Views of dense batches. They take constant data too, which must then be an input.
covey_view covey_row_major(const void* data, covey_type type, int64_t batch, int64_t rows,
                           int64_t columns);
covey_view covey_column_major(const void* data, covey_type type, int64_t batch, int64_t rows,
                              int64_t columns);
covey_view covey_vectors(const void* data, covey_type type, int64_t batch, int64_t length);
covey_view covey_scalars(const void* data, covey_type type, int64_t batch);

/// What a tensor's last axes are. Its other axes are the batch.
enum { COVEY_SCALARS = 0, COVEY_VECTORS = 1, COVEY_MATRICES = 2 };

/// Writes the view of `tensor`, which points to DLPack's DLTensor: for a managed tensor, pass
/// `&managed->dl_tensor`. `items` is one of the above.
covey_error covey_from_dlpack(const void* tensor, int32_t items, covey_view* view);

enum { COVEY_CUDA = 1, COVEY_CPU = 2, COVEY_REFERENCE = 3 };
enum { COVEY_KERNEL_AUTOMATIC = 0, COVEY_KERNEL_BLOCK = 1 };

/// Where a call runs. Make it with one of the three functions below, and then set other members.
typedef struct covey_executor {
  int32_t kind;
  int32_t threads;  ///< For the CPU.
  int32_t kernel;   ///< For the GPU.
  void* stream;     ///< For the GPU: a cudaStream_t.
  void* workspace;
  size_t workspace_bytes;
  /// If this is not null, a call does not run, and reads only its views' types and shapes. It
  /// raises `*needed_bytes` to the size of the workspace that it would need.
  size_t* needed_bytes;
  uint64_t reserved[4];  ///< Zeros, for later versions.
} covey_executor;

covey_executor covey_cuda(void* stream);
covey_executor covey_cpu(int32_t threads);
covey_executor covey_reference(void);

/// A number, a flag (0 or 1) or an optional view, by its name.
typedef struct covey_option {
  const char* name;
  double real, imaginary;
  covey_view view;  ///< Its type is 0 for a number or a flag.
} covey_option;

covey_option covey_number(const char* name, double value);
covey_option covey_optional_view(const char* name, covey_view view);

// Every operation ends with `count` options. For none, pass NULL and 0.

covey_error covey_qr(const covey_executor* on, covey_view a, covey_view q, covey_view r,
                     covey_view status, const covey_option* options, size_t count);
covey_error covey_qr_r(const covey_executor* on, covey_view a, covey_view r, covey_view status,
                       const covey_option* options, size_t count);
covey_error covey_qr_in_place(const covey_executor* on, covey_view a, covey_view tau,
                              covey_view status, const covey_option* options, size_t count);
covey_error covey_apply_q(const covey_executor* on, covey_view factors, covey_view tau,
                          covey_view c, covey_view product, covey_view status,
                          const covey_option* options, size_t count);
covey_error covey_form_q(const covey_executor* on, covey_view factors, covey_view tau, covey_view q,
                         covey_view status, const covey_option* options, size_t count);
covey_error covey_qr_update(const covey_executor* on, covey_view rows, covey_view r,
                            covey_view status, const covey_option* options, size_t count);

covey_error covey_lstsq(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                        covey_view residual_norms, covey_view status, const covey_option* options,
                        size_t count);
/// C++'s `lstsq` with ranks.
covey_error covey_lstsq_any_rank(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                                 covey_view residual_norms, covey_view ranks, covey_view status,
                                 const covey_option* options, size_t count);
covey_error covey_gram_solve(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                             covey_view status, const covey_option* options, size_t count);

covey_error covey_solve(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                        covey_view status, const covey_option* options, size_t count);
covey_error covey_inv(const covey_executor* on, covey_view a, covey_view inverse, covey_view status,
                      const covey_option* options, size_t count);
covey_error covey_cholesky(const covey_executor* on, covey_view a, covey_view factor,
                           covey_view status, const covey_option* options, size_t count);
covey_error covey_cholesky_solve(const covey_executor* on, covey_view factor, covey_view b,
                                 covey_view x, covey_view status, const covey_option* options,
                                 size_t count);
covey_error covey_solve_triangular(const covey_executor* on, covey_view a, covey_view b,
                                   covey_view x, covey_view status, const covey_option* options,
                                   size_t count);
covey_error covey_det(const covey_executor* on, covey_view a, covey_view determinants,
                      covey_view status, const covey_option* options, size_t count);
covey_error covey_slogdet(const covey_executor* on, covey_view a, covey_view signs,
                          covey_view logarithms, covey_view status, const covey_option* options,
                          size_t count);

covey_error covey_power_iteration(const covey_executor* on, covey_view a, covey_view eigenvalues,
                                  covey_view eigenvectors, covey_view status,
                                  const covey_option* options, size_t count);
covey_error covey_eigh(const covey_executor* on, covey_view a, covey_view eigenvalues,
                       covey_view eigenvectors, covey_view status, const covey_option* options,
                       size_t count);
covey_error covey_eigvalsh(const covey_executor* on, covey_view a, covey_view eigenvalues,
                           covey_view status, const covey_option* options, size_t count);
covey_error covey_eig(const covey_executor* on, covey_view a, covey_view eigenvalues,
                      covey_view eigenvectors, covey_view status, const covey_option* options,
                      size_t count);
covey_error covey_eigvals(const covey_executor* on, covey_view a, covey_view eigenvalues,
                          covey_view status, const covey_option* options, size_t count);

covey_error covey_svd(const covey_executor* on, covey_view a, covey_view u, covey_view s,
                      covey_view vh, covey_view status, const covey_option* options, size_t count);
covey_error covey_svdvals(const covey_executor* on, covey_view a, covey_view s, covey_view status,
                          const covey_option* options, size_t count);
covey_error covey_pinv(const covey_executor* on, covey_view a, covey_view inverse,
                       covey_view status, const covey_option* options, size_t count);
covey_error covey_polar(const covey_executor* on, covey_view a, covey_view u, covey_view h,
                        covey_view status, const covey_option* options, size_t count);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
