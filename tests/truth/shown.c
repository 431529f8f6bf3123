#include "tests/truth/shown.h"

#include "base/file.h"
#include "base/text.h"
#include "libsample/writer.h"
#include "report/cli/dispatch.h"
#include "report/load/load.h"

#include <inttypes.h>

struct key {
	stack_id stack;
	uint32_t end; /* enum stack_end */
	uint32_t depth;
	string_id left; /* the bytes of a visit_list */
};

/* One stack, as it was walked and as the report has it. */
struct pair {
	const struct shown *shown;
	const struct key *key;
	const struct catalog *walked;
	const struct profile *profile;
	const struct entry *entry;
};

void shown_fini(struct shown *shown)
{
	key_set_fini(&shown->keys);
	vector_fini(&shown->counts);
	string_set_fini(&shown->visit_lists);
	vector_fini(&shown->left);
}

void shown_add(struct shown *shown, struct catalog *catalog, const struct walk *walk,
	       const struct visits *visits, uint32_t depth)
{
	struct key key = { .end = walk->end, .depth = depth };

	for (size_t i = walk->frames.count; i--;)
		key.stack = catalog_push_frame(catalog, key.stack, walk->frames.items[i].frame);
	visits_list_left(visits, &shown->left);
	if (shown->left.count)
		key.left = string_set_intern_bytes(&shown->visit_lists, shown->left.items,
						   shown->left.count * sizeof(struct visit));

	const uint32_t id = key_set_intern(&shown->keys, &key, sizeof key);

	vector_extend_to(&shown->counts, (size_t)id + 1);
	shown->counts.items[id]++;
}

static void require(bool holds, const struct error *error)
{
	if (holds)
		return;
	error_print(error);
	exit(1);
}

static void append_chunk(struct writer *writer, bool last, struct buffer *file)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	if (writer_take_chunk(writer, last, &chunk))
		chunk_pack(&chunk, file);
}

/* A sample's time, in microseconds, is its key's id. */
static void write_recording(const struct shown *shown, struct catalog *catalog, int fd)
{
	const struct counter counter = { .name = catalog_intern_text(catalog, "steps"),
					 .call_graph = CALL_GRAPH_AUTO };
	struct event event = { .kind = EVENT_SAMPLE,
			       .sample = { .counter = catalog_intern_counter(catalog, &counter),
					   .count = 1,
					   .period = 1 } };
	CLEANUP(writer_freep) struct writer *writer = writer_new(catalog);
	CLEANUP(buffer_fini) struct buffer file = { 0 };

	chunk_append_file_header(&file);
	for (uint32_t id = 0; id < shown->counts.count; id++) {
		const struct key *key = key_set_at(&shown->keys, id, sizeof *key);

		event.time = id * NS_PER_US;
		event.sample.stack = key->stack;
		event.sample.end = (enum stack_end)key->end;
		writer_add(writer, &event);
		if (writer_is_full(writer))
			append_chunk(writer, false, &file);
	}
	append_chunk(writer, true, &file);
	file_write_all(fd, file.bytes, file.size);
}

static const char *path_of(const struct catalog *catalog, image_id image)
{
	return catalog_text(catalog, catalog_image(catalog, image)->path);
}

static bool is_at(const struct pair *pair, const struct frame *reported, image_id image,
		  uint64_t offset)
{
	return reported->offset == offset &&
	       text_equal(path_of(pair->profile->catalog, reported->image),
			  path_of(pair->walked, image));
}

static bool was_left(const struct pair *pair, const struct frame *restored, uint32_t depth)
{
	const struct string_set *lists = &pair->shown->visit_lists;
	struct cursor left = cursor_over(string_set_text(lists, pair->key->left),
					 string_set_length(lists, pair->key->left));
	struct visit visit;

	while (cursor_left(&left)) {
		cursor_copy(&left, &visit, sizeof visit);
		if (visit.depth == depth && is_at(pair, restored, visit.image, visit.start))
			return true;
	}
	return false;
}

static bool is_true(const struct pair *pair, bool *has_restored)
{
	const struct profile *profile = pair->profile;
	stack_id walked = pair->key->stack;
	uint32_t depth = pair->key->depth + 1; /* of the last frame that was on the stack */

	for (path_id path = pair->entry->path; path; path = profile_path(profile, path)->callers) {
		const struct location *location =
			profile_location(profile, profile_path(profile, path)->location);
		const struct frame *reported = catalog_frame(profile->catalog, location->frame);
		const struct frame *frame =
			catalog_frame(pair->walked, catalog_stack(pair->walked, walked)->frame);

		if (profile_function(profile, location->function)->flags & FUNCTION_INLINED)
			continue;
		if (reported->flags & FRAME_IS_TAIL_CALLER) {
			*has_restored = true;
			if (!was_left(pair, reported, depth))
				return false;
			continue;
		}
		if (!walked || !is_at(pair, reported, frame->image, frame->offset))
			return false;
		walked = catalog_stack(pair->walked, walked)->callers;
		depth--;
	}
	return !walked && !(pair->entry->flags & ENTRY_CUT) == (pair->key->end == STACK_ROOT);
}

static void describe(const struct pair *pair)
{
	const struct profile *profile = pair->profile;

	fputs("wrong in the report:", stderr);
	for (path_id path = pair->entry->path; path; path = profile_path(profile, path)->callers) {
		const struct location *location =
			profile_location(profile, profile_path(profile, path)->location);
		const struct frame *frame = catalog_frame(profile->catalog, location->frame);

		fprintf(stderr, " %s@%#" PRIx64 "%s",
			profile_function(profile, location->function)->name, frame->offset,
			frame->flags & FRAME_IS_TAIL_CALLER ? "(restored)" : "");
	}
	fputs("\n", stderr);
}

static struct shown_scores score(const struct shown *shown, const struct catalog *catalog,
				 const struct profile *profile, unsigned faults)
{
	struct shown_scores scores = { 0 };

	vector_for_each(moment, &profile->moments) {
		const uint32_t id = (uint32_t)(moment->time / NS_PER_US);
		const struct pair pair = {
			.shown = shown,
			.key = key_set_at(&shown->keys, id, sizeof(struct key)),
			.walked = catalog,
			.profile = profile,
			.entry = &profile->events.items[0].entries.items[moment->entry],
		};
		bool has_restored = false;

		if (is_true(&pair, &has_restored)) {
			scores.restored += has_restored ? shown->counts.items[id] : 0;
			continue;
		}
		*(pair.key->end == STACK_ROOT ? &scores.wrong_whole : &scores.wrong_cut) +=
			shown->counts.items[id];
		if (faults) {
			faults--;
			describe(&pair);
		}
	}
	return scores;
}

struct shown_scores shown_check(const struct shown *shown, struct catalog *catalog, unsigned faults)
{
	CLEANUP(options_fini) struct options options = { 0 };
	struct error error;
	CLEANUP(file_closep) const int fd = file_open_temporary(&error);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	char name[] = "cgreport";
	char *const arguments[] = { name, path, NULL };

	require(fd >= 0, &error);
	write_recording(shown, catalog, fd);
	require(options_parse(&options, 2, arguments, &error) == CLI_DONE, &error);

	CLEANUP(loaded_profile_freep) struct profile *profile = profile_new(&options.search);
	const unsigned details = dispatch_details(dispatch_find(&options, &error), &options);

	require(load_profile(profile, &options.load, details | DETAIL_MOMENTS, &error), &error);
	require(profile->moments.count == shown->counts.count ||
			error_set(&error, "the report lacks some of the stacks"),
		&error);
	return score(shown, catalog, profile, faults);
}
