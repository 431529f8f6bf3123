/*
 * The assembly of record/probes/library/stubs.S for the machine that this build runs on: the hooks
 * that -pg calls and, where there is a patcher, HAS_GATE and a macro `gate` that jumps to the hook
 * of the trampolines.
 */
#if defined __x86_64__
#include "arch/x86/count_x86_64.inc"
#elif defined __i386__
#include "arch/x86/count_i386.inc"
#elif defined __aarch64__
#include "arch/arm/count_arm64.inc"
#elif defined __arm__
#include "arch/arm/count_arm.inc"
#elif defined __riscv && __riscv_xlen == 64
#include "arch/riscv/count_riscv64.inc"
#endif
