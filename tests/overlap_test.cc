// The check that outputs have their own memory. It reads no element, so views here may be far
// larger than the storage that they start in.
#include <algorithm>
#include <array>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "covey/error.h"
#include "lib/call/overlap.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using detail::Argument;
using detail::Shape;

constexpr std::int64_t billion = 1'000'000'000;

/// An output that starts `offset` bytes from a fixed place.
Argument output(std::int64_t offset, std::int64_t element_bytes, const Shape& shape,
                const Shape& strides) {
  static std::array<std::byte, 1 << 20> storage;
  Argument view{"view", strided(&storage.at(storage.size() / 2 + offset), shape[0], shape[1],
                                shape[2], strides[0], strides[1], strides[2])};
  view.element_bytes = element_bytes;
  return view;
}

Argument floats(std::int64_t first, const Shape& shape, const Shape& strides) {
  return output(4 * first, 4, shape, strides);
}

Argument as_input(Argument view) {
  view.is_output = false;
  return view;
}

template <class... Views>
bool refused(const Views&... views) {
  try {
    detail::require_sound_memory("test", std::array{views...});
    return false;
  } catch (const Error&) {
    return true;
  }
}

/// Every byte of every element, in order of address.
std::vector<std::intptr_t> bytes_of(const Argument& view) {
  std::vector<std::intptr_t> bytes;
  const auto [batch, rows, columns] = view.shape;
  for (std::int64_t k = 0; k < batch * rows * columns; ++k) {
    const std::int64_t element = k / (rows * columns) * view.strides[0] +
                                 k / columns % rows * view.strides[1] +
                                 k % columns * view.strides[2];
    for (std::int64_t i = 0; i < view.element_bytes; ++i)
      bytes.push_back(reinterpret_cast<std::intptr_t>(view.data) + element * view.element_bytes +
                      i);
  }
  std::ranges::sort(bytes);
  return bytes;
}

bool repeats_a_byte(const Argument& view) {
  const std::vector bytes = bytes_of(view);
  return std::ranges::adjacent_find(bytes) != bytes.end();
}

bool share_a_byte(const Argument& a, const Argument& b) {
  return std::ranges::any_of(bytes_of(a), [others = bytes_of(b)](std::intptr_t byte) {
    return std::ranges::binary_search(others, byte);
  });
}

/// Strides of either sign or zero, elements of 1 to 16 bytes, and any alignment.
Argument random_output(std::mt19937& random) {
  const auto from = [&](std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const auto stride = [&] { return from(0, 2) == 0 ? from(-6, 6) : from(-90, 90); };
  const std::int64_t offset = from(-200, 200);
  return output(offset, 1 << from(0, 4), {from(1, 5), from(1, 4), from(1, 4)},
                {stride(), stride(), stride()});
}

TEST_SUITE_BEGIN("interface");

TEST_CASE("overlap: random layouts are refused exactly when a byte is shared") {
  constexpr int trials = 10000;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must be repeatable.
  std::mt19937 random(1);
  int sound = 0;
  for (int trial = 0; trial < trials; ++trial) {
    CAPTURE(trial);
    const Argument a = as_input(random_output(random));
    const Argument b = random_output(random);
    const bool repeats = repeats_a_byte(b);
    const bool unsound = repeats || share_a_byte(a, b);
    REQUIRE(refused(b) == repeats);
    REQUIRE(refused(a, b) == unsound);
    REQUIRE(refused(b, a) == unsound);
    sound += unsound ? 0 : 1;
  }
  CHECK((trials / 4 < sound && sound < 3 * trials / 4));
}

TEST_CASE("overlap: blocks of a vast batch may touch, but not cross") {
  for (const Shape strides : {Shape{64, 8, 1}, Shape{-64, 1, -8}, Shape{billion, 4099, 1}}) {
    const auto block = [&](std::int64_t row, std::int64_t column) {
      return floats(row * strides[1] + column * strides[2], {1 << 26, 4, 4}, strides);
    };
    CHECK(refused(block(0, 2), block(2, 0)));
    CHECK(refused(block(0, 3), block(3, 0)));
    CHECK_FALSE(refused(block(0, 4), block(3, 0), block(4, 4)));
  }
}

TEST_CASE("overlap: vast batch-last views may take turns along the batch") {
  const auto every = [](std::int64_t step, std::int64_t first) {
    return floats(first, {billion, 4096, 256}, {step, 6 * billion, 4096 * (6 * billion)});
  };
  CHECK_FALSE(refused(every(2, 0), every(2, 1)));
  CHECK_FALSE(refused(every(4, 0), every(6, 1)));
  CHECK(refused(every(4, 0), every(6, 2)));
}

TEST_CASE("overlap: slices with different steps on every axis are told apart") {
  // Of matrices of 8,191 x 1,021, these take every second row and every second or third column.
  const auto slice = [](std::int64_t row, std::int64_t column, std::int64_t step) {
    return floats(1021 * row + column, {billion, 4000, 256}, {step * 8191 * 1021, 2042, step});
  };
  CHECK_FALSE(refused(slice(0, 0, 2), slice(1, 0, 3)));
  CHECK(refused(slice(0, 1, 2), slice(2, 0, 3)));
}

TEST_CASE("overlap: one shared element among billions is found") {
  // Element 999,999,999 of the one is element 999,999,998 of the other.
  const auto spaced = [](std::int64_t first, std::int64_t count, std::int64_t stride) {
    return output(first, 1, {count, 1, 1}, {stride, 0, 0});
  };
  CHECK(refused(spaced(0, billion, billion), spaced(2, billion, billion + 1)));
  CHECK_FALSE(refused(spaced(0, billion - 1, billion), spaced(2, billion, billion + 1)));
}

TEST_CASE("overlap: an output may meet itself only through all three axes") {
  // No two of these axes meet, but a step along the first is a step along each of the others.
  CHECK(refused(floats(0, {2, 2, 2}, {17, 10, 7})));
  CHECK(refused(floats(0, {1000, 4096, 256}, {20'000'003, 10'000'003, 10'000'000})));
  CHECK_FALSE(refused(floats(0, {2, 2, 2}, {16, 10, 7})));
}

TEST_CASE("overlap: sound views too tangled for the search pass") {
  // Every stride is 1 more than a multiple of 4,096, so the two views' offsets leave remainders
  // from 0 to 297 and from 2,048 to 2,345. No common divisor shows that.
  const auto tangled = [](std::int64_t first, const Shape& multiples) {
    return floats(first, {100, 100, 100},
                  {4096 * multiples[0] + 1, 4096 * multiples[1] + 1, 4096 * multiples[2] + 1});
  };
  CHECK_FALSE(refused(tangled(0, {912'367'451, 735'190'283, 561'842'977}),
                      tangled(2048, {873'456'109, 690'218'347, 517'903'661})));
}

TEST_CASE("overlap: the check raises no floating-point exception") {
  const Argument view = floats(0, {billion + 1, 1, 1}, {100'000'007, 0, 0});
  std::feclearexcept(FE_ALL_EXCEPT);
  const bool is_refused = refused(view);
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  CHECK_FALSE(is_refused);
  CHECK(raised == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
