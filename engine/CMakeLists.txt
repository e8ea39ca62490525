find_package(OpenCL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

glyphd_embed(kDefaultModel ${PROJECT_SOURCE_DIR}/config/default-model.toml)

add_subdirectory(encoder)

add_library(glyphd_model STATIC model/model.cpp)
target_link_libraries(glyphd_model PUBLIC glyphd_proto PRIVATE tomlplusplus::tomlplusplus)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/engine/(encoder|model)/")
add_library(glyphd_engine STATIC ${sources})
target_include_directories(glyphd_engine PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_engine
  PUBLIC glyphd_model glyphd_encoder Threads::Threads spdlog::spdlog
  PRIVATE OpenCL::OpenCL SQLite::SQLite3 tomlplusplus::tomlplusplus ZLIB::ZLIB)

# The sanitizer presets compile without optimisation to save time, which these inner loops cannot afford.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O0")
  file(GLOB loops backend/host*.cpp backend/reference.cpp library/digest.cpp question/*.cpp sieve/*.cpp)
  set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS -O1)
  target_compile_options(glyphd_encoder PRIVATE -O1)
endif()
