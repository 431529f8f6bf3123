/* Builds a stack from frames that a text has named, joining inlined functions to their hosts. */
#pragma once

#include "base/scan.h"
#include "libsample/event.h"

struct named_frame {
	uint64_t address;
	image_id image;
	string_id function;
	string_id file;
	uint32_t line;
	bool in_kernel;
	bool inlined;	/* into the next frame outward */
	frame_id alone; /* saves interning it again where it has no inlined code; or 0 */
};

typedef VECTOR(struct named_frame) named_frame_list;

/* The id that `alone` takes. */
frame_id named_frame_intern(const struct named_frame *frame, struct catalog *catalog);

/* Sets the sample's stack from frames that are innermost first. */
void named_frames_make_stack(const named_frame_list *frames, struct catalog *catalog,
			     struct sample *sample);

static inline string_id name_intern(struct scan name, struct catalog *catalog)
{
	return scan_intern(name, &catalog->strings, NAME_LENGTH_LIMIT);
}
