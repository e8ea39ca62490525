find_package(OpenCL REQUIRED)

add_library(faulty_device MODULE faulty_device.cpp)
target_link_libraries(faulty_device PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(faulty_device PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
