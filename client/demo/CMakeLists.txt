# It shares glyphctl's way of running a private daemon.
add_executable(glyphd_demo main.cpp prose.cpp press.cpp ../ctl/local_daemon.cpp ../ctl/scratch_path.cpp ../ctl/files.cpp)
target_link_libraries(glyphd_demo PRIVATE glyphd_client glyphd_read PkgConfig::ImageLibraries)
add_dependencies(glyphd_demo glyphd glyphctl)
