#include "record/remote/fetch.h"

#include "base/file.h"
#include "base/text.h"
#include "image/files/cache.h"
#include "libsample/chunk.h"
#include "libsample/reader.h"
#include "libsample/stack_sweep.h"

#include <limits.h>
#include <unistd.h>

#define TOTAL_SIZE_LIMIT (UINT64_C(1) << 30)

enum {
	FILE_COUNT_LIMIT = 4096,
	/* A file with no build-ID gets its fingerprint this many blocks later at most. */
	FINGERPRINT_PATIENCE = 8,
};

struct wanted_file {
	image_id image;
	unsigned blocks_waited;
	bool is_settled;
};

struct fetch {
	struct link *link;
	bool wants_files;
	struct catalog catalog;
	struct input *input;
	struct source *reader; /* once the header has come */
	size_t kept_stacks;
	bool is_whole;

	image_id next_image;
	VECTOR(struct wanted_file) files;
	image_id coming; /* or 0 */
	int draft;	 /* what has come of it, or -1 if it is not being kept */
	uint64_t total_size;
	bool has_added;
	size_t missing_count;
	struct error first_problem;
};

struct fetch *fetch_new(struct link *link, bool wants_files)
{
	struct fetch *fetch = xmalloc(sizeof *fetch);

	*fetch = (struct fetch){ .link = link,
				 .wants_files = wants_files,
				 .input = input_new_growing("the board's recording"),
				 .draft = -1 };
	catalog_init(&fetch->catalog);
	return fetch;
}

void fetch_free(struct fetch *fetch)
{
	if (!fetch)
		return;
	if (fetch->has_added)
		cache_enforce_limit();
	file_closep(&fetch->draft);
	vector_fini(&fetch->files);
	source_free(fetch->reader);
	input_free(fetch->input);
	catalog_fini(&fetch->catalog);
	free(fetch);
}

static struct build build_of(const struct fetch *fetch, image_id id)
{
	const struct image *image = catalog_image(&fetch->catalog, id);

	return (struct build){ .path = catalog_text(&fetch->catalog, image->path),
			       .build_id = catalog_text(&fetch->catalog, image->build_id),
			       .size = image->size,
			       .stamp = image->stamp,
			       .fingerprint = catalog_fingerprint(&fetch->catalog, id) };
}

static bool is_cached(const struct build *build)
{
	AUTO_FREE char *path = cache_find(build, CACHE_BINARY);

	return path;
}

static bool keep(struct fetch *fetch, const struct build *build, int fd, struct error *error)
{
	CLEANUP(elf_file_freep) struct elf_file *file = elf_file_map(fd, "it", error);

	if (!file || !build_is_file(build, file))
		return error_set(error, "%s",
				 lseek(fd, 0, SEEK_END) ? "it is not the build that ran"
							: "it is gone, changed or unreadable");
	/* A board must not replace a file by claiming its build-ID. */
	if (is_cached(build))
		return true;
	fetch->has_added = true;
	return cache_add(build, CACHE_BINARY, fd) ||
	       error_set(error, "the cache cannot be written, or has no room for it");
}

static bool copy_from_here(struct fetch *fetch, const struct build *build)
{
	struct error ignored;
	CLEANUP(file_closep)
	const int fd = *build->build_id ? file_open_regular(build->path, NULL, &ignored) : -1;

	return fd >= 0 && keep(fetch, build, fd, &ignored);
}

static void note_problem(struct fetch *fetch, const struct build *build, const struct error *error)
{
	if (!fetch->missing_count++)
		error_set(&fetch->first_problem, "%s was not fetched: %s", build->path,
			  error->cause);
}

static void ask_for(struct fetch *fetch, image_id image)
{
	const struct build build = build_of(fetch, image);
	CLEANUP(buffer_fini) struct buffer request = { 0 };
	struct error error;

	if (is_cached(&build) || copy_from_here(fetch, &build))
		return;
	fetch->draft = file_open_temporary(&error);
	if (fetch->draft < 0) {
		note_problem(fetch, &build, &error);
		return;
	}
	buffer_append_varint(&request, *build.build_id ? 0 : build.stamp);
	buffer_append_text(&request, build.path);
	link_send(fetch->link, MESSAGE_WANT, request.bytes, request.size);
	fetch->coming = image;
}

static bool can_be_checked(const struct fetch *fetch, image_id image)
{
	const struct build build = build_of(fetch, image);

	return *build.build_id || build.fingerprint.code;
}

static void ask_for_next(struct fetch *fetch)
{
	vector_for_each(file, &fetch->files)
		if (!fetch->coming && !file->is_settled && can_be_checked(fetch, file->image)) {
			file->is_settled = true;
			ask_for(fetch, file->image);
		}
}

static void note_new_images(struct fetch *fetch)
{
	const struct catalog *catalog = &fetch->catalog;

	vector_for_each(file, &fetch->files)
		file->blocks_waited += file->blocks_waited < FINGERPRINT_PATIENCE;
	for (; fetch->next_image < key_set_count(&catalog->images); fetch->next_image++) {
		const struct image *image = catalog_image(catalog, fetch->next_image);
		const char *path = catalog_text(catalog, image->path);

		if (image->kind == IMAGE_FILE && path[0] == '/' && strlen(path) < PATH_MAX &&
		    (image->build_id || image->size) && fetch->files.count < FILE_COUNT_LIMIT)
			vector_push(&fetch->files, (struct wanted_file){ fetch->next_image });
	}
}

static void sweep_stacks(struct fetch *fetch)
{
	CLEANUP(stack_sweep_fini) struct stack_sweep sweep;

	stack_sweep_init(&sweep, &fetch->catalog);
	reader_keep_stacks(fetch->reader, &sweep);
	fetch->kept_stacks = fetch->catalog.stacks.count;
}

bool fetch_read(struct fetch *fetch, struct cursor bytes, struct error *error)
{
	struct event event;
	enum pull pull;

	if (fetch->is_whole)
		return error_set(error, "the board's recording goes on after its end");
	input_add(fetch->input, bytes.at, cursor_left(&bytes));
	if (!fetch->reader) {
		const struct cursor start = input_peek(fetch->input, FILE_HEADER_SIZE);

		if (cursor_left(&start) < FILE_HEADER_SIZE)
			return true;
		fetch->reader = reader_new(fetch->input, &fetch->catalog, error);
		if (!fetch->reader)
			return false;
	}
	while ((pull = source_next(fetch->reader, &event, error)) == PULL_EVENT)
		if (event.kind == EVENT_WARNING)
			return error_set(error, "%s", event.warning);
	fetch->is_whole = pull == PULL_END;
	if (stack_sweep_is_due(&fetch->catalog, fetch->kept_stacks))
		sweep_stacks(fetch);
	if (fetch->wants_files)
		note_new_images(fetch);
	ask_for_next(fetch);
	return pull != PULL_FAILED;
}

bool fetch_receive(struct fetch *fetch, struct cursor bytes)
{
	const struct build build = build_of(fetch, fetch->coming);
	const size_t size = cursor_left(&bytes);
	struct error error;
	bool is_kept = true;
	int code;

	if (!fetch->coming)
		return false;
	fetch->total_size += size;
	if (fetch->draft >= 0 && !size)
		is_kept = keep(fetch, &build, fetch->draft, &error);
	else if (fetch->draft >= 0 && fetch->total_size > TOTAL_SIZE_LIMIT)
		is_kept = error_set(&error, "one run fetches at most 1 GB");
	else if (fetch->draft >= 0 && (code = file_write_all(fetch->draft, bytes.at, size)))
		is_kept = error_set_system(&error, code, "cannot write a temporary file");
	if (!is_kept)
		note_problem(fetch, &build, &error);
	if (!is_kept || !size) {
		file_closep(&fetch->draft);
		fetch->draft = -1;
	}
	if (!size) {
		fetch->coming = 0;
		ask_for_next(fetch);
	}
	return true;
}

void fetch_end(struct fetch *fetch)
{
	input_end(fetch->input);
}

bool fetch_is_busy(const struct fetch *fetch)
{
	vector_for_each(file, &fetch->files)
		if (!file->is_settled && input_is_growing(fetch->input) && !fetch->is_whole &&
		    file->blocks_waited < FINGERPRINT_PATIENCE)
			return true;
	return fetch->coming;
}

bool fetch_has_whole_recording(const struct fetch *fetch)
{
	return fetch->is_whole;
}

void fetch_print_problems(const struct fetch *fetch)
{
	const char *remedy = "for names, give cgreport a copy with --symfs or --debug-dir";

	if (fetch->missing_count > 1)
		print_notice("%s, and %zu more files are missing; %s", fetch->first_problem.cause,
			     fetch->missing_count - 1, remedy);
	else if (fetch->missing_count)
		print_notice("%s; %s", fetch->first_problem.cause, remedy);
	if (fetch->coming)
		print_notice("%s and perhaps other files had not come yet; %s",
			     build_of(fetch, fetch->coming).path, remedy);
}
