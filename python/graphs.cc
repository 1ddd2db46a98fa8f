#include "python/graphs.h"

#include <nanobind/nanobind.h>

#include <cstdint>
#include <list>
#include <memory>

#include "covey/device_buffer.h"

namespace covey::python {
namespace {

struct Loan {
  std::weak_ptr<void> graph;
  nanobind::handle kept;  ///< Counted by hand, since Python may be gone when the list is destroyed.
};

/// The GIL guards it.
std::list<Loan>& loans() {
  static std::list<Loan> all;
  return all;
}

}  // namespace

void keep_for_graph(std::uintptr_t stream, const nanobind::object& kept) {
  const auto graph = std::make_shared<int>();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream by its address.
  detail::hold_for_graph(reinterpret_cast<CUstream_st*>(stream), graph);
  loans().push_back({graph, kept.inc_ref()});
}

void release_for_destroyed_graphs() {
  // Freeing can run any Python code, and so must come after the walk.
  std::list<Loan> ended;
  for (auto next = loans().begin(); next != loans().end();) {
    if (const auto loan = next++; loan->graph.expired()) ended.splice(ended.end(), loans(), loan);
  }
  for (const Loan& loan : ended) loan.kept.dec_ref();
}

}  // namespace covey::python
