pkg_check_modules(Leptonica REQUIRED IMPORTED_TARGET GLOBAL lept)
pkg_check_modules(FreeType REQUIRED IMPORTED_TARGET GLOBAL freetype2)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(glyphd_read STATIC ${sources})
target_link_libraries(glyphd_read PUBLIC glyphd_encoder Threads::Threads PRIVATE PkgConfig::Leptonica PkgConfig::FreeType)
