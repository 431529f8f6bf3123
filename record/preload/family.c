#include "record/preload/family.h"

#include "base/file.h"
#include "record/system/cpu_time.h"
#include "record/system/procfs.h"

#include <unistd.h>

enum {
	CHILDREN_SIZE_LIMIT = 1024 * 1024
};

struct member_thread {
	string_id comm;
	bool is_listed;	  /* in this look */
	bool was_missing; /* in the last */
};

static void member_free(struct member *member)
{
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&member->threads, &at));)
		free(map_entry_pointer(entry));
	map_fini(&member->threads);
	buffer_fini(&member->code_map);
	free(member);
}

void family_fini(struct family *family)
{
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&family->members, &at));)
		member_free(map_entry_pointer(entry));
	map_fini(&family->members);
	map_fini(&family->earlier_children);
}

static struct task leader_of(const struct member *member)
{
	return (struct task){ .pid = member->pid, .tid = member->pid };
}

static struct member_thread *add_thread(struct family *family, struct task task, struct task parent)
{
	struct member *member = map_get_pointer(&family->members, task.pid);
	struct member_thread *thread = xcalloc(1, sizeof *thread);

	map_set_pointer(&member->threads, task.tid, thread);
	event_queue_add(family->queue, EVENT_FORK, task)->parent = parent;
	return thread;
}

void family_note_thread(struct family *family, struct member *member, uint32_t tid,
			const char *comm)
{
	const struct task task = { .pid = member->pid,
				   .tid = tid,
				   .comm = catalog_intern_text(family->queue->catalog, comm) };
	struct member_thread *thread = map_get_pointer(&member->threads, tid);

	if (!thread)
		thread = add_thread(family, task, leader_of(member));
	if (thread->comm != task.comm)
		event_queue_add(family->queue, EVENT_RENAME, task);
	thread->comm = task.comm;
	/* Its process may now sleep for good, and the thread's end must still be seen. */
	member->may_have_exits = true;
}

struct member *family_member(struct family *family, uint32_t pid, uint32_t parent, const char *comm)
{
	const struct member *from = map_get_pointer(&family->members, parent);
	struct member *member = map_get_pointer(&family->members, pid);

	if (member)
		return member;
	member = xcalloc(1, sizeof *member);
	member->pid = pid;
	map_set_pointer(&family->members, pid, member);
	if (from)
		buffer_append(&member->code_map, from->code_map.bytes, from->code_map.size);
	add_thread(family, leader_of(member), from ? leader_of(from) : (struct task){ 0 });
	family_note_thread(family, member, pid, comm);
	return member;
}

void family_note_exec(struct family *family, struct member *member, const char *comm)
{
	struct member_thread *leader = map_get_pointer(&member->threads, member->pid);

	event_queue_add(family->queue, EVENT_EXEC, leader_of(member));
	buffer_clear(&member->code_map);
	member->code_map_time = member->stack_start = 0;
	if (leader)
		leader->comm = 0;
	family_note_thread(family, member, member->pid, comm);
}

typedef VECTOR(struct mapping) mapping_list;

/* Cuts `text` into lines, to which the paths then point. */
static void parse_code_map(char *text, mapping_list *mappings)
{
	struct mapping mapping;

	for (char *line; (line = strsep(&text, "\n"));)
		if (procfs_parse_mapping(line, &mapping))
			vector_push(mappings, mapping);
}

static uint64_t end_of(const struct mapping *mapping)
{
	return mapping->start + mapping->length;
}

static bool is_same_code(const struct mapping *a, const struct mapping *b)
{
	return a->inode == b->inode && a->device == b->device &&
	       (!a->inode || a->start - a->offset == b->start - b->offset);
}

/*
 * Queues the difference between two sorted lists. True if a file's code gave way to other code.
 * There is no event for an unmapping, so a file that has gone is covered with nameless memory.
 */
static bool queue_changes(struct family *family, struct task task, const mapping_list *old,
			  const mapping_list *fresh)
{
	CLEANUP(vector_fini) VECTOR(bool) is_known = { 0 };
	bool has_replaced = false;
	size_t first = 0;

	vector_extend_to(&is_known, fresh->count);
	vector_for_each(was, old) {
		bool stays = false;

		while (first < fresh->count && end_of(&fresh->items[first]) <= was->start)
			first++;
		for (size_t i = first; i < fresh->count && fresh->items[i].start < end_of(was);
		     i++) {
			const struct mapping *now = &fresh->items[i];

			has_replaced |= was->inode && !is_same_code(was, now);
			if (is_same_code(was, now) && was->start == now->start &&
			    was->length == now->length)
				stays = is_known.items[i] = true;
		}
		if (!stays && was->inode)
			event_queue_add(family->queue, EVENT_MAP, task)->mapping = (struct mapping){
				.start = was->start, .length = was->length, .path = "//anon"
			};
	}
	for (size_t i = 0; i < fresh->count; i++) {
		struct mapping mapping = fresh->items[i];

		if (is_known.items[i])
			continue;
		mapping.path = event_queue_keep_text(family->queue, mapping.path);
		event_queue_add(family->queue, EVENT_MAP, task)->mapping = mapping;
	}
	return has_replaced;
}

void family_set_code(struct family *family, struct member *member, struct buffer *code_map,
		     const struct pool_record *maps)
{
	if (strcmp(buffer_text(code_map), buffer_text(&member->code_map)) != 0) {
		AUTO_FREE char *copy = xstrdup(buffer_text(code_map));
		CLEANUP(vector_fini) mapping_list old = { 0 };
		CLEANUP(vector_fini) mapping_list fresh = { 0 };

		parse_code_map(buffer_text(&member->code_map), &old);
		parse_code_map(copy, &fresh);
		if (queue_changes(family, leader_of(member), &old, &fresh) &&
		    member->code_map_time && member->epoch == maps->epoch)
			member->doubtful_until = maps->time + (uint64_t)maps->value * NS_PER_US;
		buffer_clear(&member->code_map);
		buffer_append(&member->code_map, code_map->bytes, code_map->size);
	}
	member->code_map_time = maps->time;
	member->epoch = maps->epoch;
}

static void list_children(uint32_t pid, uint32_t tid, id_list *children)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct error ignored;
	uint32_t child;

	if (file_read_all(procfs_path(pid, tid, "children").text, CHILDREN_SIZE_LIMIT, &text,
			  &ignored))
		for (char *at = buffer_text(&text); (child = (uint32_t)strtoul(at, &at, 10));)
			vector_push(children, child);
}

void family_adopt(struct family *family, uint32_t pid)
{
	CLEANUP(vector_fini) id_list tids = { 0 };
	CLEANUP(vector_fini) id_list children = { 0 };
	struct task_status status;

	if (map_get(&family->members, pid) || pid == (uint32_t)getpid() ||
	    !procfs_read_status(pid, pid, &status))
		return;
	family_note_exec(family, family_member(family, pid, 0, status.comm), status.comm);
	if (family->target->kind != TARGET_PROCESSES || !procfs_list_threads(pid, &tids))
		return;
	vector_for_each(tid, &tids)
		list_children(pid, *tid, &children);
	vector_for_each(child, &children)
		if (family->target->has_children)
			family_adopt(family, *child);
		else
			map_set(&family->earlier_children, *child, true);
}

static void adopt_children(struct family *family, uint32_t pid, uint32_t tid)
{
	CLEANUP(vector_fini) id_list children = { 0 };
	struct task_status status;

	list_children(pid, tid, &children);
	vector_for_each(child, &children)
		if (!map_get(&family->members, *child) &&
		    !map_get(&family->earlier_children, *child) &&
		    procfs_read_status(*child, *child, &status) &&
		    task_status_is_alive(&status, true))
			family_member(family, *child, pid, status.comm);
}

static void look_at_thread(struct family *family, struct member *member, uint32_t tid)
{
	struct task_status status;

	if (!procfs_read_status(member->pid, tid, &status) ||
	    !task_status_is_alive(&status, tid == member->pid))
		return;
	if (tid == member->pid && status.stack_start) {
		if (member->stack_start && member->stack_start != status.stack_start)
			family_note_exec(family, member, status.comm);
		member->stack_start = status.stack_start;
	}
	family_note_thread(family, member, tid, status.comm);
	((struct member_thread *)map_get_pointer(&member->threads, tid))->is_listed = true;
	if (family->target->kind != TARGET_THREADS)
		adopt_children(family, member->pid, tid);
}

static void end_missing_threads(struct family *family, struct member *member)
{
	CLEANUP(vector_fini) id_list ended = { 0 };
	const struct map_entry *entry;

	member->may_have_exits = false;
	for (size_t at = 0; (entry = map_next(&member->threads, &at));) {
		struct member_thread *thread = map_entry_pointer(entry);

		if (!thread->is_listed && thread->was_missing)
			vector_push(&ended, (uint32_t)entry->key);
		else if (!thread->is_listed)
			member->may_have_exits = true;
		thread->was_missing = !thread->is_listed;
		thread->is_listed = false;
	}
	vector_for_each(tid, &ended) {
		event_queue_add(family->queue, EVENT_EXIT,
				(struct task){ .pid = member->pid, .tid = *tid });
		free(map_get_pointer(&member->threads, *tid));
		map_set(&member->threads, *tid, 0);
	}
}

static void look_at(struct family *family, struct member *member, id_list *have_run)
{
	CLEANUP(vector_fini) id_list tids = { 0 };
	uint64_t cpu_ns;

	if (!cpu_time_of_process(member->pid, &cpu_ns))
		cpu_ns = 0;
	if (cpu_ns && cpu_ns == member->cpu_ns && !member->may_have_exits)
		return;
	if (cpu_ns && cpu_ns != member->cpu_ns)
		vector_push(have_run, member->pid);
	member->cpu_ns = cpu_ns;
	procfs_list_threads(member->pid, &tids);
	vector_for_each(tid, &tids)
		if (family->target->kind != TARGET_THREADS || *tid == member->pid ||
		    id_list_has(&family->target->tasks, *tid))
			look_at_thread(family, member, *tid);
	end_missing_threads(family, member);
	if (!member->threads.count) {
		map_set(&family->members, member->pid, 0);
		member_free(member);
	}
}

void family_look(struct family *family, id_list *have_run)
{
	CLEANUP(vector_fini) VECTOR(struct member *) members = { 0 };
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&family->members, &at));)
		vector_push(&members, (struct member *)map_entry_pointer(entry));
	vector_for_each(member, &members)
		look_at(family, *member, have_run);
}
