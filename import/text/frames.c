#include "import/text/frames.h"

static place_id intern_place(const struct named_frame *frame, place_id inlined_into,
			     struct catalog *catalog)
{
	const struct place place = { frame->function, frame->file, frame->line, inlined_into };

	return catalog_intern_place(catalog, &place);
}

static frame_id intern_frame(const struct named_frame *host, place_id place,
			     struct catalog *catalog)
{
	const struct frame frame = { host->address, host->image, place,
				     .flags = host->in_kernel ? FRAME_IN_KERNEL : 0 };

	return catalog_intern_frame(catalog, &frame);
}

frame_id named_frame_intern(const struct named_frame *frame, struct catalog *catalog)
{
	return intern_frame(frame, intern_place(frame, 0, catalog), catalog);
}

static bool is_inlined_into(const struct named_frame *frame, const struct named_frame *host)
{
	return frame->inlined && frame->address == host->address;
}

void named_frames_make_stack(const named_frame_list *frames, struct catalog *catalog,
			     struct sample *sample)
{
	size_t left = MIN(frames->count, STACK_DEPTH_LIMIT);

	if (left < frames->count)
		sample->end = STACK_TOO_DEEP;
	sample->stack = 0;
	while (left) {
		const struct named_frame *host = &frames->items[--left];
		frame_id frame = host->alone;

		if (!frame || (left && is_inlined_into(&frames->items[left - 1], host))) {
			place_id place = intern_place(host, 0, catalog);

			for (unsigned depth = 1; depth < INLINE_DEPTH_LIMIT && left &&
						 is_inlined_into(&frames->items[left - 1], host);
			     depth++)
				place = intern_place(&frames->items[--left], place, catalog);
			frame = intern_frame(host, place, catalog);
		}
		sample->stack = catalog_push_frame(catalog, sample->stack, frame);
	}
}
