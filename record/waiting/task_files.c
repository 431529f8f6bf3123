#include "record/waiting/task_files.h"

#include "base/file.h"
#include "record/system/procfs.h"

#include <fcntl.h>
#include <unistd.h>

static void close_slot(struct task_file *slot)
{
	if (slot->serial)
		file_closep(&slot->fd);
	slot->serial = 0;
}

void task_files_fini(struct task_files *files)
{
	for (size_t i = 0; i < TASK_FILE_COUNT; i++)
		close_slot(&files->slots[i]);
}

bool task_files_read(struct task_files *files, const struct thread *thread, char *text, size_t size)
{
	struct task_file *slot = &files->slots[thread->serial % TASK_FILE_COUNT];

	if (slot->serial != thread->serial) {
		close_slot(slot);
		slot->serial = thread->serial;
		slot->fd = open(procfs_path(thread->process->pid, thread->tid, files->name).text,
				O_RDONLY | O_CLOEXEC);
	}

	const ssize_t got = pread(slot->fd, text, size - 1, 0);

	if (got <= 0)
		close_slot(slot);
	text[MAX(got, 0)] = '\0';
	return got > 0;
}
