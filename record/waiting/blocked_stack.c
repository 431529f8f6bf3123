#include "record/waiting/blocked_stack.h"

#include "base/clock.h"
#include "record/stages/runtimes.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"
#include "unwind/walk/live.h"

enum {
	FIRST_READ_SIZE = 16 * 1024,
	WINDOW_SIZE = 64 * 1024,
	WINDOW_LEAD = 1024, /* a rule reads a little below the first address that it missed */
	ABOVE_ROOT = 64,
	GUIDED_WINDOW_LIMIT = 8 * 1024 * 1024,
	WINDOW_COUNT_LIMIT = 4096,
	MISSES_PER_RELEASE = 8192,
};

void stack_reader_init(struct stack_reader *reader, struct image_store *images,
		       struct source *runtimes, bool walks)
{
	*reader = (struct stack_reader){
		.images = images,
		.runtimes = runtimes,
		.walks = walks,
		.calls.name = "syscall",
	};
	rule_cache_init(&reader->walker.cache, images);
}

void stack_reader_fini(struct stack_reader *reader)
{
	rule_cache_fini(&reader->walker.cache);
	task_files_fini(&reader->calls);
	walk_fini(&reader->walk);
	stack_memo_fini(&reader->memo);
	buffer_fini(&reader->window);
}

void stack_reader_forget_stacks(struct stack_reader *reader)
{
	rule_cache_forget_frames(&reader->walker.cache);
	reader->memo.links.count = 0;
}

void stack_reader_trim(struct stack_reader *reader)
{
	rule_cache_forget_jit(&reader->walker.cache);
	if (reader->walker.cache.misses > MISSES_PER_RELEASE) {
		objects_release_pages(reader->walker.cache.objects);
		reader->walker.cache.misses = 0;
	}
}

/* A line of /proc/TID/syscall: "running", or a call's number and arguments or -1, then sp and pc.
 */
static bool parse_registers(char *line, const struct arch *arch, struct registers *registers)
{
	const uint64_t mask = word_mask(arch->word_size);
	char *at;
	const long call = strtol(line, &at, 10);

	if (at == line)
		return false;
	for (size_t i = 0; call >= 0 && i < SYSTEM_CALL_ARGUMENT_COUNT; i++)
		registers_set(registers, arch->call_arguments[i], strtoull(at, &at, 16) & mask);
	registers_set(registers, arch->sp, strtoull(at, &at, 16) & mask);
	registers_set(registers, arch->pc, strtoull(at, &at, 16) & mask);
	/* Kernel threads and zombies have none. */
	return registers->value[arch->pc];
}

static bool is_asleep(const struct thread *thread)
{
	struct task_status status;

	return procfs_read_status(thread->process->pid, thread->tid, &status) &&
	       strchr("SDTt", status.state);
}

/* Each page makes the read longer, and a short wait more likely to end first. */
static size_t first_read_size(uint64_t sp, uint64_t root_sp)
{
	return root_sp - sp < WINDOW_SIZE - ABOVE_ROOT ? (size_t)(root_sp - sp) + ABOVE_ROOT
						       : FIRST_READ_SIZE;
}

/* Returns when it last read. */
static uint64_t walk_stack(struct stack_reader *reader, const struct walk_subject *subject,
			   const struct user_state *user, uint64_t root_sp)
{
	struct walk *walk = &reader->walk;
	struct stack_view view = { .address = user->registers.value[subject->arch->sp] };
	size_t size = first_read_size(view.address, root_sp);
	uint64_t read_by = 0, tried = 0;

	walk_begin(walk, user, FRAME_BY_REGISTERS);
	for (unsigned count = 0; count < WINDOW_COUNT_LIMIT; count++) {
		uint8_t *window = buffer_reserve(&reader->window, size);

		view.bytes = window;
		view.size = live_read(subject->tid, view.address, window, size);
		read_by = clock_now_ns();
		walk_continue(&reader->walker, subject, view, walk);
		if (walk->end != STACK_DUMP_EXHAUSTED)
			break;
		/* A guide looks back at the inner frames, so its window grows and stays put. */
		if (subject->guide && view.size == size && size < GUIDED_WINDOW_LIMIT) {
			size *= 4;
			continue;
		}
		if (subject->guide && view.size == size)
			break;
		if (!view.size || walk->missing == tried || subject->guide) {
			walk->end = count ? STACK_BAD_ADDRESS : STACK_WAIT_HIDDEN;
			break;
		}

		const uint64_t sp = walk->frames.items[walk->last.index].sp;

		tried = walk->missing;
		size = WINDOW_SIZE;
		view.address = tried - sp > WINDOW_LEAD ? tried - WINDOW_LEAD : sp;
	}
	return read_by;
}

bool stack_reader_read(struct stack_reader *reader, const struct thread *thread,
		       const struct registers *registers, uint64_t *root_sp,
		       struct wait_stack *stack, uint64_t *read_by)
{
	const struct process *process = thread->process;
	const struct arch *arch = arch_by_id(process->arch) ?: machine_kernel_arch();
	struct walk_subject subject = { .arch = arch, .space = process->space, .tid = thread->tid };
	struct catalog *catalog = image_store_catalog(reader->images);
	struct user_state user = { 0 };
	char line[256];

	if (!arch || (!registers && !task_files_read(&reader->calls, thread, line, sizeof line))) {
		*stack = (struct wait_stack){ .end = STACK_WAIT_HIDDEN };
		*read_by = clock_now_ns();
		return is_asleep(thread);
	}
	if (registers)
		user.registers = *registers;
	else if (!parse_registers(line, arch, &user.registers))
		return false;
	user.arch = arch->id;
	if (reader->walks) {
		subject.guide = guide_find(runtimes_stage_guides(reader->runtimes),
					   &(struct guide_request){ .pid = process->pid,
								    .tid = thread->tid,
								    .time = clock_now_ns(),
								    .user = &user });
		*read_by = walk_stack(reader, &subject, &user, *root_sp);
		if (reader->walk.end == STACK_ROOT)
			*root_sp = vector_last(&reader->walk.frames).sp;
		if (subject.guide)
			subject.guide->finish(subject.guide, &reader->walk);
		if (reader->runtimes &&
		    runtimes_stage_read_waiter(reader->runtimes, thread, &user, &reader->walk))
			*read_by = clock_now_ns();
		stack->stack = stack_memo_intern(&reader->memo, catalog, reader->walk.frames.items,
						 reader->walk.frames.count);
		stack->end = reader->walk.end;
	} else {
		*read_by = clock_now_ns();
		stack->stack =
			catalog_push_frame(catalog, 0,
					   walker_leaf_frame(&reader->walker, &subject,
							     user.registers.value[arch->pc]));
		stack->end = STACK_UNJUDGED;
	}
	image_store_note_sample(reader->images, process->pid, *read_by);
	return true;
}
