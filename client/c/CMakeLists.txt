# libglyphd.so holds the whole engine, and shows only the functions of glyphd.h.
add_library(glyphd_c SHARED glyphd.cpp)
target_include_directories(glyphd_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(glyphd_c PRIVATE GLYPHD_VERSION="${PROJECT_VERSION}")
target_link_libraries(glyphd_c PRIVATE glyphd_engine)
target_link_options(glyphd_c PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(glyphd_c PROPERTIES OUTPUT_NAME glyphd EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
