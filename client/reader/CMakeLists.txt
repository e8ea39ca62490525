file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(glyphd_reader STATIC ${sources})
target_include_directories(glyphd_reader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_reader PUBLIC glyphd_encoder PRIVATE glyphd_read)
