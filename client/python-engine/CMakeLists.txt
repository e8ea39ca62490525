# The extension module glyphd_engine._native. pip builds it from the top of the project; see pyproject.toml.
option(GLYPHD_PYTHON "Build the Python extension module, for a Python_EXECUTABLE that has nanobind" OFF)
option(GLYPHD_STABLE_ABI "Build it as a wheel holds it" OFF)
if(NOT GLYPHD_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# A wheel leaves nanobind's own code to the package nanobind-backend, and so suits every Python from 3.10.
if(GLYPHD_STABLE_ABI)
  set(stable_abi BACKEND_MODULE nanobind_backend)
endif()
nanobind_add_module(glyphd_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${stable_abi} ${sources})
target_compile_definitions(glyphd_python PRIVATE GLYPHD_VERSION="${PROJECT_VERSION}")
target_link_libraries(glyphd_python PRIVATE glyphd_reader_engine glyphd_reader_client glyphd_records)
target_link_options(glyphd_python PRIVATE -Wl,--exclude-libs,ALL)
install(TARGETS glyphd_python DESTINATION glyphd_engine COMPONENT python EXCLUDE_FROM_ALL)

# nanobind's own sources are not held to our warnings or to clang-tidy.
get_directory_property(foreign BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM foreign glyphd_python)
foreach(target ${foreign})
  target_compile_options(${target} PRIVATE -w)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
endforeach()

# With build/python and client/python on its path, Python imports the package without installing it.
set(package ${PROJECT_BINARY_DIR}/python/glyphd_engine)
set_target_properties(glyphd_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS glyphd_engine/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
