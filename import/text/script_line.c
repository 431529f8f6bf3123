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

static bool read_time(struct scan word, uint64_t *time)
{
	uint64_t seconds, fraction;

	if (!scan_back_text(&word, ":") || !scan_is_decimal(scan_field(&word, '.'), &seconds) ||
	    scan_length(word) > FRACTION_DIGITS || !scan_is_decimal(word, &fraction))
		return false;
	for (size_t digits = scan_length(word); digits < FRACTION_DIGITS; digits++)
		fraction *= 10;
	*time = seconds * NS_PER_SECOND + fraction;
	return true;
}

static bool read_id(struct scan word, uint32_t *id)
{
	uint64_t value = TASK_NOT_GIVEN;

	if (!scan_equals(word, "-1") && (!scan_is_decimal(word, &value) || value > UINT32_MAX))
		return false;
	*id = (uint32_t)value;
	return true;
}

/* A lone number is the tid by default, and says nothing of the process. */
static bool read_task(struct scan word, struct script_header *header)
{
	uint32_t pid, tid;

	if (!read_id(scan_field(&word, '/'), &pid))
		return false;
	if (scan_is_empty(word)) {
		tid = pid;
		pid = tid ? TASK_NOT_GIVEN : 0;
	} else if (!read_id(word, &tid)) {
		return false;
	}
	header->pid = pid;
	header->tid = tid;
	return true;
}

static bool read_cpu(struct scan word, uint32_t *cpu)
{
	if (!scan_starts_with(word, "[") || !scan_back_text(&word, "]"))
		return false;
	word.at++;
	return scan_equals(word, "-01") || read_id(word, cpu);
}

static bool consists_of(struct scan word, const char *characters)
{
	for (const char *at = word.at; at < word.end; at++)
		if (!*at || !strchr(characters, *at))
			return false;
	return !scan_is_empty(word);
}

/* Removes the time of day ("2024-01-31 12:00:00.000000") and the letters of the misc field. */
static void cut_extras(struct scan *text)
{
	struct script_header ignored;
	struct scan rest = *text;
	struct scan word = scan_back_word(&rest);

	if (scan_contains(word, ":") && consists_of(word, "0123456789:.") &&
	    consists_of(scan_back_word(&rest), "0123456789-"))
		*text = rest;
	rest = *text;
	if (!consists_of(scan_back_word(&rest), "KUHGgMESp"))
		return;

	struct scan before = rest;

	word = scan_back_word(&before);
	if (read_cpu(word, &ignored.cpu) || read_task(word, &ignored))
		*text = rest;
}

/* Reads "COMM PID/TID [CPU]" from its end. True if it had a task or a CPU. */
static bool read_origin(struct scan text, struct script_header *header)
{
	cut_extras(&text);

	struct scan rest = text;
	const bool has_cpu = read_cpu(scan_back_word(&rest), &header->cpu);

	if (has_cpu)
		text = rest;
	rest = text;

	const bool has_task = read_task(scan_back_word(&rest), header);

	header->comm = scan_trim(has_task ? rest : text);
	return has_cpu || has_task;
}

/* With no time before it, only its width tells a period from a pid. */
static void cut_period(struct scan *text, struct script_header *header)
{
	struct scan rest = *text;
	const struct scan word = scan_back_word(&rest);
	const struct scan before = scan_trim(rest);
	const char *column = scan_is_empty(before) ? rest.at : before.end + 1;

	if (word.end - column >= PERIOD_WIDTH && scan_is_decimal(word, &header->period))
		*text = rest;
}

/* From the last address that fills its column; one before it is that of the data. */
static struct scan find_frame(struct scan text, bool starts_line)
{
	struct scan frame = { text.end, text.end };
	uint64_t address;

	for (; !scan_is_empty(text); starts_line = false) {
		const char *column = text.at;
		const struct scan word = scan_next_word(&text);

		if (word.end - column >= ADDRESS_WIDTH + starts_line && scan_is_hex(word, &address))
			frame.at = column;
	}
	return frame;
}

static bool is_event(struct scan word)
{
	return scan_length(word) > 1 && word.end[-1] == ':';
}

/* Text that was pasted may have lost its padding, and a tracepoint has its fields here. */
static void read_frame_after_event(struct scan rest, struct script_header *header)
{
	struct script_frame frame;

	header->frame = find_frame(rest, false);
	if (scan_is_empty(header->frame) && script_parse_frame(rest, &frame) &&
	    !scan_is_empty(frame.image) && (*frame.image.at == '/' || *frame.image.at == '['))
		header->frame = rest;
}

static void read_after_time(struct scan rest, struct script_header *header)
{
	struct scan after = rest;
	struct scan word = scan_next_word(&after);
	struct scan next = after;

	if (scan_starts_with(word, "PERF_RECORD_")) {
		header->record = scan_trim(rest);
		return;
	}
	if ((word.end - rest.at < ADDRESS_WIDTH || is_event(scan_next_word(&next))) &&
	    scan_is_decimal(word, &header->period)) {
		rest = after;
		word = scan_next_word(&after);
	}
	if (is_event(word)) {
		header->event = (struct scan){ word.at, word.end - 1 };
		rest = after;
	}
	read_frame_after_event(rest, header);
}

/* A command's name may hold "1.5:", so a time as long as perf's own is preferred. */
static bool parse_with_time(struct scan text, struct script_header *header)
{
	struct scan rest = text, time = { 0 };

	for (unsigned i = 0; i < LEADING_WORD_LIMIT && !scan_is_empty(rest); i++) {
		const struct scan word = scan_next_word(&rest);
		uint64_t value;

		if (!read_time(word, &value))
			continue;

		const bool is_full = scan_length(word) >= strlen("0.:") + USUAL_FRACTION_DIGITS;

		if (is_full || !time.at) {
			time = word;
			header->time = value;
			header->has_full_time = is_full;
		}
		if (is_full)
			break;
	}
	if (!time.at)
		return false;
	read_origin((struct scan){ text.at, time.at }, header);
	read_after_time((struct scan){ time.end, text.end }, header);
	return true;
}

/* Only a frame follows an event, unless it is a tracepoint; "tmux: server" is a command. */
static bool may_follow_event(struct scan event, struct scan rest)
{
	struct scan name = { event.at, event.end - 1 };
	uint64_t address;

	return scan_is_empty(scan_trim(rest)) || scan_contains(name, ":") ||
	       scan_is_hex(scan_next_word(&rest), &address);
}

/* A command's name may end in a colon too, so an event that follows a task is preferred. */
static bool parse_with_event(struct scan text, struct script_header *header)
{
	const struct script_header blank = *header;
	struct scan rest = text;
	bool found = false;

	for (unsigned i = 0; i < LEADING_WORD_LIMIT && !scan_is_empty(rest); i++) {
		const struct scan word = scan_next_word(&rest);
		struct scan before = { text.at, word.at };
		const bool is_record = scan_starts_with(word, "PERF_RECORD_");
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
			header->record = (struct scan){ word.at, text.end };
			break;
		}
		header->event = (struct scan){ word.at, word.end - 1 };
		read_frame_after_event(rest, header);
		if (header->certain)
			break;
	}
	return found;
}

void script_parse_header(struct scan text, struct script_header *header)
{
	*header = (struct script_header){ .pid = TASK_NOT_GIVEN,
					  .tid = TASK_NOT_GIVEN,
					  .cpu = CPU_UNKNOWN };
	header->certain = parse_with_time(text, header);
	if (header->certain || parse_with_event(text, header))
		return;
	header->frame = find_frame(text, true);
	text.end = header->frame.at;
	cut_period(&text, header);
	read_origin(text, header);
}

/* Removes "+0x1f". */
static void cut_offset(struct scan *name)
{
	const char *plus = scan_length(*name) ? memrchr(name->at, '+', scan_length(*name)) : NULL;
	uint64_t offset;

	if (plus && plus > name->at && scan_starts_with((struct scan){ plus, name->end }, "+0x") &&
	    scan_is_hex((struct scan){ plus + strlen("+0x"), name->end }, &offset))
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
static struct scan cut_image(struct scan *text)
{
	const char *last = NULL;

	for (const char *at = text->at; at + 2 < text->end; at++) {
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
		return (struct scan){ text->end, text->end };

	const struct scan image = { last + 1, close };

	if (!is_path && (close + 1 != text->end || scan_contains(image, " ")))
		return (struct scan){ text->end, text->end };
	text->end = last;
	return image;
}

bool script_parse_frame(struct scan text, struct script_frame *frame)
{
	if (!scan_is_hex(scan_next_word(&text), &frame->address))
		return false;
	frame->inlined = scan_back_text(&text, " (inlined)");
	frame->image = cut_image(&text);
	frame->symbol = scan_trim(text);
	cut_offset(&frame->image);
	cut_offset(&frame->symbol);
	if (scan_equals(frame->symbol, "[unknown]"))
		frame->symbol.end = frame->symbol.at;
	return true;
}

bool script_parse_source(struct scan text, struct script_source *source)
{
	uint64_t line;

	if (!scan_starts_with(text, "  "))
		return false;
	*source = (struct script_source){ .inlined = scan_back_text(&text, " (inlined)") };
	text = scan_trim(text);

	const char *colon = scan_length(text) ? memrchr(text.at, ':', scan_length(text)) : NULL;

	/* Without a line, perf prints IMAGE[ADDRESS] or SYMBOL+OFFSET. */
	if (!colon || !scan_is_decimal((struct scan){ colon + 1, text.end }, &line))
		return !scan_contains(text, " ") &&
		       (scan_contains(text, "+") || scan_back_text(&text, "]"));
	if (line && line <= UINT32_MAX) {
		source->file = (struct scan){ text.at, colon };
		source->line = (uint32_t)line;
	}
	return true;
}
