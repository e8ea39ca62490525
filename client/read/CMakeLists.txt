pkg_check_modules(ImageLibraries REQUIRED IMPORTED_TARGET GLOBAL lept libtiff-4 libpng freetype2 libqpdf zlib)
pkg_check_modules(Vips REQUIRED vips>=8.12)  # Only its headers: image/vips.cpp opens it when it is needed

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(glyphd_read STATIC ${sources})
target_include_directories(glyphd_read SYSTEM PRIVATE ${Vips_INCLUDE_DIRS})
target_compile_definitions(glyphd_read PRIVATE POINTERHOLDER_TRANSITION=4)  # qpdf 11 without its old smart pointer
target_link_libraries(glyphd_read PUBLIC glyphd_encoder Threads::Threads PRIVATE PkgConfig::ImageLibraries ${CMAKE_DL_LIBS})
set_source_files_properties(image/vips.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # GLib's macros have common names
