cmake_minimum_required(VERSION 3.25)
project(glyphd VERSION 0.2.0 DESCRIPTION "Finds the closest glyph in a library, exactly" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(GLYPHD_TESTS "Build the tests and benchmarks" ON)
option(GLYPHD_FUZZ "Build the libFuzzer targets; needs Clang" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# g++ 12 reports overlaps and overreads inside std::string and std::vector that are not there.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
# Clang 19 reports what libstdc++ 12 itself calls inside std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
include_directories(${PROJECT_BINARY_DIR}/embedded)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

# Puts `file` inside the binary: "embedded/<name>.h" defines the string_view glyphd::embedded::<name>.
function(glyphd_embed name file)
  cmake_path(ABSOLUTE_PATH file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(LENGTH "${bytes}" digits)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/embedded/${name}.h @ONLY CONTENT
    "#pragma once\n#include <string_view>\nnamespace glyphd::embedded {
inline constexpr std::string_view @name@{\"@bytes@\", @digits@ / 2};\n}\n")
endfunction()

# The static library glyphd_<name>, made of the sources in `folder`. Its headers are found only through a link that
# the target carries, so a layer that includes one which it does not link to fails to compile.
function(glyphd_layer name folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.h)
  add_library(glyphd_${name} STATIC ${sources})
  foreach(header ${headers})
    set(link ${PROJECT_BINARY_DIR}/layers/${name}/${header})
    cmake_path(GET link PARENT_PATH parent)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${header} ${link} SYMBOLIC)
  endforeach()
  target_include_directories(glyphd_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/layers/${name}>)
endfunction()

add_subdirectory(proto)
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(server)
add_subdirectory(ocr)
include_directories(${PROJECT_SOURCE_DIR})
add_subdirectory(client)
include(config/packaging/packaging.cmake)
if(GLYPHD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
