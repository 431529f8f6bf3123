#include "record/system/cpu_info.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>

enum {
	IMPLEMENTER_ARM = 0x41
};

/* The part numbers of the main ID register, from each core's reference manual. */
static const struct {
	uint16_t part;
	const char *name;
} arm_cores[] = {
	{ 0xb76, "ARM1176" },	  { 0xc05, "Cortex-A5" },   { 0xc07, "Cortex-A7" },
	{ 0xc08, "Cortex-A8" },	  { 0xc09, "Cortex-A9" },   { 0xc0e, "Cortex-A17" },
	{ 0xc0f, "Cortex-A15" },  { 0xd01, "Cortex-A32" },  { 0xd03, "Cortex-A53" },
	{ 0xd04, "Cortex-A35" },  { 0xd05, "Cortex-A55" },  { 0xd07, "Cortex-A57" },
	{ 0xd08, "Cortex-A72" },  { 0xd09, "Cortex-A73" },  { 0xd0a, "Cortex-A75" },
	{ 0xd0b, "Cortex-A76" },  { 0xd0c, "Neoverse-N1" }, { 0xd0d, "Cortex-A77" },
	{ 0xd40, "Neoverse-V1" }, { 0xd41, "Cortex-A78" },  { 0xd42, "Cortex-A78AE" },
	{ 0xd44, "Cortex-X1" },	  { 0xd46, "Cortex-A510" }, { 0xd47, "Cortex-A710" },
	{ 0xd48, "Cortex-X2" },	  { 0xd49, "Neoverse-N2" }, { 0xd4d, "Cortex-A715" },
	{ 0xd4e, "Cortex-X3" },	  { 0xd4f, "Neoverse-V2" }, { 0xd80, "Cortex-A520" },
	{ 0xd81, "Cortex-A720" },
};

static void add_core(struct buffer *cores, unsigned long implementer, unsigned long part)
{
	char name[64];

	snprintf(name, sizeof name, "core 0x%03lx of implementer 0x%02lx", part, implementer);
	for (size_t i = 0; i < ARRAY_COUNT(arm_cores); i++)
		if (implementer == IMPLEMENTER_ARM && arm_cores[i].part == part)
			snprintf(name, sizeof name, "%s", arm_cores[i].name);

	/* One name can begin another, so compare whole ones. */
	AUTO_FREE char *known = xasprintf("%s + ", buffer_text(cores));
	AUTO_FREE char *wanted = xasprintf("%s + ", name);

	if (!strstr(known, wanted))
		buffer_printf(cores, "%s%s", cores->size ? " + " : "", name);
}

struct cpu_info cpu_info_parse(const char *text)
{
	CLEANUP(buffer_fini) struct buffer cores = { 0 };
	AUTO_FREE char *copy = xstrdup(text);
	struct cpu_info info = { 0 };
	unsigned long implementer = 0;

	/* A last line with no newline may have been cut. */
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && rest;) {
		const char *value = strchr(line, ':');

		if (!value)
			continue;
		value += strspn(value, ": \t");
		if (text_starts_with(line, "model name") && !info.model[0])
			snprintf(info.model, sizeof info.model, "%s", value);
		else if (text_starts_with(line, "cpu MHz"))
			info.khz = MAX(info.khz, strtoul(value, NULL, 10) * UINT64_C(1000));
		else if (text_starts_with(line, "CPU implementer"))
			implementer = strtoul(value, NULL, 0);
		else if (text_starts_with(line, "CPU part"))
			add_core(&cores, implementer, strtoul(value, NULL, 0));
	}
	if (cores.size)
		snprintf(info.model, sizeof info.model, "%s", buffer_text(&cores));
	return info;
}
