find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
pkg_check_modules(ImageLibraries REQUIRED IMPORTED_TARGET GLOBAL lept libtiff-4 libpng freetype2 libjpeg libqpdf zlib)
pkg_check_modules(TextLibraries REQUIRED IMPORTED_TARGET GLOBAL libutf8proc libxml-2.0)
target_link_libraries(PkgConfig::TextLibraries INTERFACE Boost::json)
pkg_check_modules(Vips REQUIRED vips>=8.12)  # Only its headers: image/vips.cpp opens it when it is needed

glyphd_embed(kPageStyle formats/html/page.css)
glyphd_embed(kPageScript formats/html/page.js)
glyphd_embed(kProofBody formats/html/proof.html)
glyphd_embed(kProofScript formats/html/proof.js)

add_compile_definitions(GLYPHD_VERSION="${PROJECT_VERSION}")
add_compile_definitions(POINTERHOLDER_TRANSITION=4)  # qpdf 11 without its old smart pointer

# Each layer sees only the headers of those that it links.
glyphd_layer(base base)
target_link_libraries(glyphd_base PUBLIC glyphd_proto Threads::Threads PRIVATE PkgConfig::TextLibraries)

glyphd_layer(page page)
target_include_directories(glyphd_page PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/page/include>)
target_link_libraries(glyphd_page PUBLIC glyphd_base)

glyphd_layer(image image)
target_link_libraries(glyphd_image PUBLIC glyphd_page PRIVATE glyphd_encoder PkgConfig::ImageLibraries ${CMAKE_DL_LIBS})
target_include_directories(glyphd_image SYSTEM PRIVATE ${Vips_INCLUDE_DIRS})
set_source_files_properties(image/vips.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # GLib's macros have common names

glyphd_layer(layout layout)
target_link_libraries(glyphd_layout PUBLIC glyphd_image glyphd_encoder PRIVATE PkgConfig::ImageLibraries)

glyphd_layer(recognise recognise)
target_link_libraries(glyphd_recognise PUBLIC glyphd_layout PRIVATE glyphd_model)

glyphd_layer(formats formats)
target_link_libraries(glyphd_formats PUBLIC glyphd_layout PRIVATE PkgConfig::ImageLibraries PkgConfig::TextLibraries)

glyphd_layer(train train)
target_link_libraries(glyphd_train PUBLIC glyphd_recognise glyphd_formats)

glyphd_layer(reader .)
target_include_directories(glyphd_reader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_reader PUBLIC glyphd_train)
