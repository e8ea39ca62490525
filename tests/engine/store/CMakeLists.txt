find_package(SQLite3 REQUIRED)
glyphd_test(store_test . glyphd_engine SQLite::SQLite3)

# Preloaded into the daemon by test_crash.py. It is loaded before any sanitizer starts, so it has none.
add_library(write_faults MODULE write_faults.cpp)
target_compile_options(write_faults PRIVATE -fno-sanitize=all
  $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize-coverage=inline-8bit-counters,pc-table>)
target_link_options(write_faults PRIVATE -fno-sanitize=all)
set_target_properties(write_faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
