/*
 * Writes the recording that its standard input describes, a statement a line:
 *
 *   fact KEY TEXT            number KEY N            loss CAUSE COUNT
 *   counter KIND FLAGS NAME  task PID TID COMM       set FIELD N
 *   COUNT OUTERMOST;...;INNERMOST                    unsampled PERIOD
 *   process CHANGE PARENT [COMMAND]                  wait LENGTH COUNT FLAGS FRAMES
 *
 * A frame is NAME[@LIBRARY][#FILE:LINE], and may end in _[k] or _[i]; a NAME of ? is unnamed code.
 * In texts, \n is a line feed and \s a semicolon. Enums are given as their numbers.
 */
#include "base/text.h"
#include "libsample/writer.h"

#include <stdio.h>

struct maker {
	struct catalog catalog;
	struct writer *writer;
	struct event event;
	uint64_t period;
	uint32_t frequency; /* of later counters; with 0 they have a fixed period */
};

static const char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++)
		if (*from == '\\' && (from[1] == 'n' || from[1] == 's'))
			*to++ = *++from == 'n' ? '\n' : ';';
		else
			*to++ = *from;
	*to = '\0';
	return text;
}

static string_id intern(struct maker *maker, char *text)
{
	return text ? catalog_intern_text(&maker->catalog, unescape(text)) : 0;
}

static uint64_t take_number(char **rest)
{
	const char *word = strsep(rest, " ");

	return word ? strtoull(word, NULL, 10) : 0;
}

static bool take_suffix(char *text, const char *suffix)
{
	const bool found = text_ends_with(text, suffix);

	if (found)
		text[strlen(text) - strlen(suffix)] = '\0';
	return found;
}

static stack_id push_frame(struct maker *maker, stack_id callers, char *text)
{
	struct catalog *catalog = &maker->catalog;
	const bool inlined = take_suffix(text, "_[i]"), in_kernel = take_suffix(text, "_[k]");
	char *library = strsep(&text, "#"), *name = strsep(&library, "@"),
	     *file = strsep(&text, ":");
	const struct image image = {
		.kind = IMAGE_NAMED,
		.path = library ? intern(maker, library)
				: catalog_intern_text(catalog,
						      in_kernel ? "[kernel.kallsyms]" : "prog"),
	};
	struct place place = { text_equal(name, "?") ? 0 : intern(maker, name), intern(maker, file),
			       (uint32_t)take_number(&text) };
	struct frame frame = { .offset = 0x1000 + 16 * (uint64_t)place.function + place.line,
			       .image = catalog_intern_image(catalog, &image),
			       .flags = in_kernel ? FRAME_IN_KERNEL : 0 };

	if (inlined) {
		const struct stack outer = *catalog_stack(catalog, callers);

		frame = *catalog_frame(catalog, outer.frame);
		place.inlined_into = frame.place;
		callers = outer.callers;
	}
	frame.place = catalog_intern_place(catalog, &place);
	return catalog_push_frame(catalog, callers, catalog_intern_frame(catalog, &frame));
}

/* Samples are a millisecond apart. Where calls are counted, one sample holds them all. */
static void add_samples(struct maker *maker, uint64_t count, char *frames)
{
	struct sample *sample = &maker->event.sample;
	const uint32_t kind = catalog_counter(&maker->catalog, sample->counter)->kind;
	const bool has_calls = kind == COUNTER_CALLS || kind == COUNTER_FUNCTION_TIME;

	for (sample->stack = 0; frames;)
		sample->stack = push_frame(maker, sample->stack, strsep(&frames, ";"));
	sample->calls = has_calls ? count : 0;
	sample->period = maker->period;
	for (uint64_t i = 0; i < (has_calls ? 1 : count); i++) {
		writer_add(maker->writer, &maker->event);
		maker->event.time += NS_PER_MS;
	}
}

static void set_field(struct maker *maker, char *rest)
{
	const char *field = strsep(&rest, " ");
	const uint64_t value = take_number(&rest);

	if (text_equal(field, "period"))
		maker->period = value;
	else if (text_equal(field, "frequency"))
		maker->frequency = (uint32_t)value;
	else if (text_equal(field, "time"))
		maker->event.time = value;
	else if (text_equal(field, "whole-waits"))
		maker->event.sample.wait.count = (uint32_t)value;
	else if (text_equal(field, "cpu"))
		maker->event.cpu = (uint32_t)value;
	else if (text_equal(field, "end"))
		maker->event.sample.end = (enum stack_end)value;
	else if (text_equal(field, "stitched"))
		maker->event.sample.stitched_frames = (uint32_t)value;
	else
		abort();
}

static void set_counter(struct maker *maker, char *rest)
{
	struct counter counter = { .kind = (uint32_t)take_number(&rest),
				   .frequency = maker->frequency,
				   .period = maker->frequency ? 0 : maker->period,
				   .call_graph = CALL_GRAPH_AUTO };

	counter.flags = (uint32_t)take_number(&rest);
	counter.name = intern(maker, rest);
	maker->event.sample.counter = catalog_intern_counter(&maker->catalog, &counter);
}

static void add_wait(struct maker *maker, char *rest)
{
	struct event event = maker->event;

	event.sample = (struct sample){ .counter = event.sample.counter, .end = STACK_ROOT };
	event.sample.wait.length = take_number(&rest);
	event.sample.wait.count = (uint32_t)take_number(&rest);
	event.sample.wait.flags = (uint32_t)take_number(&rest);
	while (rest)
		event.sample.stack = push_frame(maker, event.sample.stack, strsep(&rest, ";"));
	writer_add(maker->writer, &event);
}

static void add_process(struct maker *maker, char *rest)
{
	struct event event = maker->event;

	event.kind = EVENT_PROCESS;
	event.process.change = (enum process_change)take_number(&rest);
	event.process.parent = (uint32_t)take_number(&rest);
	event.process.command = rest ? unescape(rest) : "";
	writer_add(maker->writer, &event);
}

static void obey(struct maker *maker, char *rest)
{
	char *verb = strsep(&rest, " ");
	struct event other = { .kind = EVENT_FACT, .time = maker->event.time };

	if (text_equal(verb, "fact") || text_equal(verb, "number")) {
		other.fact = (struct fact){ strsep(&rest, " "), "" };
		if (text_equal(verb, "fact"))
			other.fact.text = unescape(rest);
		else
			other.fact.number = take_number(&rest);
		writer_add(maker->writer, &other);
	} else if (text_equal(verb, "loss")) {
		other.kind = EVENT_LOSS;
		other.loss.cause = (enum loss_cause)take_number(&rest);
		other.loss.count = take_number(&rest);
		writer_add(maker->writer, &other);
	} else if (text_equal(verb, "unsampled")) {
		other = maker->event;
		other.sample = (struct sample){ .counter = other.sample.counter,
						.period = take_number(&rest),
						.end = STACK_NOT_SAMPLED };
		writer_add(maker->writer, &other);
	} else if (text_equal(verb, "wait")) {
		add_wait(maker, rest);
	} else if (text_equal(verb, "process")) {
		add_process(maker, rest);
	} else if (text_equal(verb, "counter")) {
		set_counter(maker, rest);
	} else if (text_equal(verb, "task")) {
		maker->event.task.pid = (uint32_t)take_number(&rest);
		maker->event.task.tid = (uint32_t)take_number(&rest);
		maker->event.task.comm = intern(maker, rest);
	} else if (text_equal(verb, "set")) {
		set_field(maker, rest);
	} else {
		add_samples(maker, take_number(&verb), rest);
	}
}

int main(void)
{
	struct maker maker = {
		.event = { .kind = EVENT_SAMPLE,
			   .time = 100 * NS_PER_SECOND,
			   .sample = { .count = 1, .end = STACK_ROOT } },
		.period = NS_PER_MS,
		.frequency = 1000,
	};
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };
	char counter[] = "counter 0 1 cpu-clock", task[] = "task 10 10 prog";
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	catalog_init(&maker.catalog);
	maker.writer = writer_new(&maker.catalog);
	obey(&maker, counter);
	obey(&maker, task);
	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		obey(&maker, line);
	}
	chunk_append_file_header(&bytes);
	writer_take_chunk(maker.writer, true, &chunk);
	chunk_pack(&chunk, &bytes);
	writer_free(maker.writer);
	catalog_fini(&maker.catalog);
	return fwrite(bytes.bytes, 1, bytes.size, stdout) != bytes.size;
}
