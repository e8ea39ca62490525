find_package(OpenCL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

glyphd_embed(kDefaultModel ${PROJECT_SOURCE_DIR}/config/default-model.toml)

add_subdirectory(encoder)

# Each layer uses only those before it.
glyphd_layer(model model)
target_link_libraries(glyphd_model PUBLIC glyphd_proto PRIVATE tomlplusplus::tomlplusplus)

glyphd_layer(sieve sieve)
target_link_libraries(glyphd_sieve PUBLIC glyphd_model)

glyphd_layer(library library)
target_link_libraries(glyphd_library PUBLIC glyphd_sieve Threads::Threads)

glyphd_layer(scoring scoring)
target_link_libraries(glyphd_scoring PUBLIC glyphd_library spdlog::spdlog)

glyphd_layer(cpu cpu)
glyphd_compile_kernels(${CMAKE_SYSTEM_PROCESSOR} kernels)
target_sources(glyphd_cpu PRIVATE ${kernels})
target_link_libraries(glyphd_cpu PUBLIC glyphd_scoring)

# Only OpenCL's headers are needed: see opencl/loader.h.
glyphd_layer(opencl opencl)
target_include_directories(glyphd_opencl PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(glyphd_opencl PUBLIC glyphd_cpu PRIVATE tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

glyphd_layer(batching batching)
target_link_libraries(glyphd_batching PUBLIC glyphd_scoring)

glyphd_layer(store store)
target_link_libraries(glyphd_store PUBLIC glyphd_library PRIVATE spdlog::spdlog SQLite::SQLite3 ZLIB::ZLIB)

glyphd_layer(engine .)
target_include_directories(glyphd_engine PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_engine PUBLIC glyphd_store glyphd_batching glyphd_opencl glyphd_encoder)

# The sanitizer presets compile without optimisation to save time, which these inner loops cannot afford.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O0")
  set_source_files_properties(batching/progress.cpp PROPERTIES COMPILE_OPTIONS -O1)
  foreach(layer encoder sieve library scoring cpu)
    target_compile_options(glyphd_${layer} PRIVATE -O1)
  endforeach()
endif()
