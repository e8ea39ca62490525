add_library(glyphd_encoder STATIC encoder.cpp)
target_include_directories(glyphd_encoder PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_encoder PUBLIC glyphd_proto)
