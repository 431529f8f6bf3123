#include "runtime/runtime.h"

#include "base/text.h"
#include "runtime/go/go.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/lua/lua.h"
#include "runtime/lua/luajit.h"
#include "runtime/python/python.h"
#include "runtime/v8/v8.h"

static const struct runtime *const runtimes[] = { &runtime_python, &runtime_v8,	 &runtime_hotspot,
						  &runtime_luajit, &runtime_lua, &runtime_go };

bool runtime_owns_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++)
		if (runtimes[i]->owns_file(text_base_name(path)))
			return true;
	return false;
}

struct runtime_build *runtime_build_new(const struct elf_file *file, const char *path)
{
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		struct runtime_build build = {
			.runtime = runtimes[i],
			.arch = file->arch,
			.word_size = file->word_size,
			.is_linked_in = !runtimes[i]->owns_file(text_base_name(path)),
		};

		if (runtimes[i]->recognise(file, &build))
			return memcpy(xmalloc(sizeof build), &build, sizeof build);
	}
	return NULL;
}

void runtime_build_free(struct runtime_build *build)
{
	if (build)
		free(build->layout);
	free(build);
}
