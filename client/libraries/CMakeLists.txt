# The reader itself knows neither sockets nor the engine. Each of these joins it to one.
add_library(glyphd_reader_client STATIC daemon_library.cpp)
target_link_libraries(glyphd_reader_client PUBLIC glyphd_reader glyphd_client)
add_library(glyphd_reader_engine STATIC matcher_library.cpp)
target_link_libraries(glyphd_reader_engine PUBLIC glyphd_reader glyphd_engine)
