#include "image/store/fingerprinter.h"

#include <unistd.h>

bool file_is_unchanged(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) == 0 && now.st_size == before->st_size &&
	       modified_ns(&now) == modified_ns(before) &&
	       (file_stamp(&now) == file_stamp(before) || now.st_nlink < before->st_nlink);
}

static void run_tasks(void *context)
{
	fingerprint_task_list *tasks = context;
	struct error ignored;

	vector_for_each(task, tasks) {
		CLEANUP(elf_file_freep)
		struct elf_file *file = elf_file_map(task->fd, task->path, &ignored);

		if (file)
			task->result = fingerprint_of(file);
		if (!file_is_unchanged(task->fd, &task->status))
			task->result = (struct fingerprint){ 0 };
		close(task->fd);
	}
}

void fingerprinter_add(struct fingerprinter *fingerprinter, struct fingerprint_task task)
{
	vector_push(&fingerprinter->waiting, task);
}

void fingerprinter_continue(struct fingerprinter *fingerprinter, struct catalog *catalog, bool wait)
{
	while ((fingerprinter->waiting.count || fingerprinter->current.count) &&
	       job_finish(&fingerprinter->job, wait)) {
		fingerprint_task_list finished = fingerprinter->current;

		vector_for_each(task, &finished)
			catalog_add_fingerprint(catalog, task->image, task->result);
		finished.count = 0;
		fingerprinter->current = fingerprinter->waiting;
		fingerprinter->waiting = finished;
		if (fingerprinter->current.count)
			job_start(&fingerprinter->job, run_tasks, &fingerprinter->current);
	}
}

void fingerprinter_fini(struct fingerprinter *fingerprinter)
{
	job_finish(&fingerprinter->job, true);
	vector_for_each(task, &fingerprinter->waiting)
		close(task->fd);
	vector_fini(&fingerprinter->waiting);
	vector_fini(&fingerprinter->current);
}
