#include "record/probes/placement.h"

#include "base/text.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERSONALITY_QUERY 0xffffffff

/* The segment's first page may hold the end of another, so go by the one that is executable. */
static bool bias_of_mapping(const struct elf_file *file, const struct mapping *mapping,
			    uint64_t *bias)
{
	vector_for_each(segment, &file->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    segment->offset - mapping->offset >= mapping->length)
			continue;
		*bias = mapping->start + (segment->offset - mapping->offset) - segment->address;
		return true;
	}
	return false;
}

static bool find_in_process(const struct subject *subject, uint32_t pid, uint64_t *bias)
{
	CLEANUP(buffer_fini) struct buffer map = { 0 };
	struct mapping mapping;

	if (!procfs_read_code_map((struct task){ pid, pid }, &map))
		return false;
	for (char *rest = buffer_text(&map), *line; (line = strsep(&rest, "\n"));)
		if (procfs_parse_mapping(line, &mapping) &&
		    text_equal(mapping.path, subject->real_path) &&
		    bias_of_mapping(binary_file(subject->binary), &mapping, bias))
			return true;
	return false;
}

/* With this variable the loader maps the libraries and exits, and none of their code runs. */
static _Noreturn void start_traced(const char *program)
{
	const int null = open("/dev/null", O_WRONLY);

	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	setenv("LD_TRACE_LOADED_OBJECTS", "1", true);
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
		execlp(program, program, (char *)NULL);
	_exit(EXIT_FAILURE);
}

static bool wait_for_stop(pid_t pid)
{
	int status;

	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && WIFSTOPPED(status);
}

static bool has_gnu_loader(pid_t pid)
{
	CLEANUP(buffer_fini) struct buffer map = { 0 };

	return procfs_read_code_map((struct task){ (uint32_t)pid, (uint32_t)pid }, &map) &&
	       strstr(buffer_text(&map), "/ld-") && !strstr(buffer_text(&map), "/ld-musl");
}

/* Without randomisation, a program is laid out the same each time that it is loaded. */
static bool find_by_rehearsal(const struct subject *subject, const char *program, uint64_t *bias)
{
	const pid_t pid = fork();

	if (pid == 0)
		start_traced(program);
	if (pid < 0 || !wait_for_stop(pid))
		return false;

	bool found = find_in_process(subject, (uint32_t)pid, bias);

	if (!found && has_gnu_loader(pid)) {
		ptrace(PTRACE_SETOPTIONS, pid, NULL, (void *)PTRACE_O_TRACEEXIT);
		ptrace(PTRACE_CONT, pid, NULL, NULL);
		if (!wait_for_stop(pid))
			return false;
		found = find_in_process(subject, (uint32_t)pid, bias);
	}
	kill(pid, SIGKILL);
	do
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	while (wait_for_stop(pid));
	return found;
}

bool placement_find_bias(const struct subject *subject, const struct record_options *options,
			 uint64_t *bias, struct error *error)
{
	*bias = 0;
	if (binary_file(subject->binary)->type == ET_EXEC)
		return true;
	if (options->target.kind != TARGET_COMMAND)
		return (options->target.tasks.count &&
			find_in_process(subject, options->target.tasks.items[0], bias)) ||
		       error_set(error, "the target has not mapped %s", subject->real_path);
	if (personality((unsigned)personality(PERSONALITY_QUERY) | ADDR_NO_RANDOMIZE) < 0)
		return error_set_system(error, errno, "cannot turn off address randomisation");
	/* A program may be started by a script; a library is loaded by the command. */
	return find_by_rehearsal(subject,
				 *subject_loader(subject) ? subject->path : options->command[0],
				 bias) ||
	       error_set(error, "cannot foresee where %s will be loaded", subject->real_path);
}
