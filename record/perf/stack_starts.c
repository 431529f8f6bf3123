#include "record/perf/stack_starts.h"

#include "record/system/procfs.h"

enum {
	/* By then, reading /proc costs less than it will save. */
	BUSY_SAMPLES = 16,
	/* A loader that is run as a program may move the start up, over its own arguments. */
	MARGIN = 256,
};

void stack_starts_note_sample(struct stack_starts *starts, uint32_t pid)
{
	struct stack_start *slot = &starts->slots[pid % STACK_START_SLOTS];
	struct task_status status;

	if (!slot->pid)
		__atomic_store_n(&slot->pid, pid, __ATOMIC_RELEASE);
	if (!pid || slot->pid != pid || slot->samples == BUSY_SAMPLES ||
	    ++slot->samples < BUSY_SAMPLES)
		return;
	if (procfs_read_status(pid, pid, &status) && status.stack_start <= UINTPTR_MAX)
		__atomic_store_n(&slot->address, (uintptr_t)status.stack_start, __ATOMIC_RELEASE);
}

void stack_starts_distrust(struct stack_starts *starts, uint32_t pid)
{
	struct stack_start *slot = &starts->slots[pid % STACK_START_SLOTS];

	if (__atomic_load_n(&slot->pid, __ATOMIC_ACQUIRE) == pid)
		__atomic_store_n(&slot->address, 0, __ATOMIC_RELEASE);
}

void stack_starts_forget(struct stack_starts *starts, uint32_t pid)
{
	struct stack_start *slot = &starts->slots[pid % STACK_START_SLOTS];

	if (slot->pid != pid)
		return;
	slot->samples = 0;
	__atomic_store_n(&slot->address, 0, __ATOMIC_RELEASE);
	__atomic_store_n(&slot->pid, 0, __ATOMIC_RELEASE);
}

uint64_t stack_starts_trim(const struct stack_starts *starts, uint32_t pid, uint64_t sp,
			   uint64_t size)
{
	const struct stack_start *slot = &starts->slots[pid % STACK_START_SLOTS];
	const uint64_t start = __atomic_load_n(&slot->address, __ATOMIC_ACQUIRE);

	if (start < sp || __atomic_load_n(&slot->pid, __ATOMIC_ACQUIRE) != pid)
		return size;
	return MIN(size, start - sp + MARGIN);
}
