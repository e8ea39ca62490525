# Another project, built by test_install.py against an installed glyphd.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

# The client alone must do without the engine's dependencies.
find_package(glyphd 0.1 REQUIRED COMPONENTS client)
if(TARGET OpenCL::OpenCL OR TARGET SQLite::SQLite3)
  message(FATAL_ERROR "the client component brought in the engine's dependencies")
endif()
add_executable(describe describe.cpp)
target_link_libraries(describe PRIVATE glyphd::client)

# The test writes this file, and port.cpp, from docs/porting.md.
include(port.cmake)
