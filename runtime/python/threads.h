/*
 * Finds a held thread's PyThreadState. The tid that CPython keeps is missing before 3.11, and is
 * another in a pid namespace, so a thread is also known by its pthread_t, which glibc and musl put
 * just above its stack.
 */
#pragma once

#include "runtime/python/process.h"

/*
 * The likeliest state that is running some frame, or 0. It may be another thread's, whose frames
 * the native stack will then not bear out.
 */
uint64_t python_find_thread(const struct python_process *process, uint64_t runtime,
			    const struct held_thread *thread);
