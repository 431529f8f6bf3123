#include "runtime/waiter.h"

#include "arch/arch.h"
#include "unwind/walk/live.h"

enum {
	STACK_SIZE_LIMIT = 8 * 1024 * 1024,
	ABOVE_ROOT = 8 * 1024, /* where the C library keeps its record of the thread */
};

void waiter_reader_fini(struct waiter_reader *reader)
{
	runtime_reader_fini(&reader->reader);
	runtime_capture_fini(&reader->capture);
	buffer_fini(&reader->stack);
}

static bool waits_for_condition(struct image_store *images, const struct frame *frame)
{
	uint64_t address;

	if (!image_store_address(images, frame->image, frame_code_offset(frame), &address))
		return false;

	const struct symbol *symbol =
		symbols_find(binary_symbols(image_store_binary(images, frame->image)), address);

	return symbol && (strstr(symbol->name, "pthread_cond_timedwait") ||
			  strstr(symbol->name, "pthread_cond_wait"));
}

/*
 * The function that takes the lock has no symbol in a stripped build. But the futex lies in the
 * interpreter's root variable, where the only conditions are those of the lock.
 */
static void name_lock_wait(struct image_store *images, const struct runtime_process *process,
			   const struct user_state *user, struct walk *walk)
{
	const struct runtime_build *build = process->instance.build;
	const unsigned futex = arch_by_id(user->arch)->call_arguments[0];
	struct catalog *catalog = image_store_catalog(images);
	size_t caller = 0;

	if (!build->runtime->lock_wait || !registers_has(&user->registers, futex) ||
	    user->registers.value[futex] - process->instance.root >= build->root_size ||
	    walk->frames.count >= WALK_DEPTH_LIMIT)
		return;

	const image_id library = catalog_frame(catalog, walk->frames.items[0].frame)->image;

	while (caller < walk->frames.count &&
	       catalog_frame(catalog, walk->frames.items[caller].frame)->image == library)
		caller++;
	if (!waits_for_condition(images,
				 catalog_frame(catalog, walk->frames.items[caller - 1].frame)))
		return;
	vector_push(&walk->frames, (struct walk_frame){ 0 });

	struct walk_frame *at = &walk->frames.items[caller];

	memmove(at + 1, at, (walk->frames.count - 1 - caller) * sizeof *at);
	*at = (struct walk_frame){ .frame = catalog_named_frame(catalog,
								build->runtime->lock_wait) };
	walk->has_guess = false;
}

void waiter_reader_add_frames(struct waiter_reader *reader, struct interleaver *interleaver,
			      const struct runtime_process *process, uint32_t pid, uint32_t tid,
			      const struct user_state *user, struct walk *walk)
{
	if (!walk->frames.count)
		return;

	const uint64_t sp = user->registers.value[arch_by_id(user->arch)->sp];
	const uint64_t outermost = MAX(vector_last(&walk->frames).sp, sp);
	const size_t size = (size_t)MIN(outermost - sp, STACK_SIZE_LIMIT) + ABOVE_ROOT;
	uint8_t *stack = buffer_reserve(&reader->stack, size);
	struct user_state read = *user;

	read.dump = stack;
	read.dump_address = sp;
	read.dump_size = (uint32_t)live_read(tid, sp, stack, size);
	read.runtime = &reader->capture;

	const struct held_thread thread = {
		.pid = pid, .tid = tid, .sp = sp, .stack_size = read.dump_size
	};

	runtime_reader_read(&reader->reader, live_read_pieces, &process->instance, &thread,
			    &reader->capture);
	interleaver_add_frames(interleaver, process, &read, walk);
	name_lock_wait(interleaver->images, process, user, walk);
}

void waiter_mark_unread(struct interleaver *interleaver, const struct runtime_process *process,
			const struct user_state *user, struct walk *walk)
{
	if (!walk->frames.count)
		return;
	interleaver_add_frames(interleaver, process, user, walk);
	if (walk->end == STACK_RUNTIME_NOT_HELD)
		walk->end = STACK_RUNTIME_WAIT_MISSED;
	name_lock_wait(interleaver->images, process, user, walk);
}
