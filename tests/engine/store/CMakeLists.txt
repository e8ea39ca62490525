find_package(SQLite3 REQUIRED)
glyphd_test(store_test . glyphd_store SQLite::SQLite3)

# It replaces operator new, as the sanitizers do.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  glyphd_test(store_memory_test memory glyphd_store SQLite::SQLite3)
endif()

# Preloaded into the daemon by test_crash.py. It is loaded before any sanitizer starts, so it has none.
add_library(write_faults MODULE write_faults.cpp)
target_compile_options(write_faults PRIVATE -fno-sanitize=all
  $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize-coverage=inline-8bit-counters,pc-table>)
target_link_options(write_faults PRIVATE -fno-sanitize=all)
set_target_properties(write_faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
