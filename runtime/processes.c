#include "runtime/processes.h"

void runtime_processes_init(struct runtime_processes *processes)
{
	*processes = (struct runtime_processes){ .lock = PTHREAD_RWLOCK_INITIALIZER };
}

void runtime_processes_fini(struct runtime_processes *processes)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&processes->by_pid, &position));)
		free(map_entry_pointer(entry));
	map_fini(&processes->by_pid);
	pthread_rwlock_destroy(&processes->lock);
}

void runtime_processes_set(struct runtime_processes *processes, uint32_t pid,
			   const struct runtime_process *process)
{
	struct runtime_process *old = map_get_pointer(&processes->by_pid, pid);
	struct runtime_process *copy =
		process ? memcpy(xmalloc(sizeof *copy), process, sizeof *copy) : NULL;

	if (!old && !copy)
		return;
	pthread_rwlock_wrlock(&processes->lock);
	map_set_pointer(&processes->by_pid, pid, copy);
	if (copy && copy->is_read)
		processes->newest = copy->instance;
	pthread_rwlock_unlock(&processes->lock);
	free(old);
}

struct runtime_instance runtime_processes_guess(struct runtime_processes *processes, uint32_t pid,
						bool *is_known)
{
	struct runtime_instance instance = { 0 };

	*is_known = false;
	if (pthread_rwlock_tryrdlock(&processes->lock) != 0)
		return instance;

	const struct runtime_process *process = runtime_processes_find(processes, pid);

	*is_known = process;
	if (!process)
		instance = processes->newest;
	else if (process->is_read)
		instance = process->instance;
	pthread_rwlock_unlock(&processes->lock);
	return instance;
}
