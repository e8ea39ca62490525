glyphd_layer(proto .)
target_include_directories(glyphd_proto PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_proto PUBLIC fmt::fmt)

add_subdirectory(nats)
