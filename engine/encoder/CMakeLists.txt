add_library(glyphd_encoder STATIC encoder.cpp)
target_include_directories(glyphd_encoder PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_encoder PUBLIC glyphd_proto)
target_compile_options(glyphd_encoder PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
