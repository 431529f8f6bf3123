/* walk_speed FILE: walks a dwarf recording's dumps with both engines, and prints ns a frame. */
#include "base/clock.h"
#include "libsample/reader.h"
#include "unwind/tasks/tasks.h"
#include "unwind/walk/libunwind.h"
#include "unwind/walk/walk.h"

#include <stdio.h>

enum {
	BATCH_SIZE = 32, /* about what the recorder takes from a ring at once */
	ROUNDS = 3,
};

struct dump {
	struct user_state user;
	struct space *space;
};

struct bench {
	struct catalog catalog;
	struct search search;
	struct image_store *images;
	struct walker walker;
	struct walk walk;
	VECTOR(struct dump) dumps;
};

static bool load(struct bench *bench, const char *path, struct error *error)
{
	CLEANUP(input_freep) struct input *input = input_open(path, error);
	CLEANUP(source_freep)
	struct source *reader = input ? reader_new(input, &bench->catalog, error) : NULL;
	CLEANUP(tasks_fini) struct tasks tasks;
	struct event event;

	tasks_init(&tasks, bench->images, false);
	while (reader && source_next(reader, &event, error) == PULL_EVENT) {
		tasks_follow(&tasks, &event);
		if (event.kind != EVENT_SAMPLE || !event.sample.user)
			continue;

		struct dump dump = { *event.sample.user,
				     space_share(
					     tasks_thread(&tasks, &event.task)->process->space) };

		dump.user.dump = xmemdup(dump.user.dump, dump.user.dump_size);
		vector_push(&bench->dumps, dump);
	}
	return reader && (bench->dumps.count || error_set(error, "%s holds no dumps", path));
}

static size_t walk_batch(struct bench *bench, const struct walk_engine *engine, void *state,
			 size_t first)
{
	size_t frames = 0;

	for (size_t i = first; i < MIN(first + BATCH_SIZE, bench->dumps.count); i++) {
		const struct user_state *user = &bench->dumps.items[i].user;
		const struct walk_subject subject = { arch_by_id(user->arch),
						      bench->dumps.items[i].space };

		walk_begin(&bench->walk, user, FRAME_BY_REGISTERS);
		if (engine)
			engine->walk(state, &subject, user, &bench->walk);
		else
			walk_continue(&bench->walker, &subject, user_stack_view(user),
				      &bench->walk);
		frames += bench->walk.frames.count;
	}
	return frames;
}

/* Each batch counts with its best round, when rules and dumps are warm. NULL is our own walker. */
static double ns_per_frame(struct bench *bench, const struct walk_engine *engine, size_t *frames)
{
	void *state = engine ? engine->new_state(&bench->walker, bench->images) : NULL;
	uint64_t total = 0;

	*frames = 0;
	for (size_t first = 0; first < bench->dumps.count; first += BATCH_SIZE) {
		uint64_t best = UINT64_MAX;

		*frames += walk_batch(bench, engine, state, first);
		for (int round = 0; round < ROUNDS; round++) {
			const uint64_t start = clock_now_ns();

			walk_batch(bench, engine, state, first);

			const uint64_t spent = clock_now_ns() - start;

			best = MIN(best, spent);
		}
		total += best;
	}
	if (engine)
		engine->free_state(state);
	return (double)total / (double)*frames;
}

int main(int argc, char **argv)
{
	static struct bench bench;
	struct error error = { .cause = "usage: walk_speed FILE" };
	const struct walk_engine *libunwind = argc == 2 ? libunwind_engine(&error) : NULL;
	size_t frames, their_frames;

	catalog_init(&bench.catalog);
	bench.images = image_store_new(&bench.catalog, &bench.search);
	rule_cache_init(&bench.walker.cache, bench.images);
	if (!libunwind || !load(&bench, argv[1], &error)) {
		error_print(&error);
		return 1;
	}

	const double ours = ns_per_frame(&bench, NULL, &frames);
	const double theirs = ns_per_frame(&bench, libunwind, &their_frames);

	printf("%zu %zu %.2f %.1f\n", frames, their_frames, ours, theirs);
	return 0;
}
