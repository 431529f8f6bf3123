#include "report/profile/quality.h"

#include "base/text.h"
#include "image/naming/symbolize.h"
#include "libsample/facts.h"
#include "report/profile/interpreters.h"
#include "report/profile/start_up.h"

#include <math.h>

#define FIND_FILES "name its files with --symfs or --debug-dir"
#define KEEP_FRAME_POINTERS "build with -fno-omit-frame-pointer"
#define WALK_WHILE_RECORDING "record with cgrec --call-graph auto"

enum {
	FASTEST_HELD_RATE = 10000 /* as in record/perf/plan.c */
};

static const struct image_lack stack_ends[STACK_END_COUNT] = {
	[STACK_DUMP_EXHAUSTED] = { "the stack was deeper than its dump",
				   WALK_WHILE_RECORDING ", which reads deep stacks from the held "
							"thread, or " KEEP_FRAME_POINTERS },
	[STACK_NOT_HELD] = { "the stack was deeper than its dump, and the thread was not held",
			     KEEP_FRAME_POINTERS "; if there are many, record as root" },
	[STACK_NO_RULE] = { "no unwind rule",
			    "build it with -fasynchronous-unwind-tables, or " FIND_FILES },
	[STACK_NO_IMAGE] = { "its file was not found", FIND_FILES },
	[STACK_BAD_ADDRESS] = { "a return address led to no code",
				"if it is generated or hand-written, give it frame pointers or "
				"unwind tables" },
	[STACK_NO_PROGRESS] = { "its unwind rules went in a circle", "check its CFI directives" },
	[STACK_TOO_DEEP] = { "the stack has more frames than are kept",
			     "the inner frames are still right" },
	[STACK_CHAIN_ENDED] = { "the frame-pointer chain ended",
				WALK_WHILE_RECORDING ", or " KEEP_FRAME_POINTERS },
	[STACK_SKIDDED] = { "a precise event's function may have returned before its callers were "
			    "read",
			    "record the event without :p or :P, as with -e cycles" },
	[STACK_BRANCHES_ENDED] = { "the processor's record of calls (LBR) ended",
				   WALK_WHILE_RECORDING ", or with perf's --call-graph dwarf" },
	[STACK_UNCHECKED] = { "the chain passed through JIT code or a missing file, where it may "
			      "skip callers",
			      WALK_WHILE_RECORDING ", or " FIND_FILES },
	[STACK_SWITCHED] = { "Go switched stacks, and neither frame pointers nor a held thread led "
			     "back",
			     "on x86-64, use Go 1.21 or later, and for calls of C record the "
			     "process "
			     "as root; there is none for morestack" },
	[STACK_NO_USER_STATE] = { "the thread had no user stack, as in exec and exit",
				  "nothing needs to be done" },
	[STACK_NO_REGISTER] = { "the walk needed a register that /proc does not give for a blocked "
				"thread",
				"record as root, from before the wait begins" },
	[STACK_WAIT_MISSED] = { "the wait was over before cgrec could read its stack",
				"record as root, or leave a CPU free for cgrec" },
	[STACK_WAIT_HIDDEN] = { "cgrec may not read the blocked thread",
				"record as root, or run: sudo sysctl kernel.yama.ptrace_scope=0" },
	[STACK_PREEMPTED] = { "the thread was ready to run, and only the kernel knew where",
			      "record as root" },
	[STACK_RUNTIME_NOT_HELD] = { "its language's frames are missing, since the thread was not "
				     "held",
				     "if there are many, record as root, or with a lower -F" },
	[STACK_RUNTIME_DOUBTED] = { "its language's frames are missing, since what was read failed "
				    "a check",
				    "a few are normal; if there are many, leave a CPU free for "
				    "cgrec, "
				    "and use an unmodified runtime (Python from 3.11)" },
	[STACK_RUNTIME_UNLINKED] = { "its language's outer frames are missing, since the inner "
				     "ones "
				     "do not lead to them, as in a greenlet or a subinterpreter, "
				     "or a virtual thread",
				     "the inner frames are still right" },
	[STACK_RUNTIME_WAIT_MISSED] = { "its language's frames are missing, since the wait was "
					"over "
					"before they could be read",
					"if there are many, leave a CPU free for cgrec" },
	[STACK_NOT_WALKED] = { "its dump could not be walked", FIND_FILES },
};

enum {
	LACKS_NAMES = STACK_UNJUDGED /* in place of a reason to be cut */
};

struct image_costs {
	struct weight weights[STACK_END_COUNT];
	const struct counter *counters[STACK_END_COUNT]; /* of an event that was cut so */
	const struct entry *last_unnamed;		 /* so that an entry counts once */
	const char *library;

	const struct image_lack *interpreter; /* or NULL */
	bool was_read;			      /* some sample has that interpreter's language */
	struct weight unread;		      /* takes the place of its unnamed code */
};

struct assessment {
	const struct profile *profile;
	struct image_costs *images;
	location_id *outermost; /* by path */
	/* By path: the nearest one toward the root that starts a run of an image's unnamed code. */
	path_id *unnamed;
	location_id *interpreters; /* by path: the nearest in an interpreter, or 0 */
};

void quality_fini(struct quality *quality)
{
	vector_fini(&quality->missing);
}

static image_id location_image(const struct profile *profile, location_id location)
{
	return catalog_frame(profile->catalog, profile_location(profile, location)->frame)->image;
}

static struct image_costs *costs_of(const struct assessment *assessment, location_id location)
{
	const struct profile *profile = assessment->profile;
	struct image_costs *costs = &assessment->images[location_image(profile, location)];

	costs->library =
		profile_function(profile, profile_location(profile, location)->function)->library;
	return costs;
}

/* The C library's unnamed frames below main are in every stack, and nobody misses their names. */
static void index_paths(struct assessment *assessment)
{
	const struct profile *profile = assessment->profile;
	CLEANUP(start_up_fini) struct start_up start_up;

	start_up_init(&start_up, profile);
	for (path_id id = 1; id < profile->paths.count; id++) {
		const struct path *path = profile_path(profile, id);
		const path_id run = assessment->unnamed[path->callers];
		const function_id function = profile_path_function(profile, id);
		const bool starts_run =
			profile_function(profile, function)->flags & FUNCTION_UNNAMED &&
			!start_up.paths[id] &&
			(!run || location_image(profile, profile_path(profile, run)->location) !=
					 location_image(profile, path->location));

		assessment->outermost[id] =
			path->callers ? assessment->outermost[path->callers] : path->location;
		assessment->unnamed[id] = starts_run ? id : run;
	}
}

static void index_interpreters(struct assessment *assessment)
{
	const struct profile *profile = assessment->profile;
	const struct catalog *catalog = profile->catalog;
	CLEANUP(vector_fini) VECTOR(const struct image_lack *) lacks = { 0 };

	for (frame_id id = 0; id < key_set_count(&catalog->frames); id++)
		if (catalog_frame(catalog, id)->flags & FRAME_IS_INTERPRETER)
			assessment->images[catalog_frame(catalog, id)->image].was_read = true;
	for (path_id id = 1; id < profile->paths.count; id++) {
		const struct path *path = profile_path(profile, id);
		const function_id function = profile_path_function(profile, id);

		while (lacks.count <= function) {
			const struct image_lack *lack = interpreter_lack(
				profile_function(profile, (function_id)lacks.count));

			vector_push(&lacks, lack);
		}
		assessment->interpreters[id] = assessment->interpreters[path->callers];
		if (lacks.items[function]) {
			assessment->interpreters[id] = path->location;
			costs_of(assessment, path->location)->interpreter = lacks.items[function];
		}
	}
}

static void count_unread(const struct assessment *assessment, const struct entry *entry)
{
	const location_id location = assessment->interpreters[entry->path];

	/* These are counted as cut, with their own causes. */
	if (!location || entry->end == STACK_RUNTIME_NOT_HELD ||
	    entry->end == STACK_RUNTIME_DOUBTED || entry->end == STACK_RUNTIME_WAIT_MISSED)
		return;

	struct image_costs *costs = costs_of(assessment, location);

	if (!costs->was_read)
		weight_add(&costs->unread, &entry->weight);
}

double stack_counts_whole_percent(const struct stack_counts *counts)
{
	const uint64_t judged = stack_counts_judged(counts);

	if (counts->whole.value == judged)
		return 100;
	return MIN(floor(1e4 * (double)counts->whole.value / (double)judged), 9999) / 100;
}

void stack_counts_add(struct stack_counts *counts, const struct entry *entry)
{
	if (entry->flags & ENTRY_CUT)
		weight_add(&counts->cut, &entry->weight);
	else if (entry->end == STACK_ROOT)
		weight_add(entry->flags & ENTRY_STITCHED ? &counts->stitched : &counts->whole,
			   &entry->weight);
	else if (entry->end == STACK_UNJUDGED)
		weight_add(&counts->unjudged, &entry->weight);
}

static void count_entry(struct stack_counts *counts, const struct assessment *assessment,
			const struct profile_event *event, const struct entry *entry)
{
	const struct profile *profile = assessment->profile;

	stack_counts_add(counts, entry);
	count_unread(assessment, entry);
	if (entry->flags & ENTRY_CUT) {
		struct image_costs *costs =
			costs_of(assessment, assessment->outermost[entry->path]);

		weight_add(&costs->weights[entry->end], &entry->weight);
		costs->counters[entry->end] = &event->counter;
	}
	for (path_id run = assessment->unnamed[entry->path]; run;
	     run = assessment->unnamed[profile_path(profile, run)->callers]) {
		struct image_costs *costs =
			costs_of(assessment, profile_path(profile, run)->location);

		if (costs->last_unnamed != entry)
			weight_add(&costs->weights[LACKS_NAMES], &entry->weight);
		costs->last_unnamed = entry;
	}
}

/* What is left to do where cgrec did walk while recording. NULL if the usual remedy holds. */
static const char *remedy_after_walking(const struct profile_facts *facts,
					const struct counter *counter, unsigned end)
{
	if (end == STACK_CHAIN_ENDED)
		return "build it with -fasynchronous-unwind-tables, or " FIND_FILES;
	if (end == STACK_UNCHECKED)
		return FIND_FILES;
	if (end != STACK_DUMP_EXHAUSTED)
		return NULL;
	/* That sampler holds no thread, and has no chain from the kernel. */
	if (text_equal(facts->sampler, SAMPLER_NAME_PRELOAD))
		return "record with perf events; see cgrec --check";
	if (counter->frequency > FASTEST_HELD_RATE)
		return "record with -F 10000 or less, or " KEEP_FRAME_POINTERS;
	return KEEP_FRAME_POINTERS;
}

static struct image_lack explain(const struct profile *profile, image_id image, unsigned end,
				 const struct counter *counter)
{
	const struct profile_facts *facts = &profile->facts;
	const char *remedy = NULL;

	if (end == LACKS_NAMES)
		return symbolize_explain(profile->images, image);
	if (end == STACK_NO_IMAGE && catalog_image(profile->catalog, image)->kind != IMAGE_FILE)
		return stack_ends[STACK_BAD_ADDRESS];
	if (counter->call_graph == CALL_GRAPH_GIVEN && end == STACK_CHAIN_ENDED)
		return (struct image_lack){ .cause = "the input marks it as cut",
					    .remedy =
						    "report from the recording itself to see why" };
	if (*facts->sampler &&
	    (counter->call_graph == CALL_GRAPH_AUTO ||
	     (text_equal(facts->sampler, SAMPLER_NAME_PRELOAD) && end == STACK_DUMP_EXHAUSTED)))
		remedy = remedy_after_walking(facts, counter, end);
	return (struct image_lack){ .cause = stack_ends[end].cause,
				    .remedy = remedy ? remedy : stack_ends[end].remedy };
}

static void list_missing(struct quality *quality, const struct assessment *assessment, image_id id)
{
	const struct profile *profile = assessment->profile;
	const struct image_costs *costs = &assessment->images[id];

	for (unsigned end = 0; end < STACK_END_COUNT; end++) {
		const bool is_unread = end == LACKS_NAMES && costs->interpreter && !costs->was_read;
		const struct weight weight = is_unread ? costs->unread : costs->weights[end];

		if (!weight.samples && !weight.value)
			continue;

		const struct image_lack lack =
			is_unread ? *costs->interpreter
				  : explain(profile, id, end, costs->counters[end]);
		const struct image *image = catalog_image(profile->catalog, id);

		vector_push(&quality->missing,
			    (struct missing_data){
				    .library = costs->library,
				    .path = catalog_text(profile->catalog, image->path),
				    .build_id = catalog_text(profile->catalog, image->build_id),
				    .what = end == LACKS_NAMES ? "names" : "callers",
				    .cause = lack.cause,
				    .remedy = lack.remedy,
				    .weight = weight,
			    });
	}
}

static int compare_gaps_by_samples(const void *left, const void *right)
{
	const struct missing_data *a = left, *b = right;
	const int order = strcmp(a->library, b->library);

	if (a->weight.samples != b->weight.samples)
		return COMPARE(b->weight.samples, a->weight.samples);
	return order ? order : strcmp(a->cause, b->cause);
}

static int compare_gaps_by_value(const void *left, const void *right)
{
	const struct missing_data *a = left, *b = right;

	if (a->weight.value != b->weight.value)
		return COMPARE(b->weight.value, a->weight.value);
	return compare_gaps_by_samples(a, b);
}

void quality_assess(struct quality *quality, const struct profile *profile,
		    const struct profile_event *only)
{
	const uint32_t image_count = key_set_count(&profile->catalog->images);
	AUTO_FREE struct image_costs *images = xcalloc(image_count, sizeof *images);
	AUTO_FREE location_id *outermost = xcalloc(profile->paths.count, sizeof *outermost);
	AUTO_FREE path_id *unnamed = xcalloc(profile->paths.count, sizeof *unnamed);
	AUTO_FREE location_id *interpreters = xcalloc(profile->paths.count, sizeof *interpreters);
	struct assessment assessment = { profile, images, outermost, unnamed, interpreters };

	index_paths(&assessment);
	index_interpreters(&assessment);
	vector_for_each(event, &profile->events) {
		for (size_t i = 0; (!only || event == only) && i < event->entries.count; i++)
			count_entry(&quality->stacks, &assessment, event, &event->entries.items[i]);
		for (size_t i = 0; !only && i < event->idle_entries.count; i++)
			count_entry(&quality->stacks, &assessment, event,
				    &event->idle_entries.items[i]);
	}
	for (image_id id = 0; id < image_count; id++)
		list_missing(quality, &assessment, id);
	vector_sort(&quality->missing, only ? compare_gaps_by_value : compare_gaps_by_samples);
}
