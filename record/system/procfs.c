#include "record/system/procfs.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
	MAP_SIZE_LIMIT = 256 * 1024 * 1024,
	STATUS_SIZE_LIMIT = 1024 * 1024,
	COMMAND_SIZE_LIMIT = 16 * 1024,
};

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_USER = 14,
	STAT_KERNEL = 15,
	STAT_CHILD_USER = 16,
	STAT_CHILD_KERNEL = 17,
	STAT_THREADS = 20,
	STAT_STACK_START = 28,
	STAT_CPU = 39,
	STAT_POLICY = 41,
};

struct proc_path procfs_path(uint32_t pid, uint32_t tid, const char *name)
{
	struct proc_path path;

	if (tid)
		snprintf(path.text, sizeof path.text, "/proc/%u/task/%u/%s", pid, tid, name);
	else
		snprintf(path.text, sizeof path.text, "/proc/%u/%s", pid, name);
	return path;
}

bool procfs_read_status(uint32_t pid, uint32_t tid, struct task_status *status)
{
	CLEANUP(file_closep)
	const int fd = open(procfs_path(pid, tid, "stat").text, O_RDONLY | O_CLOEXEC);

	return procfs_reread_status(fd, status);
}

bool procfs_reread_status(int fd, struct task_status *status)
{
	const uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t fields[STAT_POLICY + 1] = { 0 };
	char text[1024];
	const ssize_t size = fd < 0 ? -1 : pread(fd, text, sizeof text - 1, 0);

	text[MAX(size, 0)] = '\0';

	/* The name may hold any character, a newline or a parenthesis too. */
	const char *name = strchr(text, '(');
	char *at = strrchr(text, ')');

	if (!name || !at || strlen(at) < 3)
		return false;
	snprintf(status->comm, sizeof status->comm, "%.*s", (int)(at - name - 1), name + 1);
	status->state = at[2];
	at += 3;
	for (size_t i = STAT_STATE + 1; i < ARRAY_COUNT(fields); i++)
		fields[i] = strtoull(at, &at, 10);
	status->cpu = (uint32_t)fields[STAT_CPU];
	status->parent = (uint32_t)fields[STAT_PARENT];
	status->is_real_time = fields[STAT_POLICY] != SCHED_OTHER &&
			       fields[STAT_POLICY] != SCHED_BATCH &&
			       fields[STAT_POLICY] != SCHED_IDLE;
	status->thread_count = (uint32_t)fields[STAT_THREADS];
	status->stack_start = fields[STAT_STACK_START];
	status->user_ns = (fields[STAT_USER] + fields[STAT_CHILD_USER]) * tick_ns;
	status->kernel_ns = (fields[STAT_KERNEL] + fields[STAT_CHILD_KERNEL]) * tick_ns;
	status->reaped_ns = (fields[STAT_CHILD_USER] + fields[STAT_CHILD_KERNEL]) * tick_ns;
	return true;
}

bool procfs_read_field(uint32_t tid, const char *name, int base, uint64_t *value)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	AUTO_FREE char *label = xasprintf("\n%s:", name);
	struct error ignored;

	if (!file_read_all(procfs_path(tid, 0, "status").text, STATUS_SIZE_LIMIT, &text, &ignored))
		return false;

	const char *at = strstr(buffer_text(&text), label);

	if (at)
		*value = strtoull(at + strlen(label), NULL, base);
	return at;
}

/* The real id, or the effective one while that has less right. */
static unsigned long lesser_id(const char *ids)
{
	char *rest;
	const unsigned long real = strtoul(ids, &rest, 10);

	return real ? real : strtoul(rest, NULL, 10);
}

bool procfs_read_user(uint32_t pid, struct buffer *user)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct stat theirs, ours;
	struct error ignored;
	const bool has_root =
		stat(procfs_path(pid, 0, "root").text, &theirs) == 0 && stat("/", &ours) == 0;

	if (has_root && (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino)) {
		buffer_append_text(user, USER_FOREIGN);
		return true;
	}
	if (!file_read_all(procfs_path(pid, 0, "status").text, STATUS_SIZE_LIMIT, &text, &ignored))
		return false;

	const char *uids = strstr(buffer_text(&text), "\nUid:");
	const char *gids = strstr(buffer_text(&text), "\nGid:");
	char *groups = strstr(buffer_text(&text), "\nGroups:");

	/* A zombie has no root folder, and may have been a container's root. */
	if (!uids || !gids || !groups || (!has_root && !lesser_id(uids + strlen("\nUid:"))))
		return false;
	buffer_printf(user, "%lu:%lu", lesser_id(uids + strlen("\nUid:")),
		      lesser_id(gids + strlen("\nGid:")));
	for (char *at = groups + strlen("\nGroups:");
	     isdigit((unsigned char)at[strspn(at, " \t")]);)
		buffer_printf(user, ",%lu", strtoul(at, &at, 10));
	return true;
}

bool procfs_read_command(uint32_t pid, struct buffer *command)
{
	CLEANUP(file_closep)
	const int fd = open(procfs_path(pid, 0, "cmdline").text, O_RDONLY | O_CLOEXEC);
	char words[COMMAND_SIZE_LIMIT + 1];
	/* In one call, so that it is all of one program. */
	ssize_t size = fd < 0 ? -1 : read(fd, words, sizeof words);
	const bool is_cut = size > COMMAND_SIZE_LIMIT;

	if (size < 0)
		return false;
	size -= is_cut;
	words[size] = '\0';
	/* A process that gives itself a title clears the rest. One empty word may be meant. */
	if (size > 2 && !words[size - 1] && !words[size - 2] && !words[size - 3])
		while (size && !words[size - 1])
			size--;
	for (const char *word = words; word < words + size; word += strlen(word) + 1) {
		buffer_append_text(command, word > words ? " " : "");
		text_append_shell_word(command, word);
	}
	buffer_append_text(command, is_cut ? " ..." : "");
	return true;
}

void procfs_add_descendants(id_list *pids)
{
	CLEANUP(vector_fini) id_list all = { 0 };
	CLEANUP(map_fini) struct map parents = { 0 };
	CLEANUP(map_fini) struct map listed = { 0 };
	struct task_status status;

	id_list_read_folder("/proc", &all);
	vector_for_each(pid, &all)
		if (*pid != (uint32_t)getpid() && procfs_read_status(*pid, 0, &status) &&
		    task_status_is_alive(&status, true))
			map_set(&parents, *pid, status.parent);
	vector_for_each(id, pids)
		map_set(&listed, procfs_process_of(*id) ?: *id, true);
	for (size_t before = 0; before != pids->count;) {
		before = pids->count;
		vector_for_each(pid, &all)
			if (!map_get(&listed, *pid) && map_get(&listed, map_get(&parents, *pid))) {
				map_set(&listed, *pid, true);
				vector_push(pids, *pid);
			}
	}
}

uint32_t procfs_process_of(uint32_t tid)
{
	uint64_t pid;

	return procfs_read_field(tid, "Tgid", 10, &pid) ? (uint32_t)pid : 0;
}

bool procfs_has_seccomp_filter(void)
{
	uint64_t mode;

	return procfs_read_field((uint32_t)getpid(), "Seccomp", 10, &mode) &&
	       mode == SECCOMP_MODE_FILTER;
}

bool task_status_is_alive(const struct task_status *status, bool as_process)
{
	/* A main thread that exits first stays a zombie while the others run. */
	return !strchr("ZX", status->state) || (as_process && status->thread_count > 1);
}

bool procfs_list_threads(uint32_t pid, id_list *tids)
{
	return id_list_read_folder(procfs_path(pid, 0, "task").text, tids);
}

bool procfs_read_code_map(struct task task, struct buffer *text)
{
	struct error ignored;

	buffer_clear(text);
	if (!file_read_all(procfs_path(task.pid, task.tid, "maps").text, MAP_SIZE_LIMIT, text,
			   &ignored))
		buffer_clear(text);
	return procfs_keep_code_lines(text);
}

bool procfs_keep_code_lines(struct buffer *text)
{
	size_t kept = 0;

	for (const char *line = buffer_text(text), *end; (end = strchr(line, '\n')); line = end) {
		const char *permissions = strchr(line, ' ');

		end++;
		if (permissions && end - permissions > 4 && permissions[3] == 'x') {
			memmove(text->bytes + kept, line, (size_t)(end - line));
			kept += (size_t)(end - line);
		}
	}
	text->size = kept;
	return kept;
}

bool procfs_find_mapping(uint32_t tid, uint64_t address, struct address_range *range)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct error ignored;

	if (!file_read_all(procfs_path(tid, 0, "maps").text, MAP_SIZE_LIMIT, &text, &ignored))
		return false;
	for (char *rest = buffer_text(&text), *line; (line = strsep(&rest, "\n")) && *line;) {
		range->start = strtoull(line, &line, 16);
		range->end = strtoull(line + 1, NULL, 16);
		if (address < range->end)
			return address >= range->start;
	}
	return false;
}

bool procfs_parse_mapping(const char *line, struct mapping *mapping)
{
	unsigned major, minor;
	int path_at = 0;
	uint64_t end;

	*mapping = (struct mapping){ 0 };
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, &mapping->offset, &major, &minor, &mapping->inode,
		   &path_at) != 6 ||
	    end <= mapping->start)
		return false;
	mapping->length = end - mapping->start;
	mapping->device = makedev(major, minor);
	/* Perf records name anonymous memory so, whatever label the program gave it. */
	mapping->path = line + path_at;
	if (!*mapping->path || text_starts_with(mapping->path, "[anon:"))
		mapping->path = "//anon";
	return true;
}

void procfs_queue_mappings(struct task task, const char *code_map, const char *known,
			   struct event_queue *queue)
{
	AUTO_FREE char *copy = xstrdup(code_map);
	struct mapping mapping;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (!strstr(known, line) && procfs_parse_mapping(line, &mapping)) {
			mapping.path = event_queue_keep_text(queue, mapping.path);
			event_queue_add(queue, EVENT_MAP, task)->mapping = mapping;
		}
}

void procfs_queue_process(uint32_t pid, struct event_queue *queue)
{
	CLEANUP(buffer_fini) struct buffer code_map = { 0 };
	CLEANUP(vector_fini) id_list tids = { 0 };
	const struct task leader = { .pid = pid, .tid = pid };
	struct task_status status;
	bool mapped = false;

	if (!procfs_list_threads(pid, &tids))
		return;
	event_queue_add(queue, EVENT_EXEC, leader);
	vector_for_each(tid, &tids) {
		struct task task = { .pid = pid, .tid = *tid };

		if (!procfs_read_status(pid, *tid, &status))
			continue;
		if (*tid != pid)
			event_queue_add(queue, EVENT_FORK, task)->parent = leader;
		/* A main thread that has exited shows no memory, but the others do. */
		if (!mapped && (mapped = procfs_read_code_map(task, &code_map)))
			procfs_queue_mappings(task, buffer_text(&code_map), "", queue);
		task.comm = catalog_intern_text(queue->catalog, status.comm);
		event_queue_add(queue, EVENT_RENAME, task);
	}
}
