add_library(glyphd_bench MODULE in_process.cpp peak.cpp matcher.cpp)
target_link_libraries(glyphd_bench PRIVATE glyphd_engine)
set_target_properties(glyphd_bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
