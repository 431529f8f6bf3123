/*
 * For the targets that read an interpreter. The memory repeats through the whole address space, so
 * that every pointer leads somewhere. Its end also serves as a native stack.
 */
#pragma once

#include "runtime/interleave.h"
#include "runtime/reader.h"

enum {
	NATIVE_FRAME_COUNT = 8,
	NATIVE_FRAME_SIZE = 64,
	NATIVE_STACK_SIZE = NATIVE_FRAME_COUNT * NATIVE_FRAME_SIZE,
};

static struct cursor memory;

static size_t fetch(uint32_t tid, const struct iovec *pieces, size_t count, void *into, size_t size)
{
	uint8_t *at = into;

	(void)tid;
	for (const struct iovec *piece = pieces; piece < pieces + count; piece++) {
		for (size_t done = 0, part; done < piece->iov_len; done += part, at += part) {
			const size_t offset =
				((uintptr_t)piece->iov_base + done) % cursor_left(&memory);

			part = MIN(piece->iov_len - done, cursor_left(&memory) - offset);
			memcpy(at, memory.at + offset, part);
		}
	}
	return size;
}

/* Each bit of `loops` makes a native frame one of the interpreter's loop. */
static void interleave(const struct runtime_instance *instance,
		       const struct runtime_capture *capture, uint8_t loops, bool is_cut)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	const struct search search = { 0 };

	catalog_init(&catalog);

	CLEANUP(image_store_freep) struct image_store *images = image_store_new(&catalog, &search);
	CLEANUP(interleaver_fini) struct interleaver interleaver = { .images = images };
	CLEANUP(walk_fini) struct walk walk = { .end = is_cut ? STACK_NO_RULE : STACK_ROOT };
	const size_t sp = cursor_left(&memory) - NATIVE_STACK_SIZE;
	const struct user_state user = { .dump_address = sp,
					 .dump = memory.at + sp,
					 .dump_size = NATIVE_STACK_SIZE,
					 .runtime = capture };
	const struct runtime_process process = {
		.instance = *instance,
		.image = catalog_intern_image(&catalog, &(struct image){ .kind = IMAGE_NAMED }),
	};

	for (unsigned i = 0; i < NATIVE_FRAME_COUNT; i++) {
		const struct frame frame = { .offset = !(loops >> i & 1), .image = process.image };

		vector_push(&walk.frames,
			    (struct walk_frame){ .sp = sp + (size_t)i * NATIVE_FRAME_SIZE,
						 .frame = catalog_intern_frame(&catalog, &frame) });
	}
	interleaver_add_frames(&interleaver, &process, &user, &walk);
}

/* Reads the thread twice, the second time with what was remembered, and interleaves its frames. */
static void read_thread(const struct runtime_build *build, const struct held_thread *thread,
			uint8_t loops, bool is_cut)
{
	const struct runtime_instance instance = { .build = build };
	CLEANUP(runtime_reader_fini) struct runtime_reader reader = { 0 };
	CLEANUP(runtime_capture_fini) struct runtime_capture capture = { 0 };

	runtime_reader_read(&reader, fetch, &instance, thread, &capture);
	runtime_reader_read(&reader, fetch, &instance, thread, &capture);
	if (build->placement != PLACEMENT_NONE)
		interleave(&instance, &capture, loops, is_cut);
}
