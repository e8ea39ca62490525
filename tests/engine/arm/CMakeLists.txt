# The NEON kernels, built for 64-bit Arm and run under QEMU. On Arm itself, engine_test runs them.
add_library(arm_agreement OBJECT EXCLUDE_FROM_ALL agreement.cpp)  # For clang-tidy
target_link_libraries(arm_agreement PRIVATE glyphd_cpu)

find_program(GLYPHD_ARM_COMPILER aarch64-linux-gnu-g++)
find_program(GLYPHD_QEMU qemu-aarch64)
if(GLYPHD_FUZZ OR NOT GLYPHD_ARM_COMPILER OR NOT GLYPHD_QEMU)
  return()
endif()

glyphd_compile_kernels(aarch64 kernels)
set(root ${PROJECT_SOURCE_DIR})
file(GLOB sources CONFIGURE_DEPENDS ${root}/engine/cpu/*.cpp ${root}/engine/scoring/*.cpp ${root}/engine/sieve/*.cpp)
list(APPEND sources ${root}/engine/library/segment.cpp ${root}/engine/model/cores.cpp)
list(TRANSFORM sources PREPEND -include OUTPUT_VARIABLE includes)
add_custom_command(OUTPUT agreement DEPENDS agreement.cpp ${kernels} DEPFILE agreement.d VERBATIM
  COMMAND ${GLYPHD_ARM_COMPILER} -std=c++20 -O1 -static -w -MD -MF agreement.d -DSPDLOG_FMT_EXTERNAL -DFMT_HEADER_ONLY
    -I${root} -I${root}/proto/include -idirafter /usr/include ${includes} ${CMAKE_CURRENT_SOURCE_DIR}/agreement.cpp
    ${kernels} -o agreement)
add_custom_target(arm_test ALL DEPENDS agreement)
add_test(NAME arm_test COMMAND ${GLYPHD_QEMU} ${CMAKE_CURRENT_BINARY_DIR}/agreement)
set_tests_properties(arm_test PROPERTIES
  PASS_REGULAR_EXPRESSION "^hamming-neon agrees. shuffle-neon agrees. portable agrees. ")
