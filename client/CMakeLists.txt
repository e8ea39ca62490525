find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(OpenSSL REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
add_library(glyphd_client STATIC ${sources})
target_include_directories(glyphd_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_client PUBLIC glyphd_proto Threads::Threads PRIVATE $<BUILD_INTERFACE:Boost::headers> OpenSSL::SSL)

file(GLOB sources CONFIGURE_DEPENDS ctl/*.cpp load/*.cpp)
add_executable(glyphctl ${sources})
target_compile_definitions(glyphctl PRIVATE GLYPHD_VERSION="${PROJECT_VERSION}")
target_link_libraries(glyphctl PRIVATE Boost::json glyphd_client glyphd_reader_client glyphd_tables)

# A subfolder with a CMakeLists.txt defines its own target.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
