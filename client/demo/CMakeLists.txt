add_executable(glyphd_demo main.cpp prose.cpp press.cpp ways.cpp)
target_link_libraries(glyphd_demo PRIVATE glyphd_client glyphd_engine glyphd_reader PkgConfig::ImageLibraries)
add_dependencies(glyphd_demo glyphd glyphctl)
