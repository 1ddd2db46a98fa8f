#include "lib/call/loading.h"

#include "lib/call/checked_call.h"

namespace covey::detail {

bool check_loading(const CheckedCall& call) {
  call.require_real("loading", 0, call.greatest());
  const bool has_number = call.real("loading").value_or(0) != 0;
  if (has_number && call.has("loading"))
    call.refuse("loading is given both for the whole batch and for each matrix");
  return has_number || call.has("loading");
}

template <class R>
Loading<R> Loading<R>::of(const CheckedCall& call) {
  return {static_cast<R>(call.real("loading").value_or(0)), call.view<const R>("loading")};
}

template struct Loading<float>;
template struct Loading<double>;

}  // namespace covey::detail
