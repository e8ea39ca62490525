pkg_check_modules(TextLibraries REQUIRED IMPORTED_TARGET GLOBAL libutf8proc pugixml)

file(GLOB sources CONFIGURE_DEPENDS *.cpp learn/*.cpp search/*.cpp)
add_library(glyphd_reader STATIC ${sources})
target_include_directories(glyphd_reader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_reader PUBLIC glyphd_encoder PRIVATE glyphd_read PkgConfig::TextLibraries $<BUILD_INTERFACE:Boost::headers>)

# The reader itself knows neither sockets nor the engine. Each of these joins it to one.
add_library(glyphd_reader_client STATIC adapters/client.cpp)
target_link_libraries(glyphd_reader_client PUBLIC glyphd_reader glyphd_client)
add_library(glyphd_reader_engine STATIC adapters/engine.cpp)
target_link_libraries(glyphd_reader_engine PUBLIC glyphd_reader glyphd_engine)

target_link_libraries(glyphctl PRIVATE glyphd_reader_client)
