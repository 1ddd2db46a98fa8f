// The standard table: the cells that are timed by default, and their targets.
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
#include "bench/operations.h"
#include "covey/detail/arguments.h"

namespace covey::bench {
namespace {

struct Row {
  std::string_view operation;
  Extents shape;
  std::int64_t batch;
  std::array<double, type_names.size()> targets;  ///< 0 where a type is not in the table.
};

// clang-format off
constexpr auto table = std::to_array<Row>({
    //                                 f32  c64  f64  c128
    {"qr",        {  4,   4}, large, {   5,   5,   5,   5}},
    {"qr",        {  8,   8}, large, {   8,   6,   6,   5}},
    {"qr",        { 16,  16}, large, {  10,   7,   6,   6}},
    {"qr",        { 32,  32}, large, {  12,   7,   8,   6}},
    {"qr",        { 52,  52}, large, {   7,   6,   6,   6}},
    {"qr",        { 64,  64}, large, {   8,   8,   8,   8}},
    {"qr",        {128, 128}, large, {  20,  20,  20,  12}},
    {"qr",        { 64,  16}, large, {   6,   5,   5,   5}},
    {"qr",        {256,  32}, large, {  10,  10,  10,   8}},
    {"qr",        {  4,   4},   256, {   0, 1.2,   0,   0}},
    {"qr",        {  8,   8},   256, {   0,   2,   0,   0}},
    {"qr",        { 16,  16},   256, {   0,   4,   0,   0}},
    {"qr",        { 32,  32},   256, {   0,   8,   0,   0}},
    {"qr",        { 64,  64},   256, {   0,   8,   0,   0}},
    {"lstsq",     {  4,   4}, large, {   8,   6,   6,   5}},
    {"lstsq",     {  8,   8}, large, {   8,   6,   6,   5}},
    {"lstsq",     { 16,  16}, large, {  10,   7,   6,   6}},
    {"lstsq",     { 32,  32}, large, {  12,   7,   8,   6}},
    {"lstsq",     { 64,  16}, large, {   6,   5,   5,   5}},
    {"lstsq",     {256,  32}, large, {  10,   8,   8,   8}},
    {"qr_update", {  1,   4}, large, {   1,   1,   1,   1}},
    {"qr_update", {  1,  16}, large, {   1,   1,   1,   1}},
    {"qr_update", { 16,  16}, large, {   1,   1,   1,   1}},
    {"qr_update", {  1,  64}, large, {   1,   1,   1,   1}},
    {"power",     {  4,   4}, large, {  30,  20,  15,  10}},
    {"power",     {  8,   8}, large, {  20,  15,  12,  10}},
    {"power",     { 16,  16}, large, {  15,   8,   8,   5}},
    {"power",     { 32,  32}, large, {  10,   5,   8,   5}},
    {"power",     { 64,  64}, large, {  10,   5,   8,   5}},
    {"power",     {128, 128}, large, {   6,   4,   5,   2}},
    {"power",     {257, 257}, large, { 1.5, 1.2, 1.2,   1}},
    {"eigh",      {  4,   4}, large, {  30,  30,  15,  15}},
    {"eigh",      {  8,   8}, large, {  15,  15,  10,  10}},
    {"eigh",      { 16,  16}, large, {   8,   6,   4,   4}},
    {"eigh",      { 32,  32}, large, {   6,   6,   4,   3}},
    {"eigh",      { 33,  33}, large, {   8,   8,   5,   4}},
    {"eigh",      { 64,  64}, large, {   5,   3, 2.5,   2}},
    {"eigh",      {128, 128}, large, { 2.5,   2, 1.5, 1.5}},
    {"eigh",      {  4,   4},   256, {   0,   3,   0,   0}},
    {"eigh",      {  8,   8},   256, {   0,   3,   0,   0}},
    {"eigh",      { 16,  16},   256, {   0,   2,   0,   0}},
    {"eigh",      { 32,  32},   256, {   0,   2,   0,   0}},
    {"eigh",      { 64,  64},   256, {   0,   2,   0,   0}},
});
// clang-format on

template <class T>
std::vector<T> or_else(const std::vector<T>& asked, const T& standard) {
  return asked.empty() ? std::vector{standard} : asked;
}

bool takes(std::string_view operation, Extents shape) {
  if (operation == "power") return shape.rows == shape.columns;
  return shape.columns <= detail::max_columns &&
         (operation != "eigh" || shape.rows == shape.columns) &&
         (operation != "lstsq" || shape.rows >= shape.columns);
}

/// The table's row, with whatever the request puts in place of its shape and batch.
void add_variations(const Row& row, const std::string& operation, const std::string& type,
                    const Request& request, std::vector<Cell>& cells) {
  for (const Extents shape : or_else(request.shapes, row.shape)) {
    // With no operation named, a shape is for those that can take it.
    if (request.operations.empty() && !takes(row.operation, shape)) continue;
    for (const std::int64_t batch : or_else(request.batches, row.batch)) {
      for (const bool row_major : or_else(request.row_major, false)) {
        for (const Kernel kernel : or_else(request.kernels, Kernel::automatic)) {
          const Cell cell{operation, type, shape, batch, row_major, kernel};
          if (std::ranges::find(cells, cell) == cells.end()) cells.push_back(cell);
        }
      }
    }
  }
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
         (batch == large ? "large" : std::to_string(batch)) + (row_major ? "/row" : "") +
         (kernel == Kernel::block ? "/block" : "") +
         (variant.empty() ? "" : "/" + variant.stem().string());
}

std::vector<Cell> cells_for(const Request& request) {
  std::vector<Cell> cells;
  for (const Row& row : table) {
    // A shape of the user's own is timed at the large batch, unless they name another.
    if (row.batch != large && !request.shapes.empty()) continue;
    for (std::size_t t = 0; t < type_names.size(); ++t) {
      if (row.targets[t] == 0 || !wants(request.types, type_names[t])) continue;
      for (const std::string& operation : or_else(request.operations, std::string(row.operation))) {
        if (operation_named(operation).family != row.operation) continue;
        add_variations(row, operation, std::string(type_names[t]), request, cells);
      }
    }
  }
  return request.variants.empty() ? cells : with_variants(cells, request.variants);
}

std::optional<double> target_for(const Cell& cell) {
  const auto* row = std::ranges::find_if(table, [&](const Row& candidate) {
    return candidate.operation == cell.operation && candidate.shape == cell.shape &&
           candidate.batch == cell.batch;
  });
  if (row == table.end() || cell.row_major || cell.kernel != Kernel::automatic) return std::nullopt;
  const double target = row->targets[std::ranges::find(type_names, cell.type) - type_names.begin()];
  return target > 0 ? std::optional(target) : std::nullopt;
}

}  // namespace covey::bench
