#include "runtime/v8/v8.h"

#include "base/text.h"
#include "runtime/v8/frames.h"
#include "runtime/v8/layout.h"

#include <stdio.h>

static bool owns_file(const char *base_name)
{
	return text_equal(base_name, "node") || text_equal(base_name, "nodejs") ||
	       text_starts_with(base_name, "libnode.so");
}

static bool recognise(const struct elf_file *file, struct runtime_build *build)
{
	const struct elf_section *text = elf_file_section(file, ".text");
	uint32_t major, minor;
	struct v8_layout *layout = text ? v8_layout_new(file, &major, &minor) : NULL;

	if (!layout)
		return false;
	if (layout->version)
		snprintf(build->title, sizeof build->title, "Node.js %u", layout->version->node);
	else
		snprintf(build->title, sizeof build->title, "V8 %u.%u", major, minor);
	build->layout = layout;
	build->anchor = text->offset;
	build->obstacle = v8_layout_obstacle(layout);
	if (!build->obstacle && (file->big_endian || !arch_traits(file->arch)->v8_exit_size))
		build->obstacle = "its architecture is not known";
	return true;
}

const struct runtime runtime_v8 = {
	.supported = "Node.js 18, 20, 22 or 24 on x86-64 or arm64",
	.owns_file = owns_file,
	.recognise = recognise,
	.jit = &v8_reader,
};
