cmake_minimum_required(VERSION 3.25)
project(pipeline C)

find_package(covey REQUIRED)
add_executable(first first.c)
target_link_libraries(first covey::c)

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
configure_file(first.c first.cc COPYONLY)
add_executable(first_in_cxx17 ${PROJECT_BINARY_DIR}/first.cc)
target_link_libraries(first_in_cxx17 covey::c)
