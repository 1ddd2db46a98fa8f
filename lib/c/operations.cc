// The C interface's operations.
#include "covey/c.h"
#include "lib/c/call.h"

using covey::c::call;

covey_error covey_qr(const covey_executor* on, covey_view a, covey_view q, covey_view r,
                     covey_view status, const covey_option* options, size_t count) {
  return call("qr", on, {a, q, r, status}, options, count, {{"complete", q.columns == a.rows}});
}

covey_error covey_qr_r(const covey_executor* on, covey_view a, covey_view r, covey_view status,
                       const covey_option* options, size_t count) {
  return call("qr_r", on, {a, r, status}, options, count);
}

covey_error covey_qr_in_place(const covey_executor* on, covey_view a, covey_view tau,
                              covey_view status, const covey_option* options, size_t count) {
  return call("qr_in_place", on, {a, tau, status}, options, count);
}

covey_error covey_apply_q(const covey_executor* on, covey_view factors, covey_view tau,
                          covey_view c, covey_view product, covey_view status,
                          const covey_option* options, size_t count) {
  return call("apply_q", on, {factors, tau, c, product, status}, options, count);
}

covey_error covey_form_q(const covey_executor* on, covey_view factors, covey_view tau, covey_view q,
                         covey_view status, const covey_option* options, size_t count) {
  return call("form_q", on, {factors, tau, q, status}, options, count, {{"q.columns", q.columns}});
}

covey_error covey_qr_update(const covey_executor* on, covey_view rows, covey_view r,
                            covey_view status, const covey_option* options, size_t count) {
  return call("qr_update", on, {rows, r, status}, options, count);
}

covey_error covey_lstsq(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                        covey_view residual_norms, covey_view status, const covey_option* options,
                        size_t count) {
  return call("lstsq", on, {a, b, x, residual_norms, status}, options, count);
}

covey_error covey_lstsq_any_rank(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                                 covey_view residual_norms, covey_view ranks, covey_view status,
                                 const covey_option* options, size_t count) {
  return call("lstsq_any_rank", on, {a, b, x, residual_norms, ranks, status}, options, count);
}

covey_error covey_gram_solve(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                             covey_view status, const covey_option* options, size_t count) {
  return call("gram_solve", on, {a, b, x, status}, options, count);
}

covey_error covey_solve(const covey_executor* on, covey_view a, covey_view b, covey_view x,
                        covey_view status, const covey_option* options, size_t count) {
  return call("solve", on, {a, b, x, status}, options, count);
}

covey_error covey_inv(const covey_executor* on, covey_view a, covey_view inverse, covey_view status,
                      const covey_option* options, size_t count) {
  return call("inv", on, {a, inverse, status}, options, count);
}

covey_error covey_cholesky(const covey_executor* on, covey_view a, covey_view factor,
                           covey_view status, const covey_option* options, size_t count) {
  return call("cholesky", on, {a, factor, status}, options, count);
}

covey_error covey_cholesky_solve(const covey_executor* on, covey_view factor, covey_view b,
                                 covey_view x, covey_view status, const covey_option* options,
                                 size_t count) {
  return call("cholesky_solve", on, {factor, b, x, status}, options, count);
}

covey_error covey_solve_triangular(const covey_executor* on, covey_view a, covey_view b,
                                   covey_view x, covey_view status, const covey_option* options,
                                   size_t count) {
  return call("solve_triangular", on, {a, b, x, status}, options, count, {{"upper", true}});
}

covey_error covey_det(const covey_executor* on, covey_view a, covey_view determinants,
                      covey_view status, const covey_option* options, size_t count) {
  return call("det", on, {a, determinants, status}, options, count);
}

covey_error covey_slogdet(const covey_executor* on, covey_view a, covey_view signs,
                          covey_view logarithms, covey_view status, const covey_option* options,
                          size_t count) {
  return call("slogdet", on, {a, signs, logarithms, status}, options, count);
}

covey_error covey_power_iteration(const covey_executor* on, covey_view a, covey_view eigenvalues,
                                  covey_view eigenvectors, covey_view status,
                                  const covey_option* options, size_t count) {
  return call("power_iteration", on, {a, eigenvalues, eigenvectors, status}, options, count);
}

covey_error covey_eigh(const covey_executor* on, covey_view a, covey_view eigenvalues,
                       covey_view eigenvectors, covey_view status, const covey_option* options,
                       size_t count) {
  return call("eigh", on, {a, eigenvalues, eigenvectors, status}, options, count);
}

covey_error covey_eigvalsh(const covey_executor* on, covey_view a, covey_view eigenvalues,
                           covey_view status, const covey_option* options, size_t count) {
  return call("eigvalsh", on, {a, eigenvalues, status}, options, count);
}

covey_error covey_eig(const covey_executor* on, covey_view a, covey_view eigenvalues,
                      covey_view eigenvectors, covey_view status, const covey_option* options,
                      size_t count) {
  return call("eig", on, {a, eigenvalues, eigenvectors, status}, options, count);
}

covey_error covey_eigvals(const covey_executor* on, covey_view a, covey_view eigenvalues,
                          covey_view status, const covey_option* options, size_t count) {
  return call("eigvals", on, {a, eigenvalues, status}, options, count);
}

covey_error covey_svd(const covey_executor* on, covey_view a, covey_view u, covey_view s,
                      covey_view vh, covey_view status, const covey_option* options, size_t count) {
  const bool is_full = a.rows > a.columns ? u.columns == a.rows : vh.rows == a.columns;
  return call("svd", on, {a, u, s, vh, status}, options, count, {{"full_matrices", is_full}});
}

covey_error covey_svdvals(const covey_executor* on, covey_view a, covey_view s, covey_view status,
                          const covey_option* options, size_t count) {
  return call("svdvals", on, {a, s, status}, options, count);
}

covey_error covey_pinv(const covey_executor* on, covey_view a, covey_view inverse,
                       covey_view status, const covey_option* options, size_t count) {
  return call("pinv", on, {a, inverse, status}, options, count);
}

covey_error covey_polar(const covey_executor* on, covey_view a, covey_view u, covey_view h,
                        covey_view status, const covey_option* options, size_t count) {
  return call("polar", on, {a, u, h, status}, options, count);
}
