#pragma once

namespace covey::kernels {

/// An empty kernel, whose attributes tell which generation's code the driver has chosen for a card.
/// It is null if every generation's code has all the size classes.
const void* coverage_probe();

}  // namespace covey::kernels
