// Measured on an H100. A frame brings few rows, and a size class costs as much as all of its rows.
// The time goes on moving R, so one table serves every scalar type.
#pragma once

#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

// clang-format off
inline constexpr TuningTable qr_update{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  2, .registers =  96},
    {.rows =   4, .columns =   8, .row_lanes =  1, .column_lanes =  8, .registers =  96},
    {.rows =   4, .columns =  16, .row_lanes =  1, .column_lanes = 16, .registers =  96},
    {.rows =   4, .columns =  32, .row_lanes =  1, .column_lanes = 32, .registers =  96},
    {.rows =  16, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  8, .registers = 128}}};
// clang-format on

}  // namespace covey::kernels::hopper
