# Another project, built by test_install.py against an installed glyphd.
cmake_minimum_required(VERSION 3.25)
project(consumer C CXX)

find_package(glyphd 0.2 REQUIRED COMPONENTS c)
add_executable(port ${glyphd_DIR}/../../../share/doc/glyphd/docs/port.c)
target_link_libraries(port PRIVATE glyphd::c)

# The client alone must do without the engine's dependencies.
find_package(glyphd 0.1 REQUIRED COMPONENTS client)
if(TARGET OpenCL::OpenCL OR TARGET SQLite::SQLite3)
  message(FATAL_ERROR "the client component brought in the engine's dependencies")
endif()
add_executable(describe describe.cpp)
target_link_libraries(describe PRIVATE glyphd::client)

find_package(glyphd REQUIRED COMPONENTS engine)
add_executable(match match.cpp)
target_link_libraries(match PRIVATE glyphd::engine)

find_package(glyphd REQUIRED COMPONENTS reader_engine reader_client)
add_executable(read_page read_page.cpp)
target_link_libraries(read_page PRIVATE glyphd::reader_engine)
