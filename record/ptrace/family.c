#include "record/ptrace/family.h"

#include "base/clock.h"
#include "record/procfs.h"
#include "record/ptrace/code_files.h"
#include "record/ptrace/tracee.h"

#include <errno.h>
#include <sys/wait.h>

/* A thread in an uninterruptible sleep cannot be let go until cgrec exits. */
#define RELEASE_PATIENCE_NS NS_PER_SECOND
/* How far ahead of its turn a map may be read when libraries have come or gone. */
#define CODE_MAP_ADVANCE_NS (2 * NS_PER_SECOND)

enum {
	FOLLOW_OPTIONS = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK,
	/* Reading a large memory map may take this part of the time, in the long run. */
	CODE_MAP_DUTY = 10,
};

struct traced_process {
	struct buffer code_map; /* as last given */
	uint64_t library_kb;	/* when that was read */
	uint64_t next_reading;
	code_file_list code_files;
};

static void free_process(struct traced_process *process)
{
	buffer_fini(&process->code_map);
	vector_fini(&process->code_files);
	free(process);
}

static void forget_process(struct family *family, uint32_t pid)
{
	struct traced_process *process = map_get_pointer(&family->processes, pid);

	if (!process)
		return;
	free_process(process);
	map_set(&family->processes, pid, 0);
}

static void forget_thread(struct family *family, uint32_t tid)
{
	struct traced_thread *thread = map_get_pointer(&family->threads, tid);

	if (!thread)
		return;
	event_queue_add(family->queue, EVENT_EXIT, thread->task);
	forget_process(family, tid);
	map_set(&family->threads, tid, 0);
	free(thread);
}

void family_fini(struct family *family)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&family->threads, &position));)
		free(map_entry_pointer(entry));
	for (size_t position = 0; (entry = map_next(&family->processes, &position));)
		free_process(map_entry_pointer(entry));
	map_fini(&family->threads);
	map_fini(&family->processes);
	buffer_fini(&family->code_map);
}

static struct traced_thread *adopt(struct family *family, uint32_t tid)
{
	struct traced_thread *thread = xcalloc(1, sizeof *thread);
	const uint32_t pid = procfs_process_of(tid);

	thread->task = (struct task){ .pid = pid, .tid = tid };
	map_set_pointer(&family->threads, tid, thread);
	if (!map_get(&family->processes, pid)) {
		map_set_pointer(&family->processes, pid, xcalloc(1, sizeof(struct traced_process)));
		event_queue_add(family->queue, EVENT_EXEC, (struct task){ pid, pid });
	}
	if (tid != pid)
		event_queue_add(family->queue, EVENT_FORK, thread->task)->parent =
			(struct task){ pid, pid };
	return thread;
}

bool family_add_thread(struct family *family, uint32_t tid, struct error *error)
{
	const int code = tracee_seize(tid, PTRACE_O_TRACEEXEC);

	return code ? tracee_explain_refusal(tid, code, error) : adopt(family, tid) != NULL;
}

bool family_add_process(struct family *family, uint32_t pid, struct error *error)
{
	const size_t others = family->threads.count;
	int code = ESRCH;

	/* A thread that is refused has exited, or was started by one that is already traced. */
	for (size_t before = SIZE_MAX; before != family->threads.count;) {
		CLEANUP(vector_fini) id_list tids = { 0 };

		before = family->threads.count;
		procfs_list_threads(pid, &tids);
		vector_for_each(tid, &tids)
			if (!map_get(&family->threads, *tid) &&
			    !(code = tracee_seize(*tid, PTRACE_O_TRACEEXEC | FOLLOW_OPTIONS)))
				adopt(family, *tid)->before_exec =
					(pid_t)*tid == family->command->pid;
	}
	return family->threads.count > others || tracee_explain_refusal(pid, code, error);
}

void family_interrupt(struct traced_thread *thread)
{
	if (!thread->interrupted)
		thread->interrupted = tracee_request(PTRACE_INTERRUPT, thread->task.tid, 0);
}

void family_resume(const struct traced_thread *thread)
{
	tracee_hide_interruption(thread->task.tid);
	tracee_request(PTRACE_CONT, thread->task.tid, 0);
}

/* Whichever thread called exec now has the process's id. */
static void follow_exec(struct family *family, struct traced_thread *thread)
{
	struct traced_process *process = map_get_pointer(&family->processes, thread->task.pid);
	unsigned long former = thread->task.tid;

	ptrace(PTRACE_GETEVENTMSG, thread->task.tid, NULL, &former);
	if (former != thread->task.tid)
		forget_thread(family, (uint32_t)former);
	if (process) {
		buffer_clear(&process->code_map);
		process->next_reading = 0;
	}
	thread->before_exec = false;
	thread->task.comm = 0;
	event_queue_add(family->queue, EVENT_EXEC, thread->task);
}

/* Returns the thread that stopped or NULL, and `*status` as wait(2) gives it, or 0 for nothing. */
static struct traced_thread *collect(struct family *family, uint32_t tid, pid_t *who, int *status)
{
	/* Other threads of cgrec wait for their own children. */
	*who = waitpid(tid ? (pid_t)tid : -1, status, __WALL | __WNOTHREAD | (tid ? 0 : WNOHANG));
	if (*who <= 0)
		return NULL;
	if (WIFSTOPPED(*status))
		return map_get_pointer(&family->threads, (uint32_t)*who)
			       ?: adopt(family, (uint32_t)*who);
	if (*who == family->command->pid)
		command_set_status(family->command, *status);
	forget_thread(family, (uint32_t)*who);
	return NULL;
}

static int event_of(int status)
{
	return status >> 16;
}

enum family_news family_attend(struct family *family, uint32_t tid, struct traced_thread **thread)
{
	int status;
	pid_t who;

	*thread = collect(family, tid, &who, &status);
	if (!*thread)
		return who > 0 ? FAMILY_ANSWERED : FAMILY_QUIET;

	/* Any stop satisfies a request for one. */
	const bool asked = (*thread)->interrupted;
	const int signal = WSTOPSIG(status);

	tid = (uint32_t)who;
	(*thread)->interrupted = false;
	if (event_of(status) == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		/* Stopped by job control: it stays so, and SIGCONT is heard. */
		tracee_request(PTRACE_LISTEN, tid, 0);
		return FAMILY_ANSWERED;
	}
	if (event_of(status) == PTRACE_EVENT_STOP && asked)
		return FAMILY_STOPPED;
	if (event_of(status) == PTRACE_EVENT_EXEC)
		follow_exec(family, *thread);
	/* A traced thread is woken even by the signals that it ignores. */
	if (!event_of(status) && signal != SIGSTOP && signal != SIGTSTP)
		tracee_hide_interruption(tid);
	tracee_request(PTRACE_CONT, tid, event_of(status) ? 0 : signal);
	return FAMILY_ANSWERED;
}

static void read_code_map(struct family *family, struct traced_process *process, struct task task,
			  bool outdated)
{
	if (!procfs_read_code_map(task, &family->code_map))
		return;

	const struct buffer older = process->code_map;
	const char *known = older.size ? (const char *)older.bytes : "";
	const char *found = buffer_text(&family->code_map);

	if (!outdated && strcmp(known, found) == 0)
		return;
	code_files_list(&process->code_files, task.tid, found);
	procfs_queue_mappings(task, found, known, family->queue);
	process->code_map = family->code_map;
	family->code_map = older;
}

/* The kernel keeps this sum, so it is quick to read however large the map is. */
static uint64_t read_library_kb(uint32_t tid)
{
	uint64_t library_kb = 0;

	procfs_read_field(tid, "VmLib", 10, &library_kb);
	return library_kb;
}

void family_update_code(struct family *family, const struct traced_thread *thread,
			const struct user_state *state)
{
	struct traced_process *process = map_get_pointer(&family->processes, thread->task.pid);
	const uint64_t began = clock_now_ns();

	if (!process || (thread->blocked && began < process->next_reading))
		return;

	const uint64_t library_kb = read_library_kb(thread->task.tid);
	const uint64_t advance = library_kb == process->library_kb ? 0 : CODE_MAP_ADVANCE_NS;
	const bool is_due = began + advance >= process->next_reading;

	if (!is_due && !code_files_are_outdated(&process->code_files, thread->task.tid, state))
		return;

	const uint64_t used_before = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	read_code_map(family, process, thread->task, !is_due);
	process->library_kb = library_kb;
	/* A reading that prevents wrong names is made at any cost, and delays no other. */
	if (is_due)
		process->next_reading =
			MAX(process->next_reading, began) +
			CODE_MAP_DUTY * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used_before);
}

void family_release(struct family *family)
{
	const uint64_t deadline = clock_now_ns() + RELEASE_PATIENCE_NS;
	const struct map_entry *entry;
	struct task_status found;

	for (size_t position = 0; (entry = map_next(&family->threads, &position));) {
		struct traced_thread *thread = map_entry_pointer(entry);

		thread->interrupted =
			procfs_read_status(thread->task.pid, thread->task.tid, &found) &&
			task_status_is_alive(&found, false) &&
			tracee_request(PTRACE_INTERRUPT, thread->task.tid, 0);
	}
	for (int status; clock_now_ns() < deadline;) {
		pid_t who;
		struct traced_thread *thread = collect(family, 0, &who, &status);
		unsigned long child;

		if (thread) {
			/* A new task is traced too, and has yet to be heard from. */
			if (event_of(status) >= PTRACE_EVENT_FORK &&
			    event_of(status) <= PTRACE_EVENT_CLONE &&
			    ptrace(PTRACE_GETEVENTMSG, who, NULL, &child) == 0 &&
			    !map_get(&family->threads, child))
				adopt(family, (uint32_t)child)->interrupted = true;
			thread->interrupted = false;
			tracee_hide_interruption((uint32_t)who);
			tracee_request(PTRACE_DETACH, (uint32_t)who,
				       event_of(status) ? 0 : WSTOPSIG(status));
		}
		if (who > 0)
			continue;

		size_t expected = 0;

		for (size_t position = 0; (entry = map_next(&family->threads, &position));)
			expected += ((struct traced_thread *)map_entry_pointer(entry))->interrupted;
		if (!expected || who < 0)
			break;
		nanosleep(&(struct timespec){ .tv_nsec = 200 * NS_PER_US }, NULL);
	}
}
