# Defines covey::covey, and covey::c for <covey/c.h>, which leaves a project's language standard
# alone. Every path is relative to this file, so the package can be moved.
if(TARGET covey::covey)
  return()
endif()

get_filename_component(_covey_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
foreach(_covey_target IN ITEMS covey::covey covey::c)
  add_library(${_covey_target} SHARED IMPORTED)
  set_target_properties(${_covey_target} PROPERTIES
    IMPORTED_LOCATION "${_covey_prefix}/lib/libcovey.so.@VERSION@"
    IMPORTED_SONAME "libcovey.so.@SOVERSION@"
    INTERFACE_INCLUDE_DIRECTORIES "${_covey_prefix}/include")
endforeach()
set_target_properties(covey::covey PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_20)
unset(_covey_prefix)
