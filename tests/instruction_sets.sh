#!/usr/bin/env bash
# Takes the archives of the CPU's wider instruction sets. The linker keeps one copy of a function
# that several objects define, so each that these export must name its set. Nor may they run
# anything when the program starts.
set -euo pipefail

passed=0 failed=0
for archive in "$@"; do
  [[ $archive =~ _(avx2|avx512)(\.pic)?\.a$ ]] || continue
  symbols=$(nm --demangle --defined-only "$archive")
  if grep -q "plan_with<" <<<"$symbols" &&
    ! grep -E " [TW] |_GLOBAL__sub_I" <<<"$symbols" | grep -vE "xsimd::${BASH_REMATCH[1]}|plan_with<"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "$archive could leak into another instruction set's path"
  fi
done
echo "$passed passed, $failed failed, 0 skipped"
((passed > 0 && failed == 0))
