if(NOT GLYPHD_FUZZ)
  return()
endif()

find_package(OpenSSL REQUIRED)
find_package(Python3 REQUIRED)
find_package(ZLIB REQUIRED)

# fuzz_<name>, and a short seeded run of it. Where the sanitizer build has compiled `library` anyway, it links that.
# With full instrumentation, which is slow to compile, it takes only the SOURCES that it needs, and what they LINK.
function(glyphd_fuzzer name library)
  cmake_parse_arguments(PARSE_ARGV 2 needs "" "" "SOURCES;LINK")
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  if(needs_SOURCES AND CMAKE_CXX_FLAGS_RELEASE MATCHES "fuzzer-no-link")
    list(TRANSFORM needs_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
    file(GLOB sources ${needs_SOURCES})
    target_sources(fuzz_${name} PRIVATE ${sources})
    target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/ocr/page/include)
    target_compile_definitions(fuzz_${name} PRIVATE GLYPHD_VERSION="${PROJECT_VERSION}")
    target_link_libraries(fuzz_${name} PRIVATE ${needs_LINK})
  else()
    target_link_libraries(fuzz_${name} PRIVATE ${library})
  endif()

  set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds/${name})
  add_custom_command(TARGET fuzz_${name} POST_BUILD
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${name} ${seeds})
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${seeds} -seed=1 -max_total_time=3 -timeout=120)
endfunction()

glyphd_fuzzer(npy glyphd_proto)
glyphd_fuzzer(model glyphd_model)
glyphd_fuzzer(box glyphd_records
  SOURCES ocr/formats/box_file.cpp ocr/base/text.cpp
  LINK glyphd_encoder)
glyphd_fuzzer(typed glyphd_records
  SOURCES ocr/base/text.cpp ocr/image/page_ranges.cpp client/records/csv.cpp client/records/*_lines.cpp
  LINK glyphd_encoder)
glyphd_fuzzer(pdf_page glyphd_records
  SOURCES ocr/image/pdf_content.cpp ocr/image/pdf_grid.cpp
  LINK glyphd_encoder)
target_link_libraries(fuzz_pdf_page PRIVATE PkgConfig::ImageLibraries)
target_compile_definitions(fuzz_pdf_page PRIVATE POINTERHOLDER_TRANSITION=4)
glyphd_fuzzer(resp glyphd_server)
