# Builds the demo for a device. With the CANN toolkit's set_env.sh sourced, run in this folder:
#   python generate.py
#   cmake -B build && cmake --build build && build/demo
cmake_minimum_required(VERSION 3.16)

# The toolkit reads these in find_package, so they come first.
set(CMAKE_ASC_ARCHITECTURES "dav-3510" CACHE STRING "The Ascend 950")
set(CMAKE_ASC_RUN_MODE "npu" CACHE STRING "npu, or sim for the vendor's simulator")
find_package(ASC REQUIRED)

project(two_layers LANGUAGES ASC C CXX)

# Defines the target layers. `python generate.py` writes this folder.
include(generated/layers.cmake)

add_executable(demo main.c)
# Linking with bisheng brings in the acl runtime.
set_target_properties(demo PROPERTIES LINKER_LANGUAGE ASC)
target_include_directories(demo PRIVATE "$ENV{ASCEND_HOME_PATH}/include")
target_link_libraries(demo PRIVATE layers)
