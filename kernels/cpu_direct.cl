// The processors' kernel as a plain function, which the build compiles into the binary once for each variant.
//
// Set as for cpu_layout.cl, and also: DIRECT_NAME, the function's; OPERATIONS and CELLS, the variant's two files.

// The few of OpenCL's functions that the kernel uses, which a driver would otherwise bring.
#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define clz __builtin_clz
#define popcount __builtin_popcountl
#define atomic_add __sync_fetch_and_add

// clang-format off
#include "cpu_layout.cl"
#include OPERATIONS
#include "cpu_collect.cl"
#include CELLS
#ifndef SEARCHES_ALONE
#include "cpu_boxes.cl"
#include "cpu_lists.cl"
#include "cpu_leaf.cl"
#include "cpu_sieve.cl"
#endif
#include "cpu_answer.cl"
// clang-format on

void DIRECT_NAME(const void* arguments, global uchar* memory) {
  Scan scan;
  __builtin_memcpy(&scan, arguments, __builtin_offsetof(Scan, first));
  Answer(&scan, memory);
}
