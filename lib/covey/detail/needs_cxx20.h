// After an #error a compiler goes on, and buries it under hundreds more. A missing file stops it.
#pragma once

#if __cplusplus < 202002L
#include "covey's C++ headers need -std=c++20; for an older standard, include <covey/c.h>"
#endif
