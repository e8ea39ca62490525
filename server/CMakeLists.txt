find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED CONFIG)
find_package(tomlplusplus REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/server/main.cpp$")
add_library(glyphd_server STATIC ${sources})
target_include_directories(glyphd_server PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(glyphd_server PRIVATE -fno-semantic-interposition)  # Or nothing is inlined across its files
target_compile_definitions(glyphd_server PRIVATE GLYPHD_VERSION="${PROJECT_VERSION}")
target_link_libraries(glyphd_server
  PUBLIC glyphd_engine glyphd_encoder Boost::json OpenSSL::SSL prometheus-cpp::core
  PRIVATE tomlplusplus::tomlplusplus)

add_executable(glyphd main.cpp)
target_link_libraries(glyphd PRIVATE glyphd_server)

# A subfolder adds its own libraries, definitions and embedded files in a sources.cmake.
file(GLOB additions CONFIGURE_DEPENDS */sources.cmake)
foreach(addition ${additions})
  include(${addition})
endforeach()
