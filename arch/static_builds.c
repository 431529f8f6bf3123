#include "arch/static_builds.h"

#include "base/text.h"

const char *const *static_builds_for(const char *machine)
{
	static const struct {
		const char *prefix;
		const char *builds[3];
	} machines[] = {
		{ "x86_64", { "amd64" } },	 { "aarch64", { "arm64" } },
		{ "armv5", { "armel" } },	 { "armv6", { "armel" } },
		{ "arm", { "armhf", "armel" } }, { "riscv64", { "riscv64" } },
		{ "mips", { "mipsel" } },	 { "ppc64le", { "ppc64el" } },
		{ "i386", { "i386" } },		 { "i586", { "i386" } },
		{ "i686", { "i386" } },		 { "", { NULL } },
	};
	size_t i = 0;

	while (!text_starts_with(machine, machines[i].prefix))
		i++;
	return machines[i].builds;
}
