find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
pkg_check_modules(ImageLibraries REQUIRED IMPORTED_TARGET GLOBAL lept libtiff-4 libpng freetype2 libqpdf zlib)
pkg_check_modules(TextLibraries REQUIRED IMPORTED_TARGET GLOBAL libutf8proc pugixml)
target_link_libraries(PkgConfig::TextLibraries INTERFACE Boost::json)
pkg_check_modules(Vips REQUIRED vips>=8.12)  # Only its headers: image/vips.cpp opens it when it is needed

glyphd_embed(kPageStyle formats/html/page.css)
glyphd_embed(kPageScript formats/html/page.js)
glyphd_embed(kProofBody formats/html/proof.html)
glyphd_embed(kProofScript formats/html/proof.js)

add_compile_definitions(GLYPHD_VERSION="${PROJECT_VERSION}")
add_compile_definitions(POINTERHOLDER_TRANSITION=4)  # qpdf 11 without its old smart pointer
include_directories(include page/include)

glyphd_layer(reader .)
foreach(layer base page image layout recognise formats train)
  glyphd_layer(${layer} ${layer})
  target_link_libraries(glyphd_${layer} PUBLIC glyphd_reader PRIVATE PkgConfig::ImageLibraries PkgConfig::TextLibraries)
  target_link_libraries(glyphd_reader PUBLIC glyphd_${layer})
endforeach()
target_include_directories(glyphd_reader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/page/include>)
target_link_libraries(glyphd_reader PUBLIC glyphd_encoder glyphd_records Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(glyphd_reader PROPERTIES LINK_INTERFACE_MULTIPLICITY 4)
target_include_directories(glyphd_image SYSTEM PRIVATE ${Vips_INCLUDE_DIRS})
set_source_files_properties(image/vips.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # GLib's macros have common names
