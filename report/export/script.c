#include "report/export/script.h"

#include "base/text.h"
#include "report/profile/rows.h"

#include <inttypes.h>

enum {
	/*
	 * Most readers count records and ignore periods, so a stack that was already summed gets a
	 * record for each of its samples, as long as the event has no more than this many.
	 */
	REPEAT_LIMIT = 1000 * 1000,
};

const char *const script_field_names[SCRIPT_FIELD_COUNT] = {
	[SCRIPT_COMM] = "comm",	  [SCRIPT_PID] = "pid",		[SCRIPT_TID] = "tid",
	[SCRIPT_CPU] = "cpu",	  [SCRIPT_TIME] = "time",	[SCRIPT_PERIOD] = "period",
	[SCRIPT_EVENT] = "event", [SCRIPT_IP] = "ip",		[SCRIPT_SYM] = "sym",
	[SCRIPT_DSO] = "dso",	  [SCRIPT_SRCLINE] = "srcline", [SCRIPT_TRACE] = "trace",
};

static bool has(unsigned fields, enum script_field field)
{
	return fields & 1u << field;
}

static void append_frame(struct buffer *text, const struct profile *profile, location_id id,
			 unsigned fields)
{
	const struct location *location = profile_location(profile, id);
	const struct function *function = profile_function(profile, location->function);
	const struct frame *frame = catalog_frame(profile->catalog, location->frame);
	const struct image *image = catalog_image(profile->catalog, frame->image);

	if (has(fields, SCRIPT_IP))
		buffer_printf(text, "%16" PRIx64, frame->offset);
	if (has(fields, SCRIPT_SYM))
		buffer_printf(text, " %s", function->name);
	if (!has(fields, SCRIPT_DSO)) {
		buffer_printf(text, "%s\n",
			      has(fields, SCRIPT_SYM) ? function_suffix(function) : "");
		return;
	}
	buffer_append_text(text, " (");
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
	unsigned fields;
	bool hides_callers;
	struct string_set texts;
	string_id *by_location;
};

static void write_stack(FILE *out, const struct profile *profile, path_id path,
			struct frame_lines *lines)
{
	if (!lines->hides_callers || !path)
		putc_unlocked('\n', out);
	else
		path = profile_physical_path(profile, path);
	for (; path; path = profile_path(profile, path)->callers) {
		const location_id location = profile_path(profile, path)->location;
		string_id *line = &lines->by_location[location];

		if (!*line) {
			CLEANUP(buffer_fini) struct buffer text = { 0 };

			buffer_append_byte(&text, lines->hides_callers ? ' ' : '\t');
			append_frame(&text, profile, location, lines->fields);
			if (has(lines->fields, SCRIPT_SRCLINE)) {
				buffer_append_text(&text, "  ");
				rows_append_source_line(&text, profile, location);
				buffer_append_byte(&text, '\n');
			}
			*line = string_set_intern(&lines->texts, buffer_text(&text));
		}
		fputs_unlocked(string_set_text(&lines->texts, *line), out);
	}
	if (!lines->hides_callers)
		putc_unlocked('\n', out);
}

static void write_heading(FILE *out, const struct thread *thread, const struct moment *moment,
			  uint64_t period, const char *event, unsigned fields)
{
	const char *comm = *thread->comm ? thread->comm : "[unknown]";

	/* These would make the line a comment or a frame. */
	if (has(fields, SCRIPT_COMM) && (*comm == '#' || *comm == ' '))
		fprintf(out, "\\x%02x", (unsigned)*comm++);
	if (has(fields, SCRIPT_COMM))
		fprintf(out, "%s ", comm);
	if (has(fields, SCRIPT_PID) && has(fields, SCRIPT_TID))
		fprintf(out, "%5" PRId32 "/%-5" PRId32 " ", (int32_t)thread->pid,
			(int32_t)thread->tid);
	else if (has(fields, SCRIPT_PID) || has(fields, SCRIPT_TID))
		fprintf(out, "%5" PRId32 " ",
			(int32_t)(has(fields, SCRIPT_PID) ? thread->pid : thread->tid));
	if (has(fields, SCRIPT_CPU) && moment->cpu != CPU_UNKNOWN)
		fprintf(out, "[%03" PRIu32 "] ", moment->cpu);
	if (has(fields, SCRIPT_TIME))
		fprintf(out, "%5llu.%06llu: ", moment->time / NS_PER_SECOND,
			moment->time % NS_PER_SECOND / NS_PER_US);
	if (has(fields, SCRIPT_PERIOD))
		fprintf(out, "%10" PRIu64 " ", period);
	if (has(fields, SCRIPT_EVENT))
		fprintf(out, "%s: ", event);
}

bool script_write(FILE *out, const struct profile *profile, unsigned fields, bool hides_callers,
		  struct error *error)
{
	vector_for_each(event, &profile->events)
		if (has(fields, SCRIPT_TRACE) && profile_traits(event)->is_trace) {
			error_set(error, "the fields of %s cannot be printed", event->name);
			return error_remedy(error, "leave out 'trace'");
		}

	struct frame_lines lines = {
		.fields = fields,
		.hides_callers = hides_callers,
		.by_location = xcalloc(profile->locations.count, sizeof *lines.by_location),
	};

	vector_for_each(moment, &profile->moments) {
		const struct profile_event *event = &profile->events.items[moment->event];
		const struct entry *entry = &event->entries.items[moment->entry];
		const bool repeated =
			event->unit == UNIT_SAMPLES && event->total.samples <= REPEAT_LIMIT;
		const uint32_t records =
			repeated || entry->flags & ENTRY_NOT_SAMPLED ? moment->samples : 1;

		for (uint32_t i = 0; i < records; i++) {
			write_heading(out, profile_thread(profile, entry->thread), moment,
				      moment->value / records, event->name, fields);
			if (has(fields, SCRIPT_IP) || has(fields, SCRIPT_SYM) ||
			    has(fields, SCRIPT_DSO) || has(fields, SCRIPT_SRCLINE))
				write_stack(out, profile, entry->path, &lines);
			else
				putc_unlocked('\n', out);
		}
	}
	string_set_fini(&lines.texts);
	free(lines.by_location);
	return true;
}
