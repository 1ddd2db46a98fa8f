#include "bench/options.h"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "bench/cell.h"
#include "bench/machine.h"
#include "bench/operations.h"
#include "covey/detail/call.h"

namespace covey::bench {
namespace {

[[noreturn]] void refuse(std::string_view text, const std::string& wanted) {
  throw std::invalid_argument("'" + std::string(text) + "' is not " + wanted);
}

int positive(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < 1)
    refuse(text, "a number from 1 to 2^31 - 1");
  return number;
}

double ridge_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number) || number < 0)
    refuse(text, "a ridge of 0 or more");
  return number;
}

std::string one_of(std::string_view text, const auto& choices) {
  if (std::ranges::find(choices, text) != choices.end()) return std::string(text);
  std::string wanted = "one of";
  for (const std::string_view choice : choices) wanted.append(" ").append(choice);
  refuse(text, wanted);
}

bool is_second(std::string_view text, std::array<std::string_view, 2> choices) {
  return one_of(text, choices) == choices[1];
}

void add_shapes(std::string_view text, std::vector<Extents>& shapes) {
  if (const std::size_t x = text.find('x'); x != std::string_view::npos) {
    shapes.push_back({positive(text.substr(0, x)), positive(text.substr(x + 1))});
  } else {
    const std::size_t dots = text.find("..");
    const int first = positive(text.substr(0, dots));
    const int last = dots == std::string_view::npos ? first : positive(text.substr(dots + 2));
    if (last < first || last > detail::max_rows) refuse(text, "a size or rising range up to 4096");
    for (int n = first; n <= last; ++n) shapes.push_back({n, n});
  }
}

struct Grid {
  std::vector<int> rows;
  std::vector<int> columns;

  void add_to(std::vector<Extents>& shapes) const {
    if (rows.empty() != columns.empty())
      throw std::invalid_argument("--rows and --columns go together");
    for (const int m : rows) {
      for (const int n : columns) shapes.push_back({m, n});
    }
  }
};

void add(int option, std::string_view item, Request& request, Grid& grid) {
  switch (option) {
    case 'm':
    case 'n':
      (option == 'm' ? grid.rows : grid.columns).push_back(positive(item));
      break;
    case 'r':
      request.right_hand_sides.push_back(positive(item));
      break;
    case 'o':
      request.operations.push_back(
          one_of(item, std::views::transform(operations(), &Operation::name)));
      break;
    case 't':
      request.types.push_back(one_of(item, type_names));
      break;
    case 's':
      add_shapes(item, request.shapes);
      break;
    case 'b':
      request.batches.push_back(item == "large" ? large : positive(item));
      break;
    case 'j':
      request.threads.push_back(positive(item));
      break;
    case 'l':
      request.row_major.push_back(is_second(item, {"column", "row"}));
      break;
    default:
      request.kernels.push_back(is_second(item, {"auto", "block"}) ? Kernel::block
                                                                   : Kernel::automatic);
      break;
  }
}

void set_path(int option, const char* path, Request& request) {
  if (option == 'f') request.out = path;
  if (option == 'v') request.variants = path;
  if (option != 'p') return;
  if (!std::filesystem::is_directory(path)) refuse(path, "a folder");
  request.peers = path;
}

}  // namespace

Request parse_options(int argc, char** argv) {
  static constexpr auto options = std::to_array<option>({
      {"op", required_argument, nullptr, 'o'},
      {"type", required_argument, nullptr, 't'},
      {"shape", required_argument, nullptr, 's'},
      {"rows", required_argument, nullptr, 'm'},
      {"columns", required_argument, nullptr, 'n'},
      {"rhs", required_argument, nullptr, 'r'},
      {"ridge", required_argument, nullptr, 'g'},
      {"batch", required_argument, nullptr, 'b'},
      {"layout", required_argument, nullptr, 'l'},
      {"kernel", required_argument, nullptr, 'k'},
      {"threads", required_argument, nullptr, 'j'},
      {"variants", required_argument, nullptr, 'v'},
      {"peers", required_argument, nullptr, 'p'},
      {"list", no_argument, nullptr, 'L'},
      {"out", required_argument, nullptr, 'f'},
      {},
  });
  Request request;
  Grid grid;
  for (int found = 0; (found = getopt_long(argc, argv, "", options.data(), nullptr)) != -1;) {
    if (found == '?') throw std::invalid_argument("see --help");
    if (machine::is_gpu() ? found == 'j' : found == 'k' || found == 'v')
      throw std::invalid_argument(
          "--threads is for the CPU, and --kernel and --variants for the GPU");
    if (found == 'L') {
      request.only_lists = true;
    } else if (*optarg == '\0') {
      refuse("", "a value");
    } else if (found == 'f' || found == 'v' || found == 'p') {
      set_path(found, optarg, request);
    } else if (found == 'g') {
      request.ridge = ridge_in(optarg);
    } else {
      for (const auto item : std::views::split(std::string_view(optarg), ','))
        add(found, {item.begin(), item.end()}, request, grid);
    }
  }
  if (optind < argc) refuse(argv[optind], "an option; see --help");
  grid.add_to(request.shapes);
  return request;
}

}  // namespace covey::bench
