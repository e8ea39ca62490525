// OpenCL's C++ bindings, over a library that is opened at run time. So a machine without OpenCL can run the engine.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/opencl.h>

namespace glyphd {

// Null where OpenCL is not installed.
void* FindOpenClFunction(const char* name);

// `kHash` keeps apart the functions that have one type.
template <typename Function, unsigned kHash>
Function& OpenClFunction(const char* name) {
  static auto* const kFound = reinterpret_cast<Function*>(FindOpenClFunction(name));
  return *kFound;
}

constexpr unsigned HashOfName(const char* name) { return *name == '\0' ? 0 : 131 * HashOfName(name + 1) + *name; }

}  // namespace glyphd

// A function that is used and missing here fails to link.
#define GLYPHD_LATE(name) glyphd::OpenClFunction<decltype(::name), glyphd::HashOfName(#name)>(#name)
#define clBuildProgram GLYPHD_LATE(clBuildProgram)
#define clCreateBuffer GLYPHD_LATE(clCreateBuffer)
#define clCreateCommandQueue GLYPHD_LATE(clCreateCommandQueue)
#define clCreateContext GLYPHD_LATE(clCreateContext)
#define clCreateKernel GLYPHD_LATE(clCreateKernel)
#define clCreateProgramWithSource GLYPHD_LATE(clCreateProgramWithSource)
#define clEnqueueMapBuffer GLYPHD_LATE(clEnqueueMapBuffer)
#define clEnqueueNDRangeKernel GLYPHD_LATE(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer GLYPHD_LATE(clEnqueueReadBuffer)
#define clEnqueueUnmapMemObject GLYPHD_LATE(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer GLYPHD_LATE(clEnqueueWriteBuffer)
#define clFlush GLYPHD_LATE(clFlush)
#define clGetDeviceIDs GLYPHD_LATE(clGetDeviceIDs)
#define clGetDeviceInfo GLYPHD_LATE(clGetDeviceInfo)
#define clGetEventInfo GLYPHD_LATE(clGetEventInfo)
#define clGetEventProfilingInfo GLYPHD_LATE(clGetEventProfilingInfo)
#define clGetPlatformIDs GLYPHD_LATE(clGetPlatformIDs)
#define clGetPlatformInfo GLYPHD_LATE(clGetPlatformInfo)
#define clGetProgramBuildInfo GLYPHD_LATE(clGetProgramBuildInfo)
#define clGetProgramInfo GLYPHD_LATE(clGetProgramInfo)
#define clReleaseCommandQueue GLYPHD_LATE(clReleaseCommandQueue)
#define clReleaseContext GLYPHD_LATE(clReleaseContext)
#define clReleaseDevice GLYPHD_LATE(clReleaseDevice)
#define clReleaseEvent GLYPHD_LATE(clReleaseEvent)
#define clReleaseKernel GLYPHD_LATE(clReleaseKernel)
#define clReleaseMemObject GLYPHD_LATE(clReleaseMemObject)
#define clReleaseProgram GLYPHD_LATE(clReleaseProgram)
#define clRetainCommandQueue GLYPHD_LATE(clRetainCommandQueue)
#define clRetainContext GLYPHD_LATE(clRetainContext)
#define clRetainDevice GLYPHD_LATE(clRetainDevice)
#define clRetainEvent GLYPHD_LATE(clRetainEvent)
#define clRetainMemObject GLYPHD_LATE(clRetainMemObject)
#define clSetEventCallback GLYPHD_LATE(clSetEventCallback)
#define clSetKernelArg GLYPHD_LATE(clSetKernelArg)
#define clSetMemObjectDestructorCallback GLYPHD_LATE(clSetMemObjectDestructorCallback)

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
