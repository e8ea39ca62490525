# What `cmake --install` puts where, and the two .deb files that CPack makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(packaging ${CMAKE_CURRENT_LIST_DIR})

install(TARGETS glyphd glyphctl COMPONENT programs)
install(FILES ${packaging}/glyphd.sysusers DESTINATION lib/sysusers.d RENAME glyphd.conf COMPONENT programs)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/glyphd COMPONENT programs
  PATTERN packaging EXCLUDE PATTERN "*.in" EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs OPTIONAL)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs OPTIONAL)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT programs)
configure_file(${packaging}/install_service.cmake.in install_service.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_service.cmake COMPONENT programs)

# Each part has its own list of targets, so that a program which only calls a daemon needs no OpenCL or SQLite.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/glyphd)
function(glyphd_export part)
  foreach(name ${ARGN})
    set_target_properties(glyphd_${name} PROPERTIES EXPORT_NAME ${name})
    target_compile_features(glyphd_${name} PUBLIC cxx_std_20)
    install(TARGETS glyphd_${name} EXPORT glyphd-${part} COMPONENT dev INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endforeach()
  install(EXPORT glyphd-${part} NAMESPACE glyphd:: DESTINATION ${package_folder} COMPONENT dev)
endfunction()
glyphd_export(base proto encoder)
glyphd_export(client client)
glyphd_export(model model)
glyphd_export(engine sieve library scoring cpu opencl batching store engine)
glyphd_export(reader base page image layout recognise formats train reader)
glyphd_export(reader_client reader_client)
glyphd_export(reader_engine reader_engine)
install(DIRECTORY proto/include/ engine/include/ engine/encoder/include/ client/include/ ocr/include/ ocr/page/include/
  TYPE INCLUDE COMPONENT dev)
install(TARGETS glyphd_c EXPORT glyphd-c COMPONENT dev INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT glyphd-c NAMESPACE glyphd:: DESTINATION ${package_folder} COMPONENT dev)
install(DIRECTORY client/c/include/ TYPE INCLUDE COMPONENT dev)
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(client/c/glyphd.pc.in glyphd.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/glyphd.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)
configure_file(${packaging}/glyphd-config.cmake.in glyphd-config.cmake @ONLY)
write_basic_package_version_file(glyphd-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/glyphd-config.cmake ${PROJECT_BINARY_DIR}/glyphd-config-version.cmake
  DESTINATION ${package_folder} COMPONENT dev)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The glyphd project" CACHE STRING "The Maintainer field of the .deb files")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_SET_DESTDIR ON)  # The settings go to /etc, outside the prefix
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME glyphd)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The daemon, its systemd unit, and the glyphctl client.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS
  "ocl-icd-libopencl1, pocl-opencl-icd | opencl-icd, libvips42, poppler-utils, systemd-standalone-sysusers | systemd-sysusers | systemd")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA
  ${packaging}/conffiles ${packaging}/postinst ${packaging}/prerm ${packaging}/postrm)

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libglyphd-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "The C library, and for C++ the client, the engine and the reader.")
set(CPACK_DEBIAN_DEV_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
  "libfmt-dev, libspdlog-dev, libssl-dev, libsqlite3-dev, libtomlplusplus-dev, zlib1g-dev")
set(CPACK_DEBIAN_DEV_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, libleptonica-dev, libtiff-dev, libpng-dev, \
libfreetype-dev, libqpdf-dev, libutf8proc-dev, libboost-json1.81-dev | libboost-json-dev, libxml2-dev, libjpeg-dev, libexif-dev, libvips42, poppler-utils")
include(CPack)
