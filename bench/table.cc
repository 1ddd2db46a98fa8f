// From a request and the standard table to the cells that are timed.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "bench/cell.h"
#include "bench/machine.h"
#include "bench/operations.h"
#include "covey/detail/call.h"

namespace covey::bench {
namespace {

template <class T>
std::vector<T> or_else(const std::vector<T>& asked, const T& standard) {
  return asked.empty() ? std::vector{standard} : asked;
}

bool takes(std::string_view operation, Extents shape) {
  if (operation == "power") return shape.rows == shape.columns;
  if (operation == "polar" && shape.rows < shape.columns) return false;
  const std::string_view family = operation_named(operation).family;
  if (family == "svd") {
    return std::min(shape.rows, shape.columns) <= detail::max_columns &&
           std::max(shape.rows, shape.columns) <= detail::max_rows;
  }
  const bool must_be_square = operation == "eigh" || family == "eig" || family == "solve";
  return shape.columns <= detail::max_columns && (!must_be_square || shape.rows == shape.columns);
}

void add_executors(Cell cell, const Request& request, std::vector<Cell>& cells) {
  for (const bool row_major : or_else(request.row_major, false)) {
    for (const Kernel kernel : or_else(request.kernels, Kernel::automatic)) {
      for (const int threads : or_else(request.threads, 1)) {
        cell.row_major = row_major;
        cell.kernel = kernel;
        cell.threads = threads;
        if (std::ranges::find(cells, cell) == cells.end()) cells.push_back(cell);
      }
    }
  }
}

/// The table's row, with whatever the request puts in place of its own choices.
void add_variations(const Row& row, const std::string& operation, const std::string& type,
                    const Request& request, std::vector<Cell>& cells) {
  const bool has_ridge = operation_named(operation).family == "lstsq";
  const bool has_sides = has_ridge || operation.find("solve") != std::string::npos;
  for (const Extents shape : or_else(request.shapes, row.shape)) {
    // With no operation named, a shape is for those that can take it.
    if (request.operations.empty() && !takes(row.operation, shape)) continue;
    for (const std::int64_t batch : or_else(request.batches, row.batch)) {
      for (const int count : or_else(request.right_hand_sides, row.posing.right_hand_sides)) {
        const Posing posing{has_sides ? count : 1,
                            has_ridge ? request.ridge.value_or(row.posing.ridge) : 0};
        add_executors({operation, type, shape, batch, posing}, request, cells);
      }
    }
  }
}

/// An operation is timed at its own rows of the table. If it has none, or the shapes are the
/// user's, the plain rows of its family stand in.
bool is_timed_at(const Row& row, const std::string& operation, const Request& request) {
  const auto table = machine::standard_table();
  if (request.shapes.empty() && std::ranges::find(table, operation, &Row::operation) != table.end())
    return row.operation == operation;
  // A shape of the user's own is timed at the large batch, unless they name another.
  return row.operation == operation_named(operation).family && row.posing == Posing{} &&
         (row.batch == large || request.shapes.empty());
}

/// The cells that have variants in `folder`, each followed by those.
std::vector<Cell> with_variants(const std::vector<Cell>& cells,
                                const std::filesystem::path& folder) {
  std::vector<Cell> all;
  for (Cell cell : cells) {
    const auto own = folder / cell.operation / cell.type / cell.shape.name();
    if (!exists(own)) continue;
    all.push_back(cell);
    for (const auto& file : std::set(std::filesystem::directory_iterator(own), {})) {
      cell.variant = file;
      if (cell.variant.extension() == ".so") all.push_back(cell);
    }
  }
  return all;
}

bool wants(const std::vector<std::string>& asked, std::string_view name) {
  return asked.empty() || std::ranges::find(asked, name) != asked.end();
}

}  // namespace

std::string Cell::name() const {
  return operation + "/" + type + "/" + shape.name() + "/" +
         (batch == large ? "large" : std::to_string(batch)) +
         (posing.right_hand_sides > 1 ? "/" + std::to_string(posing.right_hand_sides) + "-rhs"
                                      : "") +
         (posing.ridge > 0 ? "/ridge" : "") + (row_major ? "/row" : "") +
         (kernel == Kernel::block ? "/block" : "") +
         (threads > 1 ? "/" + std::to_string(threads) + "-threads" : "") +
         (variant.empty() ? "" : "/" + variant.stem().string());
}

std::vector<Cell> cells_for(const Request& request) {
  std::vector<Cell> cells;
  for (const Row& row : machine::standard_table()) {
    for (std::size_t t = 0; t < type_names.size(); ++t) {
      if (row.targets[t] == 0 || !wants(request.types, type_names[t])) continue;
      for (const std::string& operation : or_else(request.operations, std::string(row.operation))) {
        if (!is_timed_at(row, operation, request)) continue;
        add_variations(row, operation, std::string(type_names[t]), request, cells);
      }
    }
  }
  return request.variants.empty() ? cells : with_variants(cells, request.variants);
}

std::optional<double> target_for(const Cell& cell) {
  const auto table = machine::standard_table();
  const auto row = std::ranges::find_if(table, [&](const Row& candidate) {
    return candidate.operation == cell.operation && candidate.shape == cell.shape &&
           candidate.batch == cell.batch && candidate.posing == cell.posing;
  });
  if (row == table.end() || cell.row_major || cell.kernel != Kernel::automatic) return std::nullopt;
  const double target = row->targets[std::ranges::find(type_names, cell.type) - type_names.begin()];
  return target > 0 ? std::optional(target) : std::nullopt;
}

}  // namespace covey::bench
