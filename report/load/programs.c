#include "report/load/programs.h"

enum {
	/* Each unnamed process has sums of its own, so merging many would cost memory. */
	UNNAMED_LIMIT = 64
};

void programs_fini(struct programs *programs)
{
	vector_fini(&programs->list);
	map_fini(&programs->by_process);
	map_fini(&programs->by_name);
}

static void note_main_thread(struct programs *programs, uint64_t process, string_id name)
{
	const program_id earlier = (program_id)map_get(&programs->by_process, process);
	const struct program named = { .name = name, .is_named = true };

	if (earlier && !programs->list.items[earlier - 1].is_named) {
		programs->list.items[earlier - 1] = named;
		programs->unnamed_count--;
	}
	if (!map_get(&programs->by_name, name)) {
		vector_push(&programs->list, named);
		map_set(&programs->by_name, name, programs->list.count);
	}
	map_set(&programs->by_process, process, map_get(&programs->by_name, name));
	programs->last_process = process;
	programs->last_name = name;
}

static void note_other_name(struct program *program, const char *first, const char *name)
{
	size_t length = 0;

	while (length < program->common_length && first[length] == name[length])
		length++;
	while (length && ((uint8_t)first[length] & 0xc0) == 0x80)
		length--;
	program->common_length = length;
	program->has_several_names = true;
}

program_id programs_note(struct programs *programs, const struct catalog *catalog,
			 const struct task *task, string_id host)
{
	const uint64_t process = (uint64_t)host << 32 | task->pid;

	if (!task->comm || !task->pid || task->pid == TASK_NOT_GIVEN)
		return 0;
	if (task->tid == task->pid) {
		if (process != programs->last_process || task->comm != programs->last_name)
			note_main_thread(programs, process, task->comm);
		return 0;
	}

	program_id id = (program_id)map_get(&programs->by_process, process);

	if (!id) {
		if (programs->unnamed_count == UNNAMED_LIMIT)
			return 0;
		vector_push(&programs->list,
			    (struct program){ .name = task->comm,
					      .common_length =
						      strlen(catalog_text(catalog, task->comm)) });
		programs->unnamed_count++;
		id = (program_id)programs->list.count;
		map_set(&programs->by_process, process, id);
	}

	struct program *program = &programs->list.items[id - 1];

	if (program->is_named)
		return program->name == task->comm ? 0 : id;
	if (program->name != task->comm)
		note_other_name(program, catalog_text(catalog, program->name),
				catalog_text(catalog, task->comm));
	return id;
}

bool programs_append_name(struct buffer *out, const struct programs *programs,
			  const struct catalog *catalog, program_id id)
{
	const struct program *program = id ? &programs->list.items[id - 1] : NULL;

	if (!program || (!program->is_named && !program->has_several_names))
		return false;

	const char *name = catalog_text(catalog, program->name);

	if (program->is_named)
		buffer_append_text(out, name);
	else if (program->common_length)
		buffer_printf(out, "%.*s*", (int)program->common_length, name);
	else
		buffer_printf(out, "%s & others", name);
	return true;
}
