/*
 * The things that events refer to by id: strings, counters, images, frames and stacks.
 *
 * The consumer of a stream owns one catalog and lends it to every source and stage, which intern
 * into it. Equal things get equal ids, so merging files is reading them into one catalog, and
 * memory follows the distinct things. Id 0 is always the all-zero thing, meaning "none".
 *
 * Things are interned as bytes, so these structs have no padding. A pointer from a getter lasts
 * until the next thing of that kind is interned; a string's lasts as long as the catalog. Many
 * threads may read a catalog while none writes. Recordings store the enums' numbers.
 */
#pragma once

#include "base/key_set.h"
#include "base/map.h"
#include "base/string_set.h"
#include "libsample/event_kind.h"

typedef uint32_t counter_id;
typedef uint32_t image_id;
typedef uint32_t place_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;

enum {
	NAME_LENGTH_LIMIT = 64 * 1024,
	STACK_DEPTH_LIMIT = 32 * 1024,
	INLINE_DEPTH_LIMIT = 1024,
};

enum counter_flag {
	COUNTER_IN_NANOSECONDS = 1 << 0,
	COUNTER_NO_KERNEL = 1 << 1,
	COUNTER_NO_USER = 1 << 2,
};

enum call_graph {
	CALL_GRAPH_NONE = 0,
	CALL_GRAPH_AUTO = 1,
	CALL_GRAPH_DWARF = 2,
	CALL_GRAPH_FP = 3,
	CALL_GRAPH_GIVEN = 4, /* the input named the frames itself */
	CALL_GRAPH_COUNT,
};

/* What perf calls an event. The name and kind identify it; the first description is kept. */
struct counter {
	string_id name;
	uint32_t kind;	     /* enum counter_kind */
	uint64_t period;     /* that was asked for, or 0; each sample has its own */
	uint32_t frequency;  /* samples a second that were asked for, or 0 */
	uint32_t flags;	     /* enum counter_flag */
	uint32_t call_graph; /* enum call_graph */
	string_id format;    /* a tracepoint's tracefs "format" text */
};

static inline const struct event_traits *counter_traits(const struct counter *counter)
{
	return &event_kinds[counter->kind];
}

static inline unsigned counter_rank(const struct counter *counter)
{
	return counter_traits(counter)->rank;
}

/* The kind says what a frame's offset counts from. */
enum image_kind {
	IMAGE_NONE = 0,	  /* nothing known was mapped there: a run-time address */
	IMAGE_FILE = 1,	  /* an offset in the file */
	IMAGE_VDSO = 2,	  /* an offset in `content` */
	IMAGE_KERNEL = 3, /* from the kernel's _text, so that it survives KASLR */
	IMAGE_MODULE = 4, /* from the start of the module's text, or of the BPF program */
	IMAGE_JIT = 5,	  /* a run-time address in code of one process that is not ELF */
	IMAGE_NAMED = 6,  /* only a name from text input: whatever that printed, or 0 */
	IMAGE_SOURCE = 7, /* an interpreted file: a line. Its frames have ready-made places */
	IMAGE_KIND_COUNT,
};

struct image {
	uint32_t kind;	    /* enum image_kind */
	uint32_t arch;	    /* enum arch_id */
	string_id path;	    /* as the process saw it, or "[vdso]", "[kernel.kallsyms]", "[ext4]" */
	string_id build_id; /* lower-case hexadecimal, or 0 */
	uint64_t size;	    /* of the file, or 0; for JIT code in a file, where that would start */
	/* Tells apart images with no build-ID: a number for the file's state, or any unique one. */
	uint64_t stamp;
	string_id content; /* the bytes themselves, where no file will have them */
	uint32_t pid;	   /* the owner of IMAGE_JIT code, as its map file names it */
};

/* Hashes of a file that has no build-ID. The last two are 0 where it was stripped of them. */
struct fingerprint {
	uint64_t code; /* 0: there is no fingerprint */
	uint64_t symbols;
	uint64_t lines;
};

struct image_fingerprint {
	image_id image;
	struct fingerprint fingerprint;
};

/*
 * A name that only the profiled machine knew. Where two overlap, the later one holds; but JIT code
 * is named by time, as libsample/symbol_times.h does it.
 */
struct stored_symbol {
	image_id image;
	string_id name;
	uint64_t offset;
	uint64_t size;
	/*
	 * JIT code took its place between these times, of which 0 is no bound. With no name, they
	 * bound a span in which the code is unknown.
	 */
	uint64_t earliest;
	uint64_t latest;
	/* With a line, this is a part of the JIT symbol that has the same name and times. */
	string_id file;
	uint32_t line;
};

/* A frame's ready-made name, from text input or a packed recording. */
struct place {
	string_id function; /* as the symbol table spelled it; 0 for code with no name */
	string_id file;
	uint32_t line;
	place_id inlined_into;	  /* the next function outward at the same address, or 0 */
	uint64_t function_offset; /* where the outermost function starts in the image, or 0 */
	string_id unit;		  /* the source file of a static outermost function, if asked for */
	uint32_t has_namesakes : 1; /* its image has another function of that name */
	uint32_t start_line : 31; /* where `function` is declared, or 0; recordings do not store it
				   */
};

enum frame_method {
	FRAME_BY_REGISTERS = 0, /* the sampled pc, or given by the input */
	FRAME_BY_TABLE = 1,
	FRAME_BY_INSTRUCTIONS = 2,
	FRAME_BY_FRAME_POINTER = 3,
	FRAME_BY_KERNEL = 4, /* from the kernel's own chain */
	FRAME_METHOD_COUNT,
};

enum frame_flag {
	FRAME_IS_RETURN = 1 << 0, /* a return address: the call is just before the offset */
	FRAME_IN_KERNEL = 1 << 1,
	FRAME_IS_THUMB = 1 << 2, /* the offset itself never carries the Thumb bit */
	/* The start of a function that left the stack by a tail call; it has a ready-made place. */
	FRAME_IS_TAIL_CALLER = 1 << 3,
	/* An interpreter's own code, in a stack that has the frames of its language. */
	FRAME_IS_INTERPRETER = 1 << 4,
};

struct frame {
	uint64_t offset;
	image_id image;
	place_id place;	 /* 0: name it from the image */
	uint32_t method; /* enum frame_method */
	uint32_t flags;	 /* enum frame_flag */
};

/* An offset inside the frame's instruction, which for a return address is the call before it. */
static inline uint64_t frame_code_offset(const struct frame *frame)
{
	return frame->offset - (frame->offset && frame->flags & FRAME_IS_RETURN);
}

/* A stack is its innermost frame on top of the stack of its callers. */
struct stack {
	stack_id callers; /* always a lower id; 0 beyond the outermost known frame */
	frame_id frame;
};

typedef VECTOR(frame_id) frame_list;

struct catalog {
	struct string_set strings;
	struct key_set counter_keys;
	VECTOR(struct counter) counters;
	struct key_set images;
	VECTOR(struct image_fingerprint) fingerprints; /* in order of arrival */
	struct map fingerprint_numbers;		       /* image -> its index there, plus 1 */
	struct key_set symbols;
	struct key_set places;
	struct key_set frames;
	VECTOR(struct stack) stacks;
	struct id_index stack_index; /* without those that directly follow their callers */
	uint32_t generation;	     /* how often catalog_forget_stacks() was called */
};

void catalog_init(struct catalog *catalog);
void catalog_fini(struct catalog *catalog);

/* Drops all frames and stacks, to bound a long recording. Holders of ids watch `generation`. */
void catalog_forget_stacks(struct catalog *catalog);

/* If the counter is known with another period or frequency, that becomes 0. */
counter_id catalog_intern_counter(struct catalog *catalog, const struct counter *counter);

/* Replaces `frames` with the stack's, innermost first. */
void catalog_unpack_stack(const struct catalog *catalog, stack_id stack, frame_list *frames);

stack_id catalog_push_frame(struct catalog *catalog, stack_id callers, frame_id frame);

/* Puts `frames`, innermost first, on top of `callers`. */
stack_id catalog_push_frames(struct catalog *catalog, stack_id callers, const frame_id *frames,
			     size_t count);

/* A stack of one frame that is no code, such as "[not sampled]". */
stack_id catalog_named_stack(struct catalog *catalog, const char *text);
frame_id catalog_named_frame(struct catalog *catalog, const char *text);

static inline string_id catalog_intern_text(struct catalog *catalog, const char *text)
{
	return string_set_intern(&catalog->strings, text);
}

static inline const char *catalog_text(const struct catalog *catalog, string_id id)
{
	return string_set_text(&catalog->strings, id);
}

static inline const struct counter *catalog_counter(const struct catalog *catalog, counter_id id)
{
	return &catalog->counters.items[id];
}

static inline image_id catalog_intern_image(struct catalog *catalog, const struct image *image)
{
	return key_set_intern(&catalog->images, image, sizeof *image);
}

static inline const struct image *catalog_image(const struct catalog *catalog, image_id id)
{
	return key_set_at(&catalog->images, id, sizeof(struct image));
}

/* Ignores an empty one. An image that gets two different ones matches no file. */
void catalog_add_fingerprint(struct catalog *catalog, image_id image,
			     struct fingerprint fingerprint);

/* All zero if the image has none. */
struct fingerprint catalog_fingerprint(const struct catalog *catalog, image_id image);

static inline bool frame_is_interpreted(const struct catalog *catalog, const struct frame *frame)
{
	return catalog_image(catalog, frame->image)->kind == IMAGE_SOURCE;
}

static inline void catalog_add_symbol(struct catalog *catalog, const struct stored_symbol *symbol)
{
	key_set_intern(&catalog->symbols, symbol, sizeof *symbol);
}

/* In order of arrival, from 0 to below key_set_count(&catalog->symbols). */
static inline const struct stored_symbol *catalog_symbol(const struct catalog *catalog,
							 uint32_t index)
{
	return key_set_at(&catalog->symbols, index, sizeof(struct stored_symbol));
}

static inline place_id catalog_intern_place(struct catalog *catalog, const struct place *place)
{
	return key_set_intern(&catalog->places, place, sizeof *place);
}

static inline const struct place *catalog_place(const struct catalog *catalog, place_id id)
{
	return key_set_at(&catalog->places, id, sizeof(struct place));
}

/* Of those that it is inlined into, or itself. */
static inline const struct place *catalog_outermost_place(const struct catalog *catalog,
							  place_id id)
{
	const struct place *place = catalog_place(catalog, id);

	while (place->inlined_into)
		place = catalog_place(catalog, place->inlined_into);
	return place;
}

/* A frame of IMAGE_SOURCE for a place, in the file and at the line of `home`. */
frame_id catalog_intern_source_frame(struct catalog *catalog, place_id place,
				     const struct place *home);

static inline frame_id catalog_intern_frame(struct catalog *catalog, const struct frame *frame)
{
	return key_set_intern(&catalog->frames, frame, sizeof *frame);
}

static inline const struct frame *catalog_frame(const struct catalog *catalog, frame_id id)
{
	return key_set_at(&catalog->frames, id, sizeof(struct frame));
}

static inline const struct stack *catalog_stack(const struct catalog *catalog, stack_id id)
{
	return &catalog->stacks.items[id];
}

/* Whether samples were taken at a fixed period, as with -c, and not at a frequency. */
bool catalog_has_fixed_period(const struct catalog *catalog);
