#include "record/output/sink.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "libsample/writer.h"
#include "record/output/control_file.h"
#include "record/output/file_series.h"
#include "record/output/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

struct sink {
	const struct output_options *options;
	int fd;
	bool is_stream;
	bool published;
	bool has_passed_keep;
	char *path; /* of the open file, for messages and the hook */
	struct folder folder;
	int claims; /* keeps other recorders from the name */
	struct file_series series;
	struct hook hook;
	VECTOR(struct buffer) parts; /* with --overwrite, oldest first */
	bool has_saved;
	size_t sent_parts; /* a stream has had so many of them, and must not get them again */
};

static bool explain_fault(const struct sink *sink, int code, struct error *error)
{
	const char *remedy = "choose another place with -o";

	if (code == ENOSPC || code == EDQUOT)
		remedy = "free some space, or use -o, --max-size or --rotate with --keep";
	else if (code == EFBIG)
		remedy = "raise the file size limit (ulimit -f), or use --max-size or --rotate";
	else if (code == EPIPE)
		remedy = "the reader of the pipe has gone, so keep it running to the end";
	error_set_system(error, code, "cannot write %s", sink->path);
	return error_remedy(error, "%s%s",
			    sink->published ? "what was written before is kept; " : "", remedy);
}

static bool write_out(struct sink *sink, const void *bytes, size_t size, struct error *error)
{
	const int code = file_write_all(sink->fd, bytes, size);

	return !code || explain_fault(sink, code, error);
}

bool sink_write(struct sink *sink, const void *bytes, size_t size, struct error *error)
{
	if (!sink->options->overwrite_ns)
		return write_out(sink, bytes, size, error);
	buffer_append(&vector_last(&sink->parts), bytes, size);
	return true;
}

static bool begin_part(struct sink *sink)
{
	vector_push(&sink->parts, (struct buffer){ 0 });
	chunk_append_file_header(&vector_last(&sink->parts));
	return true;
}

void sink_forget_oldest(struct sink *sink)
{
	buffer_fini(sink->parts.items);
	sink->sent_parts -= sink->sent_parts > 0;
	memmove(sink->parts.items, sink->parts.items + 1,
		--sink->parts.count * sizeof *sink->parts.items);
}

static void forget_parts(struct sink *sink)
{
	while (sink->parts.count)
		sink_forget_oldest(sink);
}

static bool write_header(struct sink *sink, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer header = { 0 };

	chunk_append_file_header(&header);
	return write_out(sink, header.bytes, header.size, error);
}

/* A file under a name of no meaning. Signals wait meanwhile, so that none can leave it behind. */
struct hidden_file {
	const struct folder *folder;
	char *name;
	sigset_t saved_mask;
};

static bool hidden_file_init(struct hidden_file *file, struct sink *sink, struct error *error)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &file->saved_mask);
	file->folder = &sink->folder;
	file->name = xasprintf(".cgrec-%d-%" PRIx64, getpid(), clock_now_ns());
	sink->fd = folder_create(file->folder, file->name);
	return sink->fd >= 0 ? write_header(sink, error) : explain_fault(sink, errno, error);
}

/* Removes the file, unless it was renamed. */
static void hidden_file_fini(struct hidden_file *file)
{
	unlinkat(file->folder->fd, file->name, 0);
	free(file->name);
	pthread_sigmask(SIG_SETMASK, &file->saved_mask, NULL);
}

static bool try_folder(struct sink *sink, struct error *error)
{
	CLEANUP(hidden_file_fini) struct hidden_file trial;
	const bool written = hidden_file_init(&trial, sink, error);

	file_closep(&sink->fd);
	sink->fd = -1;
	return written;
}

static bool is_stdout(const char *path)
{
	return text_equal(path, "-") || text_equal(path, "/dev/stdout") ||
	       text_equal(path, "/dev/fd/1") || text_equal(path, "/proc/self/fd/1");
}

static bool take_stdout(struct sink *sink, struct error *error)
{
	if (isatty(STDOUT_FILENO)) {
		error_set(error, "'-o -' would write the recording to the terminal");
		return error_remedy(error, "pipe it into 'cgreport -', or redirect it to a file");
	}
	sink->is_stream = true;
	sink->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (sink->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return explain_fault(sink, errno, error);
	return true;
}

/* The links that the system makes to a process's own descriptors, as a shell's >(...) gives. */
static bool is_descriptor_link(const char *path)
{
	return text_equal(path, "/dev/stderr") ||
	       ((text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/")) &&
		!strstr(path, ".."));
}

static bool open_stream(struct sink *sink, mode_t mode, struct error *error)
{
	const bool follow = is_descriptor_link(sink->path);
	struct stat status;

	if (S_ISLNK(mode) && !follow) {
		error_set(error, "%s is a symbolic link, which cgrec does not follow", sink->path);
		return error_remedy(error, "remove it, or give -o the path that it points to");
	}
	if (!follow && !S_ISCHR(mode) && !S_ISFIFO(mode)) {
		error_set(error, "%s is %s", sink->path, S_ISDIR(mode) ? "a folder" : "not a file");
		return error_remedy(error, "give -o the name of a file");
	}
	sink->is_stream = true;
	sink->fd = openat(sink->folder.fd, sink->folder.name,
			  O_WRONLY | O_CLOEXEC | O_NOCTTY | (follow ? O_TRUNC : O_NOFOLLOW));
	if (sink->fd < 0 || fstat(sink->fd, &status) != 0)
		return explain_fault(sink, errno, error);
	return follow || !S_ISREG(status.st_mode) || explain_fault(sink, EEXIST, error);
}

/* A recorder that starts moves FILE over FILE.old, so it needs both names. */
static bool claim_name(struct sink *sink, struct error *error)
{
	AUTO_FREE char *old = xasprintf("%s.old", sink->folder.name);

	if (folder_claim(&sink->folder, sink->folder.name, &sink->claims) &&
	    folder_claim(&sink->folder, old, &sink->claims))
		return true;
	error_set(error, "another cgrec is writing %s", sink->path);
	return error_remedy(error, "choose another file with -o, or wait until it has ended");
}

/* Only a recording may be moved to FILE.old, or be replaced there. */
static bool spares_other_files(const struct sink *sink, struct error *error)
{
	const struct folder *folder = &sink->folder;
	AUTO_FREE char *old = xasprintf("%s.old", folder->name);
	const enum entry_kind earlier = folder_examine(folder, folder->name);

	if (sink->options->rotate_ns || earlier == ENTRY_NO_DATA)
		return true;
	if (earlier == ENTRY_OTHER_FILE)
		error_set(error, "%s exists and is not a recording", sink->path);
	else if (folder_examine(folder, old) == ENTRY_OTHER_FILE)
		error_set(error, "%s would be moved over %s.old, which is not a recording",
			  sink->path, sink->path);
	else
		return true;
	return error_remedy(error, "choose another file with -o, or remove that one");
}

static bool open_place(struct sink *sink, struct error *error)
{
	const struct output_options *options = sink->options;
	struct stat status;

	if (is_stdout(options->path))
		return take_stdout(sink, error);
	if (!folder_open(&sink->folder, options->path, error))
		return false;
	if (!options->background && control_file_is_locked(&sink->folder)) {
		error_set(error, "a background recorder is writing %s", sink->path);
		return error_remedy(error,
				    "choose another file with -o, or end it with --shutdown");
	}
	if (fstatat(sink->folder.fd, sink->folder.name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    S_ISREG(status.st_mode))
		return claim_name(sink, error) && spares_other_files(sink, error) &&
		       try_folder(sink, error);
	return (!S_ISFIFO(status.st_mode) || claim_name(sink, error)) &&
	       open_stream(sink, status.st_mode, error);
}

static bool check_stream(const struct sink *sink, struct error *error)
{
	if (!sink->is_stream || (!sink->options->rotate_ns && !sink->options->background))
		return true;
	error_set(error, "--rotate and --start need a file, and %s is none", sink->path);
	return error_remedy(error, "give -o the name of a file");
}

struct sink *sink_new(const struct output_options *options, struct error *error)
{
	struct sink *sink = xcalloc(1, sizeof *sink);

	sink->options = options;
	sink->fd = sink->claims = -1;
	sink->path = xstrdup(is_stdout(options->path) ? "standard output" : options->path);
	if (!hook_init(&sink->hook, options->on_rotate, &sink->folder, error) ||
	    !open_place(sink, error) || !check_stream(sink, error)) {
		sink_free(sink);
		return NULL;
	}
	if (options->rotate_ns || (options->overwrite_ns && !sink->is_stream))
		file_series_init(&sink->series, &sink->folder);
	return sink;
}

void sink_free(struct sink *sink)
{
	if (!sink)
		return;
	file_closep(&sink->fd);
	hook_fini(&sink->hook);
	forget_parts(sink);
	vector_fini(&sink->parts);
	file_series_fini(&sink->series);
	file_closep(&sink->claims);
	folder_fini(&sink->folder);
	free(sink->path);
	free(sink);
}

static bool keep_earlier_file(const struct sink *sink, struct error *error)
{
	const struct folder *folder = &sink->folder;
	AUTO_FREE char *old = xasprintf("%s.old", folder->name);

	if (folder_examine(folder, folder->name) == ENTRY_NO_DATA ||
	    renameat(folder->fd, folder->name, folder->fd, old) == 0)
		return true;
	error_set_system(error, errno, "cannot move %s to %s.old", sink->path, sink->path);
	return error_remedy(error, "remove one of them, or choose another file with -o");
}

static void prune(struct sink *sink)
{
	if (!file_series_prune(&sink->series, &sink->folder, sink->options->keep, &sink->hook) &&
	    sink->options->keep && !sink->has_passed_keep) {
		sink->has_passed_keep = true;
		print_notice("more files than --keep allows are left until %s has ended for them; "
			     "make it faster, or keep more",
			     sink->options->on_rotate ?: "an earlier --on-rotate");
	}
}

/* Renaming replaces whatever has the name by then, and follows nothing. */
static bool reveal(struct sink *sink, const char *hidden_name, struct error *error)
{
	const struct folder *folder = &sink->folder;
	AUTO_FREE char *name = sink->options->rotate_ns ? file_series_add(&sink->series, folder)
							: xstrdup(folder->name);

	free(sink->path);
	sink->path = xasprintf("%s%s", folder->prefix, name);
	prune(sink);
	if (renameat(folder->fd, hidden_name, folder->fd, name) != 0)
		return explain_fault(sink, errno, error);
	sink->published = true;
	return true;
}

/* Under a hidden name at first, so that no reader finds a file without its header. */
static bool begin_file(struct sink *sink, bool keeps_earlier, struct error *error)
{
	CLEANUP(hidden_file_fini) struct hidden_file file;

	return hidden_file_init(&file, sink, error) &&
	       (!keeps_earlier || keep_earlier_file(sink, error)) && reveal(sink, file.name, error);
}

static bool keep_saved_file(struct sink *sink, struct error *error)
{
	const struct folder *folder = &sink->folder;

	if (folder_examine(folder, folder->name) == ENTRY_NO_DATA)
		return true;

	AUTO_FREE char *name = file_series_add(&sink->series, folder);

	if (renameat(folder->fd, folder->name, folder->fd, name) == 0)
		return true;
	error_set_system(error, errno, "cannot move %s to %s", sink->path, name);
	return error_remedy(error, "choose another place with -o");
}

/* The file has its header already. Its identity is known only now, so that is a part of its own. */
static bool write_parts(struct sink *sink, size_t *size, struct error *error)
{
	const struct event identity = {
		.kind = EVENT_FACT,
		.cpu = CPU_UNKNOWN,
		.fact = { FACT_FILE_IDENTITY, "", sink->is_stream ? 0 : file_identity(sink->fd) },
	};
	CLEANUP(catalog_fini) struct catalog catalog;

	catalog_init(&catalog);

	CLEANUP(writer_freep) struct writer *writer = writer_new(&catalog);
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };
	CLEANUP(buffer_fini) struct buffer first = { 0 };

	writer_add(writer, &identity);
	writer_take_chunk(writer, true, &chunk);
	chunk_pack(&chunk, &first);
	*size = FILE_HEADER_SIZE + first.size;
	if (!write_out(sink, first.bytes, first.size, error))
		return false;
	for (size_t i = sink->sent_parts; i < sink->parts.count; i++) {
		const struct buffer *part = &sink->parts.items[i];

		sink->sent_parts += sink->is_stream;
		*size += part->size;
		if (!write_out(sink, part->bytes, part->size, error))
			return false;
	}
	return true;
}

bool sink_save(struct sink *sink, size_t *size, struct error *error)
{
	if (sink->is_stream)
		return write_header(sink, error) && write_parts(sink, size, error);

	CLEANUP(hidden_file_fini) struct hidden_file file;
	const bool is_first = !sink->has_saved;

	sink->has_saved = true;
	return hidden_file_init(&file, sink, error) && write_parts(sink, size, error) &&
	       sink_close(sink, error) &&
	       (is_first ? keep_earlier_file(sink, error) : keep_saved_file(sink, error)) &&
	       reveal(sink, file.name, error);
}

bool sink_publish(struct sink *sink, struct error *error)
{
	if (sink->options->overwrite_ns)
		return begin_part(sink);
	if (sink->is_stream)
		return sink->published = write_header(sink, error);
	return begin_file(sink, !sink->options->rotate_ns, error);
}

bool sink_close(struct sink *sink, struct error *error)
{
	/* Network file systems report a failed write only here. */
	const int code = sink->fd < 0 || close(sink->fd) == 0 ? 0 : errno;

	sink->fd = -1;
	if (code)
		return explain_fault(sink, code, error);
	if (sink->hook.program)
		hook_hand_over(&sink->hook, text_base_name(sink->path));
	return true;
}

void sink_await_hooks(struct sink *sink)
{
	hook_await(&sink->hook);
	prune(sink);
}

bool sink_is_stream(const struct sink *sink)
{
	return sink->is_stream;
}

uint64_t sink_identity(const struct sink *sink)
{
	return sink->is_stream || sink->fd < 0 ? 0 : file_identity(sink->fd);
}

bool sink_rotate(struct sink *sink, struct error *error)
{
	if (sink->options->overwrite_ns)
		return begin_part(sink);
	return sink_close(sink, error) && begin_file(sink, false, error);
}

bool sink_restart(struct sink *sink, struct error *error)
{
	if (sink->options->overwrite_ns) {
		forget_parts(sink);
		return begin_part(sink);
	}
	close(sink->fd);
	file_series_discard_own(&sink->series);
	return begin_file(sink, false, error);
}
