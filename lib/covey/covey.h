// covey: QR, solves and eigenproblems on large batches of small matrices.
#pragma once

// IWYU pragma: begin_exports
#include "covey/apply_q.h"
#include "covey/compare.h"
#include "covey/device_buffer.h"
#include "covey/eig.h"
#include "covey/eigh.h"
#include "covey/error.h"
#include "covey/executor.h"
#include "covey/lstsq.h"
#include "covey/power.h"
#include "covey/qr.h"
#include "covey/qr_update.h"
#include "covey/residuals.h"
#include "covey/solve.h"
#include "covey/span_views.h"
#include "covey/status.h"
#include "covey/svd.h"
#include "covey/tensor_views.h"
#include "covey/triangle.h"
#include "covey/view.h"
// IWYU pragma: end_exports
