#include "import/text/folded.h"

#include "import/text/frames.h"
#include "libsample/facts.h"

#define TOTAL_LIMIT (UINT64_C(1) << 62)

struct folded_line {
	struct scan stack;
	uint64_t count;
	bool rounded;
};

/* Which variant of the format this is, which only several lines together can tell. */
struct dialect {
	bool command_first;
	bool two_counts;     /* before and after, for a differential flame graph */
	uint64_t first_line; /* those before it are titles that end in a number */
};

struct folded {
	struct source source;
	struct lines *lines;
	struct catalog *catalog;
	struct dialect dialect;
	counter_id counter;
	image_id image;
	named_frame_list frames;
	VECTOR(frame_id) frames_by_name;
	uint64_t total;
	const char *note; /* given as a fact, and not yet as a warning */
	bool rounded;
	bool ended;
};

static bool cut_count(struct scan *text, struct folded_line *parsed)
{
	struct scan fraction = scan_back_word(text);
	const struct scan whole = scan_field(&fraction, '.');
	uint64_t digits = 0;

	if (!scan_is_decimal(whole, &parsed->count) || parsed->count >= TOTAL_LIMIT ||
	    (!scan_is_empty(fraction) && !scan_is_decimal(fraction, &digits)))
		return false;
	parsed->rounded = digits;
	parsed->count += digits && *fraction.at >= '5';
	*text = scan_trim(*text);
	return !scan_is_empty(*text);
}

static bool parse_line(const struct line *line, struct folded_line *parsed)
{
	parsed->stack = line_scan(line);
	return cut_count(&parsed->stack, parsed) && !memchr(line->text, 0, line->length);
}

/* A name may start with # too. The semicolons of a comment are those of prose. */
static bool parse_stack(const struct line *line, struct folded_line *parsed)
{
	return parse_line(line, parsed) &&
	       (LIKELY(*parsed->stack.at != '#') ||
		(scan_contains(parsed->stack, ";") && !scan_contains(parsed->stack, "; ")));
}

/* One that ends in a number may be a stack, so it cannot be passed over without a word. */
static bool is_comment(const struct line *line)
{
	struct folded_line parsed;

	return line_is_comment(line) && !parse_line(line, &parsed);
}

bool folded_recognise(struct lines *preview)
{
	uint64_t stacks = 0, nested = 0, others = 0;
	struct folded_line parsed;
	struct line line;

	while (lines_next(preview, &line)) {
		if (!parse_stack(&line, &parsed)) {
			others += !line_is_comment(&line);
			continue;
		}
		stacks++;
		nested += scan_contains(parsed.stack, ";");
	}
	return nested ? stacks * 2 >= others : stacks && !others;
}

static bool starts_thread(struct scan name)
{
	static const char *const roots[] = {
		"_start",	  "[cut]",
		"[unknown]",	  "start_thread",
		"thread_start",	  "clone",
		"clone3",	  "GI___clone",
		"GI___clone3",	  "libc_start_main",
		"ret_from_fork",  "ret_from_fork_asm",
		"runtime.goexit", "runtime.goexit.abi0",
	};

	scan_back_text(&name, "_[k]");
	if (scan_starts_with(name, "__"))
		name.at += 2;
	for (size_t i = 0; i < ARRAY_COUNT(roots); i++)
		if (scan_equals(name, roots[i]))
			return true;
	return scan_starts_with(name, "libc.so.6+0x");
}

/* As "Profile of May 3" does. "<module> (a.py:1) 3" ends as only a function can. */
static bool reads_as_prose(struct scan stack)
{
	return scan_contains(stack, " ") && !scan_contains(stack, ";") && stack.end[-1] != ')' &&
	       stack.end[-1] != ']';
}

/* Prose above the first nested stack is left out, unless such names do start stacks here. */
static uint64_t find_first_line(struct lines *lines, bool two_counts)
{
	CLEANUP(lines_freep) struct lines *preview = lines_preview(lines);
	CLEANUP(string_set_fini) struct string_set roots = { 0 };
	string_id last_title = 0;
	struct folded_line parsed;
	uint64_t first = 0;
	bool nests = false;

	for (struct line line; lines_next(preview, &line);) {
		if (!parse_stack(&line, &parsed) ||
		    (two_counts && !cut_count(&parsed.stack, &parsed)))
			continue;

		const bool is_title = !first && reads_as_prose(parsed.stack);
		const struct scan root = scan_field(&parsed.stack, ';');
		const string_id id = string_set_intern_bytes(&roots, root.at, scan_length(root));

		if (is_title) {
			last_title = MAX(last_title, id);
			continue;
		}
		if (id && id <= last_title)
			return 0;
		first = first ? first : line.number;
		nests |= !scan_is_empty(parsed.stack);
	}
	return nests ? first : 0;
}

/* Nothing calls the start of a thread, so a name that often stands above one is a command. */
static struct dialect detect_dialect(struct lines *lines)
{
	CLEANUP(lines_freep) struct lines *preview = lines_preview(lines);
	uint64_t stacks = 0, with_two_counts = 0, roots_first = 0, roots_second = 0;
	struct folded_line parsed;
	struct line line;

	while (lines_next(preview, &line)) {
		if (!parse_stack(&line, &parsed))
			continue;

		struct scan rest = parsed.stack;

		stacks++;
		with_two_counts += cut_count(&rest, &parsed);
		if (starts_thread(scan_field(&parsed.stack, ';')))
			roots_first++;
		else if (starts_thread(scan_field(&parsed.stack, ';')))
			roots_second++;
	}

	const bool two_counts = stacks > 1 && with_two_counts == stacks;

	return (struct dialect){ .command_first = !roots_first && roots_second * 4 > stacks,
				 .two_counts = two_counts,
				 .first_line = find_first_line(lines, two_counts) };
}

static struct named_frame read_frame(struct folded *folded, struct scan name)
{
	struct named_frame frame = { .image = folded->image };

	frame.inlined = scan_back_text(&name, "_[i]");
	frame.in_kernel = scan_back_text(&name, "_[k]");
	frame.inlined |= scan_back_text(&name, "_[i]");
	frame.function = name_intern(name, folded->catalog);
	if (frame.in_kernel || frame.inlined)
		return frame;
	vector_extend_to(&folded->frames_by_name, frame.function + 1u);

	frame_id *known = &folded->frames_by_name.items[frame.function];

	if (!*known)
		*known = named_frame_intern(&frame, folded->catalog);
	frame.alone = *known;
	return frame;
}

static void read_stack(struct folded *folded, struct scan stack, struct event *event)
{
	if (folded->dialect.command_first) {
		event->task.comm = name_intern(scan_field(&stack, ';'), folded->catalog);
		if (scan_starts_with(stack, "[cut];")) {
			scan_field(&stack, ';');
			event->sample.end = STACK_CHAIN_ENDED;
		}
	}
	folded->frames.count = 0;
	while (!scan_is_empty(stack) && folded->frames.count <= STACK_DEPTH_LIMIT) {
		const char *separator = memrchr(stack.at, ';', scan_length(stack));
		const struct scan name = { separator ? separator + 1 : stack.at, stack.end };

		if (!scan_is_empty(name))
			vector_push(&folded->frames, read_frame(folded, name));
		stack.end = separator ? separator : stack.at;
	}
	named_frames_make_stack(&folded->frames, folded->catalog, &event->sample);
}

static bool next_sample(struct folded *folded, struct event *event)
{
	struct folded_line parsed, before;
	struct line line;

	while (lines_next(folded->lines, &line)) {
		if (is_comment(&line))
			continue;
		if (line.number < folded->dialect.first_line || !parse_stack(&line, &parsed) ||
		    parsed.count >= TOTAL_LIMIT - folded->total ||
		    (folded->dialect.two_counts && !cut_count(&parsed.stack, &before))) {
			lines_reject(folded->lines, &line);
			continue;
		}
		folded->rounded |= parsed.rounded;
		folded->total += parsed.count;
		if (!parsed.count)
			continue;
		event->kind = EVENT_SAMPLE;
		event->task = (struct task){ TASK_NOT_GIVEN, TASK_NOT_GIVEN };
		event->sample = (struct sample){ folded->counter, parsed.count, parsed.count };
		read_stack(folded, parsed.stack, event);
		return true;
	}
	return false;
}

static const char *next_note(struct folded *folded)
{
	if (folded->dialect.two_counts) {
		folded->dialect.two_counts = false;
		return "Each line has two counts, as for a differential flame graph; the second is "
		       "reported.";
	}
	if (folded->rounded) {
		folded->rounded = false;
		return "Counts with fractions were rounded to whole numbers.";
	}
	return NULL;
}

static enum pull folded_next(struct source *source, struct event *event, struct error *error)
{
	struct folded *folded = (struct folded *)source;

	(void)error;
	*event = (struct event){ .cpu = CPU_UNKNOWN };
	if (!folded->ended && next_sample(folded, event))
		return PULL_EVENT;
	folded->ended = true;
	/* Each note is a warning too, since exports have no header. */
	if (!folded->note && (folded->note = next_note(folded))) {
		event->kind = EVENT_FACT;
		event->fact = (struct fact){ FACT_NOTE, folded->note };
		return PULL_EVENT;
	}
	event->kind = EVENT_WARNING;
	event->warning = folded->note ? folded->note : lines_next_warning(folded->lines);
	folded->note = NULL;
	return event->warning ? PULL_EVENT : PULL_END;
}

static void folded_free(struct source *source)
{
	struct folded *folded = (struct folded *)source;

	vector_fini(&folded->frames);
	vector_fini(&folded->frames_by_name);
	free(folded);
}

struct source *folded_open(struct lines *lines, struct catalog *catalog)
{
	struct folded *folded = xmalloc(sizeof *folded);
	const struct counter counter = { catalog_intern_text(catalog, "samples"), .period = 1,
					 .call_graph = CALL_GRAPH_GIVEN };

	*folded = (struct folded){
		.source = { folded_next, folded_free },
		.lines = lines,
		.catalog = catalog,
		.dialect = detect_dialect(lines),
		.counter = catalog_intern_counter(catalog, &counter),
		.image = catalog_intern_image(catalog, &(struct image){ IMAGE_NAMED }),
	};
	return &folded->source;
}
