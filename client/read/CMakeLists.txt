pkg_check_modules(ImageLibraries REQUIRED IMPORTED_TARGET GLOBAL lept libtiff-4 libpng libexif freetype2)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(glyphd_read STATIC ${sources})
target_link_libraries(glyphd_read PUBLIC glyphd_encoder Threads::Threads PRIVATE PkgConfig::ImageLibraries)
