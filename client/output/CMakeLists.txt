glyphd_embed(kPageStyle pages/page.css)
glyphd_embed(kPageScript pages/page.js)
glyphd_embed(kProofBody pages/proof.html)
glyphd_embed(kProofScript pages/proof.js)
glyphd_embed(kReportBody pages/report.html)
glyphd_embed(kReportScript pages/report.js)
glyphd_embed(kSheetBody pages/sheet.html)
glyphd_embed(kSheetScript pages/sheet.js)

pkg_check_modules(DocumentLibraries REQUIRED IMPORTED_TARGET lept libqpdf pugixml zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(glyphd_output STATIC ${sources})
target_compile_definitions(glyphd_output PRIVATE GLYPHD_VERSION="${PROJECT_VERSION}" POINTERHOLDER_TRANSITION=4)
target_link_libraries(glyphd_output PUBLIC glyphd_client glyphd_read glyphd_reader glyphd_model
  PRIVATE Boost::headers PkgConfig::DocumentLibraries)
