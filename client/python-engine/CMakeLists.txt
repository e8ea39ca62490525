# The extension module glyphd_engine._native. pip builds it from the top of the project; see pyproject.toml.
option(GLYPHD_PYTHON "Build the Python extension module, for a Python_EXECUTABLE that has nanobind" OFF)
if(NOT GLYPHD_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(glyphd_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${sources})
target_link_libraries(glyphd_python PRIVATE glyphd_reader_engine glyphd_reader_client glyphd_records)
target_link_options(glyphd_python PRIVATE -Wl,--exclude-libs,ALL)
install(TARGETS glyphd_python DESTINATION glyphd_engine COMPONENT python EXCLUDE_FROM_ALL)

# nanobind's own sources are not held to our warnings or to clang-tidy.
get_directory_property(foreign BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM foreign glyphd_python)
target_compile_options(${foreign} PRIVATE -w)
set_target_properties(${foreign} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

# With build/python and client/python on its path, Python imports the package without installing it.
set(package ${PROJECT_BINARY_DIR}/python/glyphd_engine)
set_target_properties(glyphd_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS glyphd_engine/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
