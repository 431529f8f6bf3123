/*
 * Code that is known by the system call that it makes: the trampolines to which signal handlers
 * return, and the place where clone() parts two threads. For system calls of 4 bytes.
 */
#pragma once

#include "arch/symbolic/isa.h"

/* Where the kernel's struct sigcontext has things, from sp. Each register takes 8 bytes. */
struct signal_frame {
	int32_t system_call; /* that the trampoline makes; 0 ends a list */
	int32_t registers_at, pc_at, link_at;
};

/* The `signal_rule` hook, for a trampoline that sets the number and calls the kernel. */
bool system_calls_find_signal_rule(const struct site *site, const struct isa *isa,
				   const struct signal_frame *frames, struct rule *rule);

/* Sets RULE_CLONES where a thread has been made, and not yet been told from its parent. */
void system_calls_mark_clone(const struct site *site, const struct isa *isa, struct rule *rule);

/* The hook of that name. */
bool system_calls_is_new_thread(const struct isa *isa, const struct registers *registers);
