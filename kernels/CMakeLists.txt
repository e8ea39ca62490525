# cpu_sieve.cl becomes glyphd::embedded::kCpuSieveSource, and so on, for OpenCL to build.
file(GLOB sources CONFIGURE_DEPENDS *.cl)
foreach(source ${sources})
  cmake_path(GET source STEM stem)
  string(REPLACE "_" ";" words ${stem})
  set(name k)
  foreach(word ${words})
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND name ${initial}${rest})
  endforeach()
  glyphd_embed(${name}Source ${source})
endforeach()

find_program(GLYPHD_CLANG NAMES clang-15 clang-16 clang-17 clang-18 clang-19 clang-20 clang REQUIRED
  DOC "Clang 15 or later, which compiles the processor's kernels into the binaries")

# Compiles each variant of engine/cpu/variants.cpp for `processor`, and lists the object files in `objects`.
function(glyphd_compile_kernels processor objects)
  set(folder ${PROJECT_SOURCE_DIR}/kernels)
  file(GLOB parts ${folder}/cpu_*.cl)
  # A row gives the function's name, its two files, LANES, VNNI, TILE_REQUESTS and the compiler's flags.
  set(variants "Portable portable shuffle 32 0 1")
  if(processor STREQUAL x86_64)
    set(avx2 "-march=x86-64-v3 -mtune=haswell")
    set(avx512 "-march=x86-64-v4 -mtune=skylake-avx512 -mprefer-vector-width=512")
    list(APPEND variants "HammingAvx512 x86 codes 64 0 1 ${avx512}" "HammingAvx2 x86 codes 32 0 1 ${avx2}"
      "DotVnni x86 dot 64 1 4 ${avx512}" "DotAvx512 x86 dot 64 0 2 ${avx512}" "DotAvx2 x86 dot 32 0 2 ${avx2}"
      "ShuffleAvx512 x86 shuffle 64 0 2 ${avx512}" "ShuffleAvx2 x86 shuffle 32 0 2 ${avx2}")
  elseif(processor STREQUAL aarch64)
    list(APPEND variants "HammingNeon neon codes 32 0 1 -mno-outline-atomics"
      "ShuffleNeon neon shuffle 32 0 2 -mno-outline-atomics")
  endif()
  foreach(flags ${variants})
    separate_arguments(flags)
    list(POP_FRONT flags name operations cells lanes vnni tile)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${parts} VERBATIM COMMENT "Compiling the kernel ${name}"
      COMMAND ${GLYPHD_CLANG} --target=${processor}-linux-gnu -x cl -cl-std=CL1.2 -O3 -fPIC -fvisibility=hidden -w
        ${flags} -DDIRECT_NAME=Glyphd${name} -DOPERATIONS="cpu_${operations}.cl" -DCELLS="cpu_${cells}.cl"
        -DLANES=${lanes} -DNATIVE=1 -DVNNI=${vnni} -DCOMPRESS=0 -DTILE_REQUESTS=${tile} -DMAX_SLOTS=$<IF:$<STREQUAL:${cells},codes>,256,8192>
        -DSCRATCH_BYTES=6373376 -c ${folder}/cpu_direct.cl -o ${object})
    list(APPEND compiled ${object})
  endforeach()
  set(${objects} ${compiled} PARENT_SCOPE)
endfunction()
