/* Keeps ftrace's allocations, which are the kernel's own, from setting off the OOM killer. */
#pragma once

#include "record/options.h"
#include "record/probes/watchdog.h"

/* In bytes: what the kernel can allocate for itself. */
uint64_t kernel_memory_spare(void);

/*
 * Fails unless an instance fits. Where it barely does, this suspends the kernel's watermark boost,
 * which `restorer` brings back. Call it before any thread or other child is started.
 */
bool kernel_memory_prepare(const struct record_options *options, struct watchdog *restorer,
			   struct error *error);
