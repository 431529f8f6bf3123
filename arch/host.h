/*
 * The machine that this build runs on, for the code that cgrec loads into other processes. Only
 * record/ may include this. Each architecture's header defines:
 *
 *   HOST_ARCH, HOST_ELF_MACHINE
 *   host_system_call()     without libc; a failure is a negative errno value
 *   host_read_registers()  adds a signal's registers by DWARF number, and returns sp
 *
 * and, where they apply:
 *
 *   HOST_GLIBC_LOADER      how the file name of glibc's loader begins
 *   HOST_PC(), HOST_SP()   lvalues in a ucontext_t
 *   HOST_CALL_*            the system call instruction and its registers, if the kernel returns to
 *                          user mode to restart a call
 *   HOST_NUMBER_REGISTER   of a system call, with HOST_ARGUMENT_REGISTER for its first argument,
 *                          host_find_call() for the next bytes that may be one, and
 *                          host_read_move() for an instruction that leads up to those. Without
 *                          them the preloaded library samples nothing.
 *   HOST_SIGNAL_RETURN     assembly for sa_restorer, if the kernel has none of its own
 *   HOST_LACKS_RESTORER    if the kernel's struct sigaction has no such member
 *   HOST_COPY_SP           assembly that copies sp to %0, if clang's __builtin_dwarf_cfa() is wrong
 *   HOST_HAS_PATCHER       as struct arch says
 *   HOST_SIGNS_POINTERS    with host_pointer_mask()
 */
#pragma once

#include "arch/code.h"
#include "arch/id.h"
#include "arch/move.h"
#include "arch/registers.h"
#include "base/macros.h"

#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <ucontext.h>

#if defined __x86_64__
#include "arch/x86/host_x86_64.h"
#elif defined __i386__
#include "arch/x86/host_i386.h"
#elif defined __aarch64__
#include "arch/arm/host_arm64.h"
#elif defined __arm__
#include "arch/arm/host_arm.h"
#elif defined __riscv && __riscv_xlen == 64
#include "arch/riscv/host_riscv64.h"
#else
#include "arch/host_unknown.h"
#endif

#ifndef HOST_GLIBC_LOADER
#define HOST_GLIBC_LOADER "/ld-linux"
#endif
