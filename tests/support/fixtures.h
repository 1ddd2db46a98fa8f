// The tests use the fixtures' names unqualified.
#pragma once

#include "fixtures/batch.h"
#include "fixtures/matrices.h"

namespace covey::testing {

using namespace fixtures;

}  // namespace covey::testing
