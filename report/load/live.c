#include "report/load/live.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "libsample/reader.h"
#include "libsample/writer.h"
#include "report/load/input_stage.h"
#include "report/load/loader.h"
#include "report/load/recent.h"
#include "report/profile/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* A file cannot be polled for growth. */
#define FILE_POLL_NS (50 * NS_PER_MS)
/* A recorder that was started at the same moment needs this long to create its file. */
#define FILE_PATIENCE_NS (2 * NS_PER_SECOND)
/* A recording is up to this far behind, so only a longer silence means that nothing ran. */
#define RECORDER_LAG_NS NS_PER_SECOND
/* An event is unknown until its first sample. */
#define EVENT_PATIENCE_NS (3 * NS_PER_SECOND)

enum {
	READ_SIZE = 64 * 1024,
	SAVED_FILE_LIMIT = 10000,
	MANY_PATHS = 50000, /* loading them takes a millisecond or two */
};

struct live {
	struct profile *profile;
	const struct load_options *load;
	const struct live_options *options;
	unsigned details;

	int fd;
	bool is_file;
	bool is_behind; /* the last read was full */
	struct input *input;
	struct source *reader; /* owned by `stream` */
	struct source *stream;
	bool has_ended;
	bool has_seen_heap;
	size_t kept_stacks;

	struct recent recent;
	struct recent shown;
	uint64_t shown_ns;
	struct loaded_names names;
	bool has_shown_samples;

	/* On the recording's clock. */
	uint64_t start_time; /* of the first sample since it was cleared, or 0 */
	uint64_t newest_time;
	/* On ours. */
	uint64_t began;
	uint64_t cleared_at;
	uint64_t newest_arrival;
	uint64_t refresh_at;
};

void live_free(struct live *live)
{
	if (!live)
		return;
	path_builder_free(live->names.paths);
	stack_symbolizer_free(live->names.symbolizer);
	recent_fini(&live->recent);
	recent_fini(&live->shown);
	source_free(live->stream);
	input_free(live->input);
	file_closep(&live->fd);
	free(live);
}

static void pause_for_file(void)
{
	poll(NULL, 0, FILE_POLL_NS / NS_PER_MS);
}

static bool open_input(struct live *live, const char *path, struct error *error)
{
	const bool is_stdin = text_equal(path, "-");
	const uint64_t limit = clock_now_ns() + FILE_PATIENCE_NS;
	struct stat status;

	while ((live->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)) < 0 &&
	       errno == ENOENT && clock_now_ns() < limit)
		pause_for_file();
	if (live->fd < 0 || fstat(live->fd, &status) != 0) {
		error_set_system(error, errno, "cannot open %s", path);
		return error_remedy(error, "start cgrec first, or use: cgprof top -- COMMAND");
	}
	live->is_file = S_ISREG(status.st_mode);
	live->input = input_new_growing(is_stdin ? "standard input" : path);
	return true;
}

static bool read_bytes(struct live *live, struct error *error)
{
	uint8_t bytes[READ_SIZE];
	const ssize_t size = TEMP_FAILURE_RETRY(read(live->fd, bytes, sizeof bytes));

	if (size < 0)
		return error_set_system(error, errno, "cannot read %s", input_name(live->input));
	if (size)
		input_add(live->input, bytes, (size_t)size);
	else if (!live->is_file)
		input_end(live->input);
	live->is_behind = live->is_file && size == sizeof bytes;
	return true;
}

static bool read_header(struct live *live, struct error *error)
{
	const uint64_t limit = clock_now_ns() + FILE_PATIENCE_NS;
	struct cursor start;

	for (;; pause_for_file()) {
		if (!read_bytes(live, error))
			return false;
		start = input_peek(live->input, FILE_HEADER_SIZE);
		if (cursor_left(&start) >= FILE_HEADER_SIZE || !input_is_growing(live->input) ||
		    (live->is_file && clock_now_ns() > limit))
			break;
	}
	if (chunk_is_file_header(start))
		return true;
	error_set(error, "%s is %s", input_name(live->input),
		  cursor_left(&start) ? "not a recording of cgrec's" : "empty");
	return error_remedy(error, "%s",
			    cursor_left(&start) ? "leave out --live, which follows only those"
						: "check the command that writes it");
}

/* The present, on the recording's clock. */
static uint64_t recording_time(const struct live *live)
{
	const uint64_t silence = live->has_ended ? 0 : clock_now_ns() - live->newest_arrival;

	return live->newest_time + silence - MIN(silence, RECORDER_LAG_NS);
}

static void fade(struct live *live)
{
	const uint64_t time = recording_time(live);

	recent_drop_before(&live->recent, time - MIN(time, live->options->fade_ns));
}

static void sweep_stacks(struct live *live)
{
	struct catalog *catalog = live->profile->catalog;
	CLEANUP(stack_sweep_fini) struct stack_sweep sweep;

	stack_sweep_init(&sweep, catalog);
	reader_keep_stacks(live->reader, &sweep);
	recent_keep_stacks(&live->recent, &sweep);
	recent_keep_stacks(&live->shown, &sweep);
	live->kept_stacks = catalog->stacks.count;
}

/* What a heap holds depends on the whole run, and the last seconds alone would misstate it. */
static bool leaves_out(struct live *live, const struct event *event)
{
	if (event->kind != EVENT_SAMPLE || !event->sample.block)
		return false;
	if (!live->has_seen_heap)
		print_notice("--live leaves out heap samples; for those, run cgreport without it");
	return live->has_seen_heap = true;
}

/* The input stage notes facts in the profile, whose own must stay those of what it shows. */
static bool take_events(struct live *live, struct error *error)
{
	struct profile *profile = live->profile;
	const struct profile_facts shown_facts = profile->facts;
	const uint64_t now = clock_now_ns();
	struct event event;
	enum pull pull;

	facts_init(&profile->facts);
	while ((pull = source_next(live->stream, &event, error)) == PULL_EVENT) {
		if (leaves_out(live, &event))
			continue;
		recent_add(&live->recent, profile->catalog, &event);
		if (event.kind != EVENT_SAMPLE)
			continue;
		/* The first samples are shown at once. */
		if (!live->newest_time)
			live->refresh_at = now;
		live->start_time = live->start_time ?: event.time;
		live->newest_time = MAX(live->newest_time, event.time);
		live->newest_arrival = now;
	}
	facts_fini(&profile->facts);
	profile->facts = shown_facts;
	if (pull != PULL_WAIT) {
		live->has_ended = true;
		live->refresh_at = now;
	}
	fade(live);
	if (stack_sweep_is_due(profile->catalog, live->kept_stacks))
		sweep_stacks(live);
	return pull != PULL_FAILED;
}

static bool load_shown(struct live *live, struct error *error)
{
	struct profile *profile = live->profile;
	struct recent_replay replay = recent_replay(&live->shown, profile->catalog);
	struct file_facts file = { .duration = live->shown_ns };
	struct event event;

	facts_fini(&profile->facts);
	facts_init(&profile->facts);
	while (source_next(&replay.source, &event, error) == PULL_EVENT)
		facts_note(&file, profile, &event);
	facts_end_file(&file, profile);
	replay = recent_replay(&live->shown, profile->catalog);
	return load_again(profile, &replay.source, live->load, live->details, &live->names, error);
}

bool live_refresh(struct live *live, struct error *error)
{
	fade(live);
	recent_copy(&live->shown, &live->recent);
	live->shown_ns = MIN(live->start_time ? recording_time(live) - live->start_time
					      : clock_now_ns() - live->cleared_at,
			     live->options->fade_ns);
	/* Debug data can take seconds to open, so the first screen does without. */
	if (live->names.symbolizer)
		stack_symbolizer_hurry(live->names.symbolizer,
				       !live->has_shown_samples && !live->has_ended);
	live->has_shown_samples |= live->shown.events.count > 0;
	if (load_shown(live, error))
		return true;
	if (live->has_ended || clock_now_ns() - live->began >= EVENT_PATIENCE_NS)
		return false;
	live->shown.events.count = 0;
	return load_shown(live, error);
}

struct live *live_new(struct profile *profile, const struct load_options *load,
		      const struct live_options *options, unsigned details, struct error *error)
{
	const char *path = load->inputs.items[0];
	struct live *live = xmalloc(sizeof *live);

	*live = (struct live){
		.profile = profile, .load = load, .options = options, .details = details
	};
	if (open_input(live, path, error) && read_header(live, error) &&
	    (live->reader = reader_new(live->input, profile->catalog, error)) &&
	    (live->stream = input_stage_over(live->reader, path, profile, load, details, error))) {
		live->began = live->cleared_at = live->newest_arrival = clock_now_ns();
		live->refresh_at = live->began + options->refresh_ns;
		if (live_refresh(live, error) && take_events(live, error))
			return live;
	}
	live_free(live);
	return NULL;
}

static uint64_t finish_time(const struct live *live)
{
	if (live->has_ended && live->options->quits_at_end)
		return 0;
	return live->options->duration_ns ? live->began + live->options->duration_ns : NEVER;
}

static int timeout_ms(const struct live *live, uint64_t now)
{
	uint64_t due = MIN(live->refresh_at, finish_time(live));

	if (live->is_file && !live->has_ended)
		due = live->is_behind ? now : MIN(due, now + FILE_POLL_NS);
	return (int)(MIN(due - MIN(due, now), NS_PER_SECOND * 60) / NS_PER_MS) + (due > now);
}

static uint64_t refresh_period(const struct live *live)
{
	const bool is_slow = live->options->may_slow && live->profile->paths.count >= MANY_PATHS;

	return live->options->refresh_ns * (is_slow ? 2 : 1);
}

enum live_news live_wait(struct live *live, int other_fd, struct error *error)
{
	for (;;) {
		const uint64_t now = clock_now_ns();
		const bool is_reading = !live->has_ended;
		struct pollfd fds[] = { { is_reading && !live->is_file ? live->fd : -1, POLLIN },
					{ other_fd, POLLIN } };

		if (now >= finish_time(live))
			return LIVE_FINISHED;
		if (now >= live->refresh_at && !(is_reading && live->is_behind)) {
			live->refresh_at = is_reading ? now + refresh_period(live) : NEVER;
			return LIVE_DUE;
		}
		if (poll(fds, ARRAY_COUNT(fds), timeout_ms(live, now)) < 0)
			return LIVE_WOKEN;
		if (is_reading && (live->is_file || fds[0].revents) &&
		    !(read_bytes(live, error) && take_events(live, error)))
			return LIVE_FAILED;
		if (fds[1].revents)
			return fds[1].revents == POLLIN ? LIVE_WOKEN : LIVE_HUNG_UP;
	}
}

void live_clear(struct live *live)
{
	live->recent.events.count = 0;
	live->start_time = 0;
	live->cleared_at = clock_now_ns();
}

bool live_has_ended(const struct live *live)
{
	return live->has_ended;
}

void live_describe(const struct live *live, struct buffer *text)
{
	buffer_printf(text, "last %.*f s", live->shown_ns % NS_PER_SECOND != 0,
		      (double)live->shown_ns / NS_PER_SECOND);
}

static void append_chunk(struct writer *writer, bool is_last, struct buffer *out)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	if (writer_take_chunk(writer, is_last, &chunk))
		chunk_pack(&chunk, out);
}

static void append_recording(const struct live *live, struct buffer *out)
{
	struct recent_replay replay = recent_replay(&live->shown, live->profile->catalog);
	CLEANUP(writer_freep) struct writer *writer = writer_new(live->profile->catalog);
	struct event event = { 0 };
	struct error unused;

	chunk_append_file_header(out);
	while (source_next(&replay.source, &event, &unused) == PULL_EVENT) {
		/* The file format gives such time no stack. */
		if (event_is_not_sampled(&event))
			event.sample.stack = 0;
		writer_add(writer, &event);
		if (writer_is_full(writer))
			append_chunk(writer, false, out);
	}
	writer_add(writer, &(struct event){ .kind = EVENT_FACT,
					    .time = event.time,
					    .cpu = CPU_UNKNOWN,
					    .fact = { FACT_DURATION, "", live->shown_ns } });
	while (writer_owes_symbols(writer))
		append_chunk(writer, false, out);
	append_chunk(writer, true, out);
}

static int create_unused_file(char **name)
{
	int fd = -1;

	errno = EEXIST;
	for (int number = 1; fd < 0 && errno == EEXIST && number <= SAVED_FILE_LIMIT; number++) {
		free(*name);
		*name = xasprintf("cg-live-%d.data", number);
		fd = open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	return fd;
}

char *live_save(const struct live *live, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer recording = { 0 };
	AUTO_FREE char *name = NULL;

	append_recording(live, &recording);

	const int fd = create_unused_file(&name);
	int code = fd < 0 ? errno : file_write_all(fd, recording.bytes, recording.size);

	if (fd >= 0 && close(fd) != 0)
		code = code ?: errno;
	if (!code)
		return xstrdup(name);
	if (fd >= 0)
		unlink(name);
	error_set_system(error, code, "cannot write %s", name);
	return NULL;
}
