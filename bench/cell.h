// A cell is one thing to time: an operation at one type, shape and batch.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "covey/executor.h"

namespace covey::bench {

inline constexpr std::array<std::string_view, 4> type_names{"f32", "c64", "f64", "c128"};

struct Extents {
  int rows;
  int columns;

  std::string name() const { return std::to_string(rows) + "x" + std::to_string(columns); }
  bool operator==(const Extents&) const = default;
};

/// The batch that stands for 128 MiB of matrices on the GPU, and on the CPU for 8 MiB or 16,384
/// matrices, whichever is less.
inline constexpr std::int64_t large = 0;

/// What least squares is given besides its matrix. The other solves take it too.
struct Posing {
  int right_hand_sides = 1;
  double ridge = 0;

  bool operator==(const Posing&) const = default;
};

struct Cell {
  std::string operation;
  std::string type;
  Extents shape;
  std::int64_t batch = large;
  Posing posing{};
  bool row_major = false;
  Kernel kernel = Kernel::automatic;
  int threads = 1;
  std::filesystem::path variant{};  ///< A kernel to time in place of covey's own choice.

  /// Such as "qr/c64/64x16/large", then "/14-rhs", "/ridge", "/row", "/block", "/2-threads" and the
  /// variant where those apply.
  std::string name() const;
  bool operator==(const Cell&) const = default;
};

/// Of the standard table.
struct Row {
  std::string_view operation;
  Extents shape;
  std::int64_t batch;
  std::array<double, type_names.size()> targets;  ///< 0 where a type is not in the table.
  Posing posing{};
};

/// What the user asked for. A list that is empty leaves the choice to the standard table.
struct Request {
  std::vector<std::string> operations;
  std::vector<std::string> types;
  std::vector<Extents> shapes;
  std::vector<std::int64_t> batches;
  std::vector<int> right_hand_sides;
  std::optional<double> ridge;
  std::vector<bool> row_major;
  std::vector<Kernel> kernels;
  std::vector<int> threads;
  std::filesystem::path variants;  ///< The folder that tools/tune.py wrote, if any.
  std::filesystem::path peers;     ///< The folder of cuSolverDx's kernels or of MKL, if any.
  bool only_lists = false;
  std::filesystem::path out;  ///< The result file, if any.
};

std::vector<Cell> cells_for(const Request& request);

/// The speed-up over the baseline that covey aims at, for a cell of the standard table.
std::optional<double> target_for(const Cell& cell);

}  // namespace covey::bench
