// covey: QR, power iteration and Hermitian eigenproblems on large batches of small matrices.
#pragma once

// IWYU pragma: begin_exports
#include "covey/device_buffer.h"
#include "covey/eigh.h"
#include "covey/error.h"
#include "covey/executor.h"
#include "covey/power.h"
#include "covey/qr.h"
#include "covey/residuals.h"
#include "covey/status.h"
#include "covey/view.h"
// IWYU pragma: end_exports
