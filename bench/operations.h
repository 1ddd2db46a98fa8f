// The operations that can be timed.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "bench/cell.h"

namespace covey::bench {

class Trial;

std::unique_ptr<Trial> qr_trial(const Cell& cell);
std::unique_ptr<Trial> lstsq_trial(const Cell& cell);
std::unique_ptr<Trial> apply_trial(const Cell& cell);
std::unique_ptr<Trial> update_trial(const Cell& cell);
std::unique_ptr<Trial> power_trial(const Cell& cell);
std::unique_ptr<Trial> eigh_trial(const Cell& cell);

struct Operation {
  std::string_view name;
  std::string_view family;  ///< The operation at whose rows of the standard table it is timed.
  std::unique_ptr<Trial> (*trial)(const Cell&);
};

inline constexpr auto operations = std::to_array<Operation>({
    {"qr", "qr", qr_trial},
    {"qr-q", "qr", qr_trial},
    {"qr-positive", "qr", qr_trial},
    {"qr-pivoted", "qr", qr_trial},
    {"apply_q", "qr", apply_trial},
    {"form_q", "qr", apply_trial},
    {"lstsq", "lstsq", lstsq_trial},
    {"gram_solve", "lstsq", lstsq_trial},
    {"qr_update", "qr_update", update_trial},
    {"power", "power", power_trial},
    {"eigh", "eigh", eigh_trial},
    {"eigvalsh", "eigh", eigh_trial},
    {"eigh-largest1", "eigh", eigh_trial},
    {"eigh-largest2", "eigh", eigh_trial},
});

inline const Operation& operation_named(std::string_view name) {
  return *std::ranges::find(operations, name, &Operation::name);
}

}  // namespace covey::bench
