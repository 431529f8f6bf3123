#include "report/cli/destination.h"

#include "base/file.h"
#include "base/lock_name.h"
#include "base/text.h"
#include "libsample/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Quit if it fits a screen, keep colours, cut long lines, and leave the text on the screen. */
#define PAGER_SCRIPT                                                                               \
	"export LESS=\"${LESS-FRSX}\"; set -- ${PAGER-less}; "                                     \
	"command -v \"${1-}\" >/dev/null || exec cat; eval \"${PAGER-less}\""

static bool is_among(const struct stat *file, const text_list *paths)
{
	struct stat other;

	vector_for_each(path, paths)
		if ((text_equal(*path, "-") ? fstat(STDIN_FILENO, &other) : stat(*path, &other)) ==
			    0 &&
		    other.st_dev == file->st_dev && other.st_ino == file->st_ino)
			return true;
	return false;
}

static bool is_recording(const char *path)
{
	struct error ignored;
	CLEANUP(file_closep) const int fd = file_open_regular(path, NULL, &ignored);
	char start[FILE_HEADER_SIZE];

	return fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
	       (chunk_is_file_header(cursor_over(start, sizeof start)) ||
		memcmp(start, "PERFILE2", 8) == 0);
}

static bool is_being_recorded(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	if (!real)
		return false;

	const char *name = text_base_name(real);
	AUTO_FREE char *folder = xasprintf("%.*s", (int)(name - real), real);
	CLEANUP(file_closep) const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return lock_is_shared_by_another(fd, lock_byte_of_name(name));
}

bool destination_check(const struct options *options, struct error *error)
{
	const char *path = options->output_path;
	struct stat status;

	if (!path && (options->output.format == FORMAT_PPROF || options->view == VIEW_PACK) &&
	    isatty(STDOUT_FILENO)) {
		error_set(error, "this output is binary, and would garble the terminal");
		return error_remedy(error, "add -o FILE");
	}
	if (!path || stat(path, &status) != 0)
		return true;
	if (S_ISDIR(status.st_mode))
		return error_set_system(error, EISDIR, "cannot write %s", path);
	if (!S_ISREG(status.st_mode))
		return true;
	if (is_among(&status, &options->load.inputs) || is_among(&status, &options->load.bases)) {
		error_set(error, "%s is an input, and would be overwritten", path);
		return error_remedy(error, "give -o another name");
	}
	if (options->view != VIEW_PACK && is_recording(path)) {
		error_set(error, "%s is a recording, and would be overwritten", path);
		return error_remedy(error, "to read it use -i, or else give -o another name");
	}
	if (is_being_recorded(path)) {
		error_set(error, "cgrec is writing %s", path);
		return error_remedy(error, "give -o another name");
	}
	return access(path, W_OK) == 0 || error_set_system(error, errno, "cannot write %s", path);
}

static mode_t new_file_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static bool open_file(struct destination *destination, const char *path, struct error *error)
{
	struct stat status;
	const bool exists = stat(path, &status) == 0;
	int fd;

	destination->name = path;
	/* /dev/stdout may lead to a file that the shell holds open. */
	if (exists && (!S_ISREG(status.st_mode) || text_starts_with(path, "/dev/std") ||
		       text_starts_with(path, "/dev/fd/"))) {
		destination->stream = fopen(path, "ae");
		return destination->stream ||
		       error_set_system(error, errno, "cannot write %s", path);
	}
	destination->final_path = realpath(path, NULL);
	if (!destination->final_path)
		destination->final_path = xstrdup(path);

	const char *final = destination->final_path;
	AUTO_FREE char *draft =
		xasprintf("%.*s.cgreport-XXXXXX", (int)(text_base_name(final) - final), final);

	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return error_set_system(error, errno, "cannot write %s", path);
	destination->draft_path = xstrdup(draft);
	fchmod(fd, exists ? status.st_mode & 0777 : new_file_mode());
	destination->stream = fdopen(fd, "w");
	if (!destination->stream)
		memory_exhausted();
	return true;
}

/* Leaves the stream as it is if no pager can be started. */
static void start_pager(struct destination *destination)
{
	char *const words[] = { "sh", "-c", PAGER_SCRIPT, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], failure;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	failure = posix_spawn(&destination->pager, "/bin/sh", &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	if (failure) {
		close(ends[1]);
		destination->pager = 0;
		return;
	}
	/* Ctrl-C is the pager's now: dying before it would leave it to fight the shell. */
	signal(SIGINT, SIG_IGN);
	destination->stream = fdopen(ends[1], "w");
	if (!destination->stream)
		memory_exhausted();
}

bool destination_open(struct destination *destination, const struct options *options,
		      struct error *error)
{
	if (options->output_path)
		return open_file(destination, options->output_path, error);
	destination->stream = stdout;
	destination->name = "standard output";
	if (options->output.format == FORMAT_TEXT && !options->no_pager && isatty(STDOUT_FILENO))
		start_pager(destination);
	return true;
}

/* A stream remembers that a write failed but not why, so the last write is made to fail again. */
static int flush(FILE *stream)
{
	if (ferror(stream))
		putc('\n', stream);
	errno = 0;
	if (fflush(stream) == 0 && !ferror(stream))
		return 0;
	return errno ? errno : EIO;
}

bool destination_commit(struct destination *destination, struct error *error)
{
	int failure = flush(destination->stream);

	if (destination->stream != stdout && fclose(destination->stream) != 0 && !failure)
		failure = errno;
	destination->stream = NULL;
	if (!failure && destination->draft_path &&
	    rename(destination->draft_path, destination->final_path) != 0)
		failure = errno;
	if (failure && failure != EPIPE)
		return error_set_system(error, failure, "cannot write %s", destination->name);
	free(destination->draft_path);
	destination->draft_path = NULL;
	return true;
}

void destination_fini(struct destination *destination)
{
	if (destination->stream && destination->stream != stdout)
		fclose(destination->stream);
	if (destination->draft_path)
		unlink(destination->draft_path);
	free(destination->draft_path);
	free(destination->final_path);
	if (destination->pager)
		waitpid(destination->pager, NULL, 0);
}
