#include "import/text/script_line.h"

#include "import/text/frames.h"

/* The widths to which perf pads these columns. */
enum {
	ADDRESS_WIDTH = 16,
	PERIOD_WIDTH = 10,
	/* More than a command's name and the fields before the time can have. */
	LEADING_WORD_LIMIT = 16,
	FRACTION_DIGITS = 9,
	USUAL_FRACTION_DIGITS = 6,
};

static bool read_time(struct span word, uint64_t *time)
{
	uint64_t seconds, fraction;

	if (!span_cut_suffix(&word, ":") ||
	    !span_read_decimal(span_cut_until(&word, '.'), &seconds) ||
	    span_length(word) > FRACTION_DIGITS || !span_read_decimal(word, &fraction))
		return false;
	for (size_t digits = span_length(word); digits < FRACTION_DIGITS; digits++)
		fraction *= 10;
	*time = seconds * NS_PER_SECOND + fraction;
	return true;
}

static bool read_id(struct span word, uint32_t *id)
{
	uint64_t value = TASK_NOT_GIVEN;

	if (!span_equals(word, "-1") && (!span_read_decimal(word, &value) || value > UINT32_MAX))
		return false;
	*id = (uint32_t)value;
	return true;
}

/* A lone number is the tid by default, and says nothing of the process. */
static bool read_task(struct span word, struct script_header *header)
{
	uint32_t pid, tid;

	if (!read_id(span_cut_until(&word, '/'), &pid))
		return false;
	if (span_is_empty(word)) {
		tid = pid;
		pid = tid ? TASK_NOT_GIVEN : 0;
	} else if (!read_id(word, &tid)) {
		return false;
	}
	header->pid = pid;
	header->tid = tid;
	return true;
}

static bool read_cpu(struct span word, uint32_t *cpu)
{
	if (!span_starts_with(word, "[") || !span_cut_suffix(&word, "]"))
		return false;
	word.start++;
	return span_equals(word, "-01") || read_id(word, cpu);
}

static bool consists_of(struct span word, const char *characters)
{
	for (const char *at = word.start; at < word.end; at++)
		if (!*at || !strchr(characters, *at))
			return false;
	return !span_is_empty(word);
}

/* Removes the time of day ("2024-01-31 12:00:00.000000") and the letters of the misc field. */
static void cut_extras(struct span *text)
{
	struct script_header ignored;
	struct span rest = *text;
	struct span word = span_cut_last_word(&rest);

	if (span_contains(word, ":") && consists_of(word, "0123456789:.") &&
	    consists_of(span_cut_last_word(&rest), "0123456789-"))
		*text = rest;
	rest = *text;
	if (!consists_of(span_cut_last_word(&rest), "KUHGgMESp"))
		return;

	struct span before = rest;

	word = span_cut_last_word(&before);
	if (read_cpu(word, &ignored.cpu) || read_task(word, &ignored))
		*text = rest;
}

/* Reads "COMM PID/TID [CPU]" from its end. True if it had a task or a CPU. */
static bool read_origin(struct span text, struct script_header *header)
{
	cut_extras(&text);

	struct span rest = text;
	const bool has_cpu = read_cpu(span_cut_last_word(&rest), &header->cpu);

	if (has_cpu)
		text = rest;
	rest = text;

	const bool has_task = read_task(span_cut_last_word(&rest), header);

	header->comm = span_trim(has_task ? rest : text);
	return has_cpu || has_task;
}

/* With no time before it, only its width tells a period from a pid. */
static void cut_period(struct span *text, struct script_header *header)
{
	struct span rest = *text;
	const struct span word = span_cut_last_word(&rest);
	const struct span before = span_trim(rest);
	const char *column = span_is_empty(before) ? rest.start : before.end + 1;

	if (word.end - column >= PERIOD_WIDTH && span_read_decimal(word, &header->period))
		*text = rest;
}

/* From the last address that fills its column; one before it is that of the data. */
static struct span find_frame(struct span text, bool starts_line)
{
	struct span frame = { text.end, text.end };
	uint64_t address;

	for (; !span_is_empty(text); starts_line = false) {
		const char *column = text.start;
		const struct span word = span_cut_first_word(&text);

		if (word.end - column >= ADDRESS_WIDTH + starts_line &&
		    span_read_hex(word, &address))
			frame.start = column;
	}
	return frame;
}

static bool is_event(struct span word)
{
	return span_length(word) > 1 && word.end[-1] == ':';
}

/* Text that was pasted may have lost its padding, and a tracepoint has its fields here. */
static void read_frame_after_event(struct span rest, struct script_header *header)
{
	struct script_frame frame;

	header->frame = find_frame(rest, false);
	if (span_is_empty(header->frame) && script_parse_frame(rest, &frame) &&
	    !span_is_empty(frame.image) && (*frame.image.start == '/' || *frame.image.start == '['))
		header->frame = rest;
}

static void read_after_time(struct span rest, struct script_header *header)
{
	struct span after = rest;
	struct span word = span_cut_first_word(&after);
	struct span next = after;

	if (span_starts_with(word, "PERF_RECORD_")) {
		header->record = span_trim(rest);
		return;
	}
	if ((word.end - rest.start < ADDRESS_WIDTH || is_event(span_cut_first_word(&next))) &&
	    span_read_decimal(word, &header->period)) {
		rest = after;
		word = span_cut_first_word(&after);
	}
	if (is_event(word)) {
		header->event = (struct span){ word.start, word.end - 1 };
		rest = after;
	}
	read_frame_after_event(rest, header);
}

/* A command's name may hold "1.5:", so a time as long as perf's own is preferred. */
static bool parse_with_time(struct span text, struct script_header *header)
{
	struct span rest = text, time = { 0 };

	for (unsigned i = 0; i < LEADING_WORD_LIMIT && !span_is_empty(rest); i++) {
		const struct span word = span_cut_first_word(&rest);
		uint64_t value;

		if (!read_time(word, &value))
			continue;

		const bool is_full = span_length(word) >= strlen("0.:") + USUAL_FRACTION_DIGITS;

		if (is_full || !time.start) {
			time = word;
			header->time = value;
			header->has_full_time = is_full;
		}
		if (is_full)
			break;
	}
	if (!time.start)
		return false;
	read_origin((struct span){ text.start, time.start }, header);
	read_after_time((struct span){ time.end, text.end }, header);
	return true;
}

/* Only a frame follows an event, unless it is a tracepoint; "tmux: server" is a command. */
static bool may_follow_event(struct span event, struct span rest)
{
	struct span name = { event.start, event.end - 1 };
	uint64_t address;

	return span_is_empty(span_trim(rest)) || span_contains(name, ":") ||
	       span_read_hex(span_cut_first_word(&rest), &address);
}

/* A command's name may end in a colon too, so an event that follows a task is preferred. */
static bool parse_with_event(struct span text, struct script_header *header)
{
	const struct script_header blank = *header;
	struct span rest = text;
	bool found = false;

	for (unsigned i = 0; i < LEADING_WORD_LIMIT && !span_is_empty(rest); i++) {
		const struct span word = span_cut_first_word(&rest);
		struct span before = { text.start, word.start };
		const bool is_record = span_starts_with(word, "PERF_RECORD_");
		struct script_header trial = blank;

		if (!is_event(word) && !is_record)
			continue;
		cut_period(&before, &trial);
		trial.certain = read_origin(before, &trial) || trial.period || is_record;
		if (!trial.certain && !may_follow_event(word, rest))
			continue;
		*header = trial;
		found = true;
		if (is_record) {
			header->record = (struct span){ word.start, text.end };
			break;
		}
		header->event = (struct span){ word.start, word.end - 1 };
		read_frame_after_event(rest, header);
		if (header->certain)
			break;
	}
	return found;
}

void script_parse_header(struct span text, struct script_header *header)
{
	*header = (struct script_header){ .pid = TASK_NOT_GIVEN,
					  .tid = TASK_NOT_GIVEN,
					  .cpu = CPU_UNKNOWN };
	header->certain = parse_with_time(text, header);
	if (header->certain || parse_with_event(text, header))
		return;
	header->frame = find_frame(text, true);
	text.end = header->frame.start;
	cut_period(&text, header);
	read_origin(text, header);
}

/* Removes "+0x1f". */
static void cut_offset(struct span *name)
{
	const char *plus =
		span_length(*name) ? memrchr(name->start, '+', span_length(*name)) : NULL;
	uint64_t offset;

	if (plus && plus > name->start &&
	    span_starts_with((struct span){ plus, name->end }, "+0x") &&
	    span_read_hex((struct span){ plus + strlen("+0x"), name->end }, &offset))
		name->end = plus;
}

static const char *find_closing(const char *open, const char *end)
{
	size_t depth = 0;

	for (const char *at = open; at < end; at++) {
		depth += *at == '(';
		if (*at == ')' && !--depth)
			return at;
	}
	return NULL;
}

/*
 * A C++ symbol has brackets of its own, and other fields may follow. So the image is the first
 * bracket after a blank that holds a path, or else one at the very end that holds a plain word.
 */
static struct span cut_image(struct span *text)
{
	const char *last = NULL;

	for (const char *at = text->start; at + 2 < text->end; at++) {
		if (at[0] != ' ' || at[1] != '(')
			continue;
		last = at + 1;
		if (at[2] == '/' || at[2] == '[')
			break;
	}

	const char *close = last ? find_closing(last, text->end) : NULL;
	const bool is_path = last && (last[1] == '/' || last[1] == '[');

	if (is_path && !close && text->end[-1] == ')')
		close = text->end - 1;
	if (!close)
		return (struct span){ text->end, text->end };

	const struct span image = { last + 1, close };

	if (!is_path && (close + 1 != text->end || span_contains(image, " ")))
		return (struct span){ text->end, text->end };
	text->end = last;
	return image;
}

bool script_parse_frame(struct span text, struct script_frame *frame)
{
	if (!span_read_hex(span_cut_first_word(&text), &frame->address))
		return false;
	frame->inlined = span_cut_suffix(&text, " (inlined)");
	frame->image = cut_image(&text);
	frame->symbol = span_trim(text);
	cut_offset(&frame->image);
	cut_offset(&frame->symbol);
	if (span_equals(frame->symbol, "[unknown]"))
		frame->symbol.end = frame->symbol.start;
	return true;
}

bool script_parse_source(struct span text, struct script_source *source)
{
	uint64_t line;

	if (!span_starts_with(text, "  "))
		return false;
	*source = (struct script_source){ .inlined = span_cut_suffix(&text, " (inlined)") };
	text = span_trim(text);

	const char *colon = span_length(text) ? memrchr(text.start, ':', span_length(text)) : NULL;

	/* Without a line, perf prints IMAGE[ADDRESS] or SYMBOL+OFFSET. */
	if (!colon || !span_read_decimal((struct span){ colon + 1, text.end }, &line))
		return !span_contains(text, " ") &&
		       (span_contains(text, "+") || span_cut_suffix(&text, "]"));
	if (line && line <= UINT32_MAX) {
		source->file = (struct span){ text.start, colon };
		source->line = (uint32_t)line;
	}
	return true;
}
