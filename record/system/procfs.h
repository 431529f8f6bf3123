/* What /proc says about a task. A task can vanish at any moment, so each call may find nothing. */
#pragma once

#include "libsample/event_queue.h"
#include "record/system/id_list.h"

struct proc_path {
	char text[64];
};

struct task_status {
	char comm[64];
	char state; /* as ps shows it: R, S, D, T, t, Z, ... */
	uint32_t cpu;
	uint32_t parent;
	bool is_real_time;
	uint32_t thread_count;
	uint64_t user_ns; /* these two include the children that it has waited for */
	uint64_t kernel_ns;
	uint64_t reaped_ns;   /* those children's part of both */
	uint64_t stack_start; /* sp as the program started, or 0 if that is hidden */
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* /proc/PID/NAME, or /proc/PID/task/TID/NAME unless `tid` is 0. */
struct proc_path procfs_path(uint32_t pid, uint32_t tid, const char *name);

/* Of one thread, or of the whole process if `tid` is 0. */
bool procfs_read_status(uint32_t pid, uint32_t tid, struct task_status *status);

/* The same from a "stat" file that is open, which may be read again and again. */
bool procfs_reread_status(int fd, struct task_status *status);

/* The number after "NAME:" in /proc/TID/status. */
bool procfs_read_field(uint32_t tid, const char *name, int base, uint64_t *value);

/* Writes who the process is, as `task.user` spells it, into an empty buffer. */
bool procfs_read_user(uint32_t pid, struct buffer *user);

/*
 * Writes the command line, quoted for a shell, into an empty buffer. It stays empty for a kernel
 * thread, a zombie, and in the midst of an exec. False if the process is gone.
 */
bool procfs_read_command(uint32_t pid, struct buffer *command);

/* Adds the children of the listed processes, and theirs in turn, but never the caller. */
void procfs_add_descendants(id_list *pids);

/* The process that a thread belongs to, or 0. */
uint32_t procfs_process_of(uint32_t tid);

/* Whether the thread, or any thread of its process, has yet to exit. */
bool task_status_is_alive(const struct task_status *status, bool as_process);

/* Adds the process's threads. */
bool procfs_list_threads(uint32_t pid, id_list *tids);

/* Replaces `text` with the executable lines of the task's memory map. */
bool procfs_read_code_map(struct task task, struct buffer *text);

/* Cuts the text of a memory map down to those lines. False if there is none. */
bool procfs_keep_code_lines(struct buffer *text);

/* The mapping of any kind that holds an address. */
bool procfs_find_mapping(uint32_t tid, uint64_t address, struct address_range *range);

/* Parses one of those lines, without its newline. `mapping->path` may point into it. */
bool procfs_parse_mapping(const char *line, struct mapping *mapping);

/* Queues a mapping event for each line of a code map that is not in the `known` one. */
void procfs_queue_mappings(struct task task, const char *code_map, const char *known,
			   struct event_queue *queue);

/* Queues the names and mappings of a running process, as if it had just started. */
void procfs_queue_process(uint32_t pid, struct event_queue *queue);

/* Whether this process runs under one, as in a container. */
bool procfs_has_seccomp_filter(void);
