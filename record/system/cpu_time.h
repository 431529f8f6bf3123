/* The CPU time that the kernel has measured, in nanoseconds. */
#pragma once

#include "record/system/id_list.h"

/* Each is false once the task is gone. A process's includes its threads that have exited. */
bool cpu_time_of_thread(uint32_t pid, uint32_t tid, uint64_t *used);
bool cpu_time_of_process(uint32_t pid, uint64_t *used);

struct cpu_usage {
	uint64_t user_ns;
	uint64_t kernel_ns;
};

/* Of a process and the children that it has waited for; zero once it is gone. */
struct cpu_usage cpu_time_of_family(uint32_t pid);

/* Of all tasks on those CPUs, or on all if the list is empty. */
uint64_t cpu_time_of_machine(const id_list *cpus);
