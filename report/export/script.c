/* The text of `perf script -F +pid`, which flame graph tools and many viewers read. */
#include "base/text.h"
#include "report/export/export.h"

#include <inttypes.h>

enum {
	/*
	 * Most readers count records and ignore periods, so a stack that was already summed gets a
	 * record for each of its samples, as long as the event has no more than this many.
	 */
	REPEAT_LIMIT = 1000 * 1000,
};

static void append_frame(struct buffer *text, const struct profile *profile, location_id id)
{
	const struct location *location = profile_location(profile, id);
	const struct function *function = profile_function(profile, location->function);
	const struct frame *frame = catalog_frame(profile->catalog, location->frame);
	const struct image *image = catalog_image(profile->catalog, frame->image);

	buffer_printf(text, "\t%16" PRIx64 " %s (", frame->offset, function->name);
	if (function->flags & FUNCTION_INLINED)
		buffer_append_text(text, "inlined");
	else if (image->path)
		text_append_printable(text, catalog_text(profile->catalog, image->path));
	else
		buffer_append_text(text, function->flags & FUNCTION_IN_KERNEL ? "[kernel.kallsyms]"
									      : "[unknown]");
	buffer_append_text(text, ")\n");
}

/* Each location's line is made once. */
struct frame_lines {
	struct string_set texts;
	string_id *by_location;
};

static void write_stack(FILE *out, const struct profile *profile, path_id path,
			struct frame_lines *lines)
{
	for (; path; path = profile_path(profile, path)->callers) {
		const location_id location = profile_path(profile, path)->location;
		string_id *line = &lines->by_location[location];

		if (!*line) {
			CLEANUP(buffer_fini) struct buffer text = { 0 };

			append_frame(&text, profile, location);
			*line = string_set_intern(&lines->texts, buffer_text(&text));
		}
		fputs_unlocked(string_set_text(&lines->texts, *line), out);
	}
	putc_unlocked('\n', out);
}

static void write_heading(FILE *out, const struct thread *thread, const struct moment *moment,
			  uint64_t period, const char *event)
{
	const char *comm = *thread->comm ? thread->comm : "[unknown]";

	/* These would make the line a comment or a frame. */
	if (*comm == '#' || *comm == ' ')
		fprintf(out, "\\x%02x", (unsigned)*comm++);
	fprintf(out, "%s %5" PRId32 "/%-5" PRId32 " ", comm, (int32_t)thread->pid,
		(int32_t)thread->tid);
	if (moment->cpu != CPU_UNKNOWN)
		fprintf(out, "[%03" PRIu32 "] ", moment->cpu);
	fprintf(out, "%5llu.%06llu: %10" PRIu64 " %s: \n", moment->time / NS_PER_SECOND,
		moment->time % NS_PER_SECOND / NS_PER_US, period, event);
}

bool script_write(FILE *out, const struct profile *profile, struct error *error)
{
	struct frame_lines lines = {
		.by_location = xcalloc(profile->locations.count, sizeof *lines.by_location),
	};

	(void)error;
	vector_for_each(moment, &profile->moments) {
		const struct profile_event *event = &profile->events.items[moment->event];
		const struct entry *entry = &event->entries.items[moment->entry];
		const bool repeated =
			event->unit == UNIT_SAMPLES && event->total.samples <= REPEAT_LIMIT;
		const uint32_t records =
			repeated || entry->flags & ENTRY_NOT_SAMPLED ? moment->samples : 1;

		for (uint32_t i = 0; i < records; i++) {
			write_heading(out, profile_thread(profile, entry->thread), moment,
				      moment->value / records, event->name);
			write_stack(out, profile, entry->path, &lines);
		}
	}
	string_set_fini(&lines.texts);
	free(lines.by_location);
	return true;
}
