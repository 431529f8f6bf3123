#include "import/trace/schema.h"

#include "base/text.h"

#define FIELD(name, type)                                                                          \
	{                                                                                          \
		name, sizeof(name) - 1, type, false                                                \
	}
#define OPTIONAL(name, type)                                                                       \
	{                                                                                          \
		name, sizeof(name) - 1, type, true                                                 \
	}
#define NUMBER(name) FIELD(name, FIELD_NUMBER)

typedef struct schema_field field_list[SCHEMA_FIELD_LIMIT + 1];

static const field_list no_fields = { { 0 } };
static const field_list switch_fields = {
	FIELD("prev_comm", FIELD_TEXT), NUMBER("prev_pid"), FIELD("prev_state", FIELD_STATE),
	FIELD("next_comm", FIELD_TEXT), NUMBER("next_pid"),
};
static const field_list task_fields = { FIELD("comm", FIELD_TEXT), NUMBER("pid") };
static const field_list fork_fields = { FIELD("child_comm", FIELD_TEXT), NUMBER("child_pid") };
static const field_list irq_fields = { NUMBER("irq"), OPTIONAL("name", FIELD_TEXT) };
static const field_list softirq_fields = { NUMBER("vec") };
static const field_list frequency_fields = { NUMBER("state"), NUMBER("cpu_id") };
static const field_list entry_fields = { NUMBER("id"), OPTIONAL("args", FIELD_ARGUMENTS) };
static const field_list exit_fields = { NUMBER("ret"), OPTIONAL("id", FIELD_NUMBER) };
static const field_list block_fields = { NUMBER("dev"), NUMBER("sector"), NUMBER("nr_sector"),
					 FIELD("rwbs", FIELD_WORD) };
static const field_list page_fields = { OPTIONAL("pfn", FIELD_NUMBER), NUMBER("order") };
static const field_list call_fields = { FIELD("func", FIELD_FUNCTION), NUMBER("depth") };
static const field_list return_fields = { FIELD("func", FIELD_FUNCTION), NUMBER("depth"),
					  OPTIONAL("calltime", FIELD_HEX),
					  OPTIONAL("rettime", FIELD_HEX) };
static const field_list function_fields = { FIELD("ip", FIELD_FUNCTION),
					    FIELD("parent_ip", FIELD_FUNCTION),
					    OPTIONAL("count", FIELD_NUMBER) };

/* mm_page_free_batched is not here, because its pages come as mm_page_free too. */
static const struct {
	const char *name;
	enum trace_kind kind;
	const struct schema_field *fields;
} known_events[] = {
	{ "sched_switch", TRACE_SWITCH, switch_fields },
	{ "sched_waking", TRACE_WAKING, task_fields },
	{ "sched_wakeup", TRACE_WAKEUP, task_fields },
	{ "sched_wakeup_new", TRACE_WAKEUP, task_fields },
	{ "sched_process_fork", TRACE_FORK, fork_fields },
	{ "sched_process_exit", TRACE_EXIT, task_fields },
	{ "irq_handler_entry", TRACE_IRQ_ENTRY, irq_fields },
	{ "irq_handler_exit", TRACE_IRQ_EXIT, no_fields },
	{ "softirq_entry", TRACE_SOFTIRQ_ENTRY, softirq_fields },
	{ "softirq_exit", TRACE_SOFTIRQ_EXIT, no_fields },
	{ "hrtimer_expire_entry", TRACE_TIMER_ENTRY, no_fields },
	{ "hrtimer_expire_exit", TRACE_TIMER_EXIT, no_fields },
	{ "timer_expire_entry", TRACE_TIMER_ENTRY, no_fields },
	{ "timer_expire_exit", TRACE_TIMER_EXIT, no_fields },
	{ "cpu_frequency", TRACE_FREQUENCY, frequency_fields },
	{ "sys_enter", TRACE_SYSCALL_ENTRY, entry_fields },
	{ "sys_exit", TRACE_SYSCALL_EXIT, exit_fields },
	{ "block_rq_insert", TRACE_BLOCK_INSERT, block_fields },
	{ "block_rq_issue", TRACE_BLOCK_ISSUE, block_fields },
	{ "block_rq_requeue", TRACE_BLOCK_REQUEUE, block_fields },
	{ "block_rq_complete", TRACE_BLOCK_COMPLETE, block_fields },
	{ "mm_page_alloc", TRACE_PAGE_ALLOC, page_fields },
	{ "mm_page_free", TRACE_PAGE_FREE, page_fields },
	{ "mm_page_free_direct", TRACE_PAGE_FREE, page_fields },
	{ "funcgraph_entry", TRACE_CALL, call_fields },
	{ "fgraph_retaddr_entry", TRACE_CALL, call_fields },
	{ "funcgraph_exit", TRACE_RETURN, return_fields },
	{ "function", TRACE_FUNCTION, function_fields },
	{ "func_repeats", TRACE_FUNCTION, function_fields },
};

/* Interrupts with no device handler, which have a NAME_entry and a NAME_exit event each. */
static const char *const vectors[] = {
	"local_timer", "reschedule",   "call_function",	   "call_function_single",
	"irq_work",    "thermal_apic", "x86_platform_ipi", "ipi",
};

static enum trace_kind vector_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(vectors); i++) {
		if (!text_starts_with(name, vectors[i]))
			continue;
		if (text_equal(name + strlen(vectors[i]), "_entry"))
			return TRACE_IRQ_ENTRY;
		if (text_equal(name + strlen(vectors[i]), "_exit"))
			return TRACE_IRQ_EXIT;
	}
	return TRACE_OTHER;
}

/* These events are named after the kernel's function, which for a few is not the call's name. */
static string_id syscall_name(struct string_set *strings, const char *function)
{
	static const char *const renamed[][2] = {
		{ "newstat", "stat" },	   { "newlstat", "lstat" },	 { "newfstat", "fstat" },
		{ "newuname", "uname" },   { "sendfile64", "sendfile" }, { "umount", "umount2" },
		{ "mmap_pgoff", "mmap2" },
	};

	for (size_t i = 0; i < ARRAY_COUNT(renamed); i++)
		if (text_equal(function, renamed[i][0]))
			return string_set_intern(strings, renamed[i][1]);
	return string_set_intern(strings, *function ? function : "?");
}

struct schema schema_find(struct string_set *strings, string_id name)
{
	static const char entry_prefix[] = "sys_enter_", exit_prefix[] = "sys_exit_";
	const char *text = string_set_text(strings, name);

	for (size_t i = 0; i < ARRAY_COUNT(known_events); i++)
		if (text_equal(text, known_events[i].name))
			return (struct schema){ known_events[i].kind, known_events[i].fields,
						name };
	if (text_starts_with(text, entry_prefix))
		return (struct schema){ TRACE_SYSCALL_ENTRY, no_fields, name,
					syscall_name(strings, text + strlen(entry_prefix)) };
	if (text_starts_with(text, exit_prefix))
		return (struct schema){ TRACE_SYSCALL_EXIT, exit_fields, name,
					syscall_name(strings, text + strlen(exit_prefix)) };
	return (struct schema){ vector_kind(text), no_fields, name };
}

/*
 * The upper bits moved from kernel to kernel, and a text trace does not say which kernel wrote it.
 * In all of them a preempted thread has none of the low eight, and a dead one has one of three.
 */
static enum trace_departure departure_of(uint64_t state)
{
	enum {
		NOT_RUNNABLE = 0xff,
		DEAD = 0x70,
	};

	if (!(state & NOT_RUNNABLE))
		return TRACE_PREEMPTED;
	if (state & DEAD)
		return TRACE_DEAD;
	return state & STATE_UNINTERRUPTIBLE ? TRACE_UNINTERRUPTIBLE : TRACE_SLEEPING;
}

static struct trace_task task_of(const uint64_t *values)
{
	return (struct trace_task){ .tid = (uint32_t)values[1], .comm = (string_id)values[0] };
}

void schema_build(const struct schema *schema, const uint64_t *values, struct trace_event *event)
{
	event->kind = (uint8_t)schema->kind;
	event->name = schema->name;
	switch (schema->kind) {
	case TRACE_SWITCH:
		event->change.prev = task_of(values);
		event->change.departure = departure_of(values[2]);
		event->change.next = task_of(values + 3);
		break;
	case TRACE_WAKING:
	case TRACE_WAKEUP:
	case TRACE_FORK:
	case TRACE_EXIT:
		event->subject = task_of(values);
		break;
	case TRACE_IRQ_ENTRY:
	case TRACE_SOFTIRQ_ENTRY:
		event->interrupt.number = (uint32_t)values[0];
		event->interrupt.name = (string_id)values[1];
		break;
	case TRACE_FREQUENCY:
		event->frequency.khz = (uint32_t)values[0];
		event->frequency.cpu = (uint32_t)values[1];
		break;
	case TRACE_SYSCALL_ENTRY:
		event->syscall.number = (uint32_t)values[0];
		event->syscall.hints = (uint32_t)values[1];
		event->syscall.name = schema->syscall;
		break;
	case TRACE_SYSCALL_EXIT:
		event->syscall.result = values[0];
		event->syscall.number = (uint32_t)values[1];
		event->syscall.name = schema->syscall;
		break;
	case TRACE_BLOCK_INSERT:
	case TRACE_BLOCK_ISSUE:
	case TRACE_BLOCK_REQUEUE:
	case TRACE_BLOCK_COMPLETE:
		event->block.device = (uint32_t)values[0];
		event->block.sector = values[1];
		event->block.sectors = (uint32_t)values[2];
		event->block.rwbs = (string_id)values[3];
		break;
	case TRACE_PAGE_ALLOC:
	case TRACE_PAGE_FREE:
		event->pages.frame = values[0] == UINT32_MAX ? UINT64_MAX : values[0];
		event->pages.order = (uint32_t)values[1];
		break;
	case TRACE_CALL:
	case TRACE_RETURN:
		event->call.function = (string_id)values[0];
		event->call.depth = (uint32_t)values[1];
		event->call.duration = values[3] && values[3] >= values[2] ? values[3] - values[2]
									   : DURATION_UNKNOWN;
		break;
	case TRACE_FUNCTION:
		event->call.function = (string_id)values[0];
		event->call.caller = (string_id)values[1];
		event->call.depth = 0;
		event->call.repeats = values[2] ? (uint32_t)values[2] - 1 : 0;
		break;
	default:
		break;
	}
}
