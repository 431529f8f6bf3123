/*
 * Decodes an event's binary record, as trace.dat and tracepoint samples hold it. libtraceevent
 * reads the event's format once; from then on only the places of a few fields are needed.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "import/trace/addresses.h"
#include "import/trace/schema.h"

struct field_place {
	uint32_t offset;
	uint32_t size; /* 0 for a field that the event lacks */
	bool is_signed;
	bool is_dynamic;  /* it holds the place of the real value */
	bool is_relative; /* and that counts from the field's end */
};

struct layout {
	struct schema schema;
	struct field_place flags;
	struct field_place tid;
	struct field_place fields[SCHEMA_FIELD_LIMIT];
};

/* False, with the library to install, in a build that cannot read formats. */
bool layout_is_supported(struct error *error);

/* The number on the "ID:" line of a format, without reading the rest. */
bool layout_read_id(struct cursor format, uint32_t *id);

/* An event that lacks a field that its schema needs becomes one that is only counted. */
bool layout_parse(struct layout *layout, struct cursor format, struct string_set *strings);

/* False if the record is too short for its fields. */
bool layout_decode(const struct layout *layout, struct cursor record, struct string_set *strings,
		   struct addresses *addresses, struct trace_event *event, uint32_t *tid);
