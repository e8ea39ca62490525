find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
pkg_check_modules(ImageLibraries REQUIRED IMPORTED_TARGET GLOBAL lept libtiff-4 libpng freetype2 libjpeg libexif libqpdf zlib)
pkg_check_modules(TextLibraries REQUIRED IMPORTED_TARGET GLOBAL libutf8proc libxml-2.0)
target_link_libraries(PkgConfig::TextLibraries INTERFACE Boost::json)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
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

target_compile_options(glyphd_layout PRIVATE -ftree-vectorize)  # For the loops over every pixel

glyphd_layer(recognise recognise)
target_link_libraries(glyphd_recognise PUBLIC glyphd_layout PRIVATE glyphd_model $<BUILD_INTERFACE:Eigen3::Eigen>)
set_source_files_properties(recognise/variation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # Eigen is slow to compile

glyphd_layer(formats formats)
target_link_libraries(glyphd_formats PUBLIC glyphd_layout PRIVATE PkgConfig::ImageLibraries PkgConfig::TextLibraries)

foreach(name "Old Standard TT Regular" "Old Standard TT Italic" "EB Garamond 12 Regular" "EB Garamond 12 Italic")
  execute_process(COMMAND fc-list "--format=%{file};" ":fullname=${name}" OUTPUT_VARIABLE files)
  if(NOT files)
    message(FATAL_ERROR "No font ${name}, for stand-in letters: install fontconfig, fonts-oldstandard and fonts-ebgaramond")
  endif()
  list(GET files 0 file)
  list(APPEND stand_in_fonts ${file})
endforeach()
add_executable(draw_stand_ins train/draw/main.cpp)
target_link_libraries(draw_stand_ins PRIVATE glyphd_image glyphd_encoder)
set_target_properties(draw_stand_ins PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT stand_in_letters.cpp DEPENDS draw_stand_ins ${stand_in_fonts}
  COMMAND draw_stand_ins stand_in_letters.cpp ${stand_in_fonts})

glyphd_layer(train train)
target_sources(glyphd_train PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/stand_in_letters.cpp)
target_link_libraries(glyphd_train PUBLIC glyphd_recognise glyphd_formats)

glyphd_layer(reader .)
target_include_directories(glyphd_reader PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(glyphd_reader PUBLIC glyphd_train)

# The sanitizer presets compile without optimisation to save time, which these inner loops cannot afford.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O0")
  foreach(layer layout recognise train)
    target_compile_options(glyphd_${layer} PRIVATE -O1)
  endforeach()
endif()
