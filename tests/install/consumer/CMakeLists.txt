# A separate project, which builds the examples against an installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(shapewright ${WANTED} REQUIRED)
# Two parts of one project may both ask.
find_package(shapewright REQUIRED)

add_executable(custom_op examples/custom_op.cc)
target_link_libraries(custom_op PRIVATE shapewright::shapewright)

add_executable(service examples/service.cc)
target_link_libraries(service PRIVATE shapewright::runtime)

add_subdirectory(examples/scale)

# The same operator's host side, compiled here and linked to the installed emulator.
add_executable(host_side host_side.cc examples/scale/op_host/scale.cpp)
target_link_libraries(host_side PRIVATE shapewright::emulator)

# With every archive linked whole, a missing layer or library shows even if no example calls it.
file(GLOB headers ${shapewright_DIR}/../../../include/shapewright/*.h)
list(TRANSFORM headers REPLACE ".*/(.+)" "#include <shapewright/\\1>\n")
file(WRITE ${PROJECT_BINARY_DIR}/everything.cc ${headers} "int main() {}\n")
file(GLOB archives ${shapewright_DIR}/../../shapewright/libsw_*.a)
list(FILTER archives EXCLUDE REGEX "libsw_emulator")
add_executable(everything ${PROJECT_BINARY_DIR}/everything.cc)
target_link_libraries(everything PRIVATE
  -Wl,--whole-archive ${archives} -Wl,--no-whole-archive shapewright::shapewright)
