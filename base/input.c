#include "base/input.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum {
	READ_SIZE = 128 * 1024,
	GZIP_WINDOW_BITS = 15 + 32, /* with the header of gzip or of zlib */
	/* Only a run of one byte packs better, and copying that would fill the disk. */
	COPY_RATIO_LIMIT = 800,
	COPY_RATIO_EXEMPT_SIZE = 64 * 1024 * 1024,
};

struct gzip {
	z_stream stream;
	bool inside_member;
	struct buffer packed;
	uint64_t taken_size; /* of all packed data so far */
};

struct input {
	char *name;
	int fd; /* -1 over memory */
	bool seekable;
	bool ended;
	bool is_fed; /* by input_add() */
	bool is_growing;
	bool failed;
	struct error failure;
	struct gzip *gzip;
	struct buffer window; /* borrowed over memory */
	size_t position;      /* in the window */
	uint64_t window_offset;
	uint64_t size;
	uint64_t modified_ns;
};

static size_t read_plain(struct input *input, uint8_t *into, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, into, size));

	if (got < 0) {
		error_set_system(&input->failure, errno, "cannot read %s", input->name);
		input->failed = true;
	}
	return (size_t)MAX(got, 0);
}

static size_t fail_gzip(struct input *input, const char *what)
{
	if (!input->failed) {
		error_set(&input->failure, "the gzip data of %s is %s", input->name, what);
		error_remedy(&input->failure, "copy the file again");
	}
	input->failed = true;
	return 0;
}

static size_t read_gzip(struct input *input, uint8_t *into, size_t size)
{
	struct gzip *gzip = input->gzip;
	z_stream *stream = &gzip->stream;

	stream->next_out = into;
	stream->avail_out = (uInt)size;
	while (stream->avail_out == size && !input->failed) {
		if (!stream->avail_in) {
			buffer_clear(&gzip->packed);
			stream->next_in = buffer_reserve(&gzip->packed, READ_SIZE);
			stream->avail_in = (uInt)read_plain(input, stream->next_in, READ_SIZE);
		}

		const bool starved = !stream->avail_in;

		if (starved && !gzip->inside_member)
			return 0;

		const uInt offered = stream->avail_in;
		const int result = inflate(stream, Z_NO_FLUSH);

		gzip->taken_size += offered - stream->avail_in;
		gzip->inside_member = result != Z_STREAM_END;
		if (result == Z_STREAM_END)
			inflateReset(stream);
		else if (result != Z_OK)
			fail_gzip(input, starved ? "cut short" : "damaged");
	}
	return size - stream->avail_out;
}

static void gzip_free(struct gzip *gzip)
{
	if (!gzip)
		return;
	inflateEnd(&gzip->stream);
	buffer_fini(&gzip->packed);
	free(gzip);
}

void input_inflate_rest(struct input *input)
{
	if (input->gzip || input->fd < 0)
		return;

	struct gzip *gzip = xcalloc(1, sizeof *gzip);

	if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK)
		memory_exhausted();
	gzip->packed = input->window;
	gzip->stream.next_in = gzip->packed.bytes + input->position;
	gzip->stream.avail_in = (uInt)(gzip->packed.size - input->position);
	input->window = (struct buffer){ 0 };
	input->position = 0;
	input->gzip = gzip;
	input->seekable = input->ended = false;
}

static void detect_gzip(struct input *input)
{
	struct cursor start = input_peek(input, 3);

	if (cursor_u16(&start) == 0x8b1f && cursor_u8(&start) == Z_DEFLATED)
		input_inflate_rest(input);
}

struct input *input_open(const char *path, struct error *error)
{
	const bool standard = text_equal(path, "-");
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0) {
		error_set_system(error, errno, "cannot open %s", path);
		file_closep(&fd);
		return NULL;
	}

	struct input *input = xcalloc(1, sizeof *input);

	input->name = xstrdup(standard ? "standard input" : path);
	input->fd = fd;
	input->size = (uint64_t)status.st_size;
	if (S_ISREG(status.st_mode))
		input->modified_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
				     (uint64_t)status.st_mtim.tv_nsec;
	/* Files in /proc and tracefs claim a size of 0. */
	input->seekable = S_ISREG(status.st_mode) && input->size && lseek(fd, 0, SEEK_CUR) == 0;
	detect_gzip(input);
	if (!input->failed)
		return input;
	*error = input->failure;
	input_free(input);
	return NULL;
}

struct input *input_over(const void *bytes, size_t size, const char *name)
{
	struct input *input = xcalloc(1, sizeof *input);

	input->name = xstrdup(name);
	input->fd = -1;
	input->seekable = input->ended = true;
	input->window = (struct buffer){ .bytes = (uint8_t *)bytes, .size = size };
	input->size = size;
	return input;
}

struct input *input_new_growing(const char *name)
{
	struct input *input = input_over(NULL, 0, name);

	input->seekable = false;
	input->is_fed = input->is_growing = true;
	return input;
}

static void drop_consumed(struct input *input)
{
	struct buffer *window = &input->window;

	if (!input->position)
		return;
	window->size -= input->position;
	memmove(window->bytes, window->bytes + input->position, window->size);
	input->window_offset += input->position;
	input->position = 0;
}

void input_add(struct input *input, const void *bytes, size_t size)
{
	drop_consumed(input);
	buffer_append(&input->window, bytes, size);
}

void input_end(struct input *input)
{
	input->is_growing = false;
}

bool input_is_growing(const struct input *input)
{
	return input->is_growing;
}

void input_free(struct input *input)
{
	if (!input)
		return;
	if (input->fd >= 0 || input->is_fed)
		buffer_fini(&input->window);
	file_closep(&input->fd);
	gzip_free(input->gzip);
	free(input->name);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

static void refill(struct input *input, size_t wanted)
{
	struct buffer *window = &input->window;

	drop_consumed(input);
	while (window->size < wanted && !input->ended) {
		uint8_t *room = buffer_reserve(window, READ_SIZE);
		size_t got = input->gzip ? read_gzip(input, room, READ_SIZE)
					 : read_plain(input, room, READ_SIZE);

		window->size += got;
		input->ended = !got;
	}
}

struct cursor input_peek(struct input *input, size_t wanted)
{
	if (input->window.size - input->position < wanted && !input->ended)
		refill(input, wanted);

	struct cursor ahead = cursor_over(input->window.bytes, input->window.size);

	cursor_skip(&ahead, input->position);
	return ahead;
}

void input_consume(struct input *input, size_t size)
{
	input->position += MIN(size, input->window.size - input->position);
}

struct cursor input_take(struct input *input, size_t size)
{
	struct cursor ahead = input_peek(input, size);
	struct cursor taken = cursor_take(&ahead, size);

	if (!taken.failed)
		input->position += size;
	return taken;
}

bool input_skip(struct input *input, uint64_t size)
{
	const uint64_t offset = input_offset(input);

	if (size <= UINT64_MAX - offset && input_seek(input, offset + size))
		return true;
	while (size) {
		struct cursor ahead = input_peek(input, 1);
		size_t step = (size_t)MIN(size, cursor_left(&ahead));

		if (!step)
			return false;
		input->position += step;
		size -= step;
	}
	return true;
}

uint64_t input_offset(const struct input *input)
{
	return input->window_offset + input->position;
}

static bool is_bomb(const struct input *input)
{
	return input->gzip && input_offset(input) > COPY_RATIO_EXEMPT_SIZE &&
	       input_offset(input) / COPY_RATIO_LIMIT > input->gzip->taken_size;
}

static bool copy_rest(struct input *input, int spool, struct error *error)
{
	int code = lseek(spool, (off_t)input_offset(input), SEEK_SET) < 0 ? errno : 0;

	while (!code) {
		struct cursor ahead = input_peek(input, 1);

		if (!cursor_left(&ahead))
			return true;
		if (is_bomb(input))
			return error_set(error, "%s unpacks to far more than any recording can",
					 input->name);
		code = file_write_all(spool, ahead.at, cursor_left(&ahead));
		input->position += cursor_left(&ahead);
	}
	return error_set_system(error, code, "cannot make a temporary copy of %s", input->name);
}

bool input_make_seekable(struct input *input, struct error *error)
{
	if (input->seekable)
		return true;

	const uint64_t offset = input_offset(input);
	const int spool = file_open_temporary(error);

	if (spool < 0 || !copy_rest(input, spool, error)) {
		file_closep(&spool);
		return error->system_code &&
		       error_remedy(error,
				    "set TMPDIR to a folder with room, or give a plain file");
	}
	close(input->fd);
	gzip_free(input->gzip);
	input->gzip = NULL;
	input->fd = spool;
	input->size = input_offset(input);
	input->seekable = true;
	input->window_offset = input->size;
	input->window.size = input->position = 0;
	return input_seek(input, offset);
}

bool input_seek(struct input *input, uint64_t offset)
{
	if (!input->seekable || offset > input->size)
		return false;
	if (offset >= input->window_offset && offset - input->window_offset <= input->window.size) {
		input->position = (size_t)(offset - input->window_offset);
		return true;
	}
	if (lseek(input->fd, (off_t)offset, SEEK_SET) < 0)
		return false;
	input->window_offset = offset;
	input->window.size = input->position = 0;
	input->ended = false;
	return true;
}

uint64_t input_size(const struct input *input)
{
	return input->seekable ? input->size : 0;
}

uint64_t input_modified_ns(const struct input *input)
{
	return input->modified_ns;
}

const struct error *input_failure(const struct input *input)
{
	return input->failed ? &input->failure : NULL;
}
