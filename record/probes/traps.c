#include "record/probes/traps.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "image/elf/tables.h"
#include "image/kernel/running_kernel.h"
#include "record/perf/kernel.h"
#include "record/perf/pmu.h"
#include "record/probes/placement.h"
#include "record/probes/repeats.h"
#include "record/system/machine.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	BREAKPOINT_LIMIT = 16, /* no processor has more */
	/* The kernel waits some 60 ms as it removes each probe. */
	REMOVAL_MS = 60,
	REMOVAL_NOTICE_MS = 5000,
	PROBE_DESCRIPTOR_LIMIT = 8192,
};

void traps_fini(struct traps *traps)
{
	vector_fini(&traps->requests);
	map_fini(&traps->breakpoint_offsets);
	uprobes_fini(&traps->uprobes);
	if (traps->private_view.at)
		munmap((void *)traps->private_view.at, cursor_left(&traps->private_view));
}

/* The kernel checks privilege first, so a probe with no place shows that at no cost. */
static bool find_probe_type(const char *kind, uint32_t *type, struct error *error)
{
	if (!pmu_find_type(kind, type)) {
		error_set(error, "this kernel has no %s events", kind);
		return error_remedy(error, "use Linux 4.17 or later, with CONFIG_%cPROBE_EVENTS=y",
				    *kind == 'k' ? 'K' : 'U');
	}

	const struct perf_event_attr attr = { *type, PERF_ATTR_SIZE_VER1, .disabled = 1,
					      .exclude_kernel = 1 };
	const int code = perf_try(&attr, 0, -1);

	if (code != EACCES && code != EPERM && code != ENOSYS)
		return true;
	error_set(error, "%ss need root (CAP_SYS_ADMIN)", kind);
	return error_remedy(error, "run cgrec with sudo");
}

static struct perf_event_attr breakpoint_at(struct perf_event_attr attr, uint64_t address)
{
	const struct arch *kernel = machine_kernel_arch();

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_addr = address;
	attr.bp_len = kernel ? kernel->kernel.breakpoint_length : HW_BREAKPOINT_LEN_4;
	attr.sample_period = 1;
	attr.exclude_kernel = attr.exclude_hv = 1;
	return attr;
}

static size_t count_breakpoints(void)
{
	const struct perf_event_attr attr = breakpoint_at(
		(struct perf_event_attr){ .size = PERF_ATTR_SIZE_VER1, .disabled = 1 },
		(uint64_t)sysconf(_SC_PAGESIZE));
	int fds[BREAKPOINT_LIMIT];
	size_t count = 0;

	while (count < BREAKPOINT_LIMIT && (fds[count] = perf_open(&attr, 0, -1, 0)) >= 0)
		count++;
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	return count;
}

static bool check_sites(const struct subject *subject, const site_list *sites, struct error *error)
{
	vector_for_each(site, sites) {
		if (!site->is_thumb)
			continue;
		error_set(error, "%s in %s is Thumb code, which the kernel cannot probe",
			  site->symbol, subject->real_path);
		return error_remedy(error, "build it with -marm");
	}
	return true;
}

static bool check_cost(size_t site_count, struct error *error)
{
	CLEANUP(vector_fini) id_list cpus = { 0 };

	machine_list_cpus(&cpus);

	const uint64_t descriptors = (uint64_t)site_count * cpus.count;

	if (descriptors > PROBE_DESCRIPTOR_LIMIT) {
		error_set(error, "%zu probes on %zu CPUs pass the limit of %d in all", site_count,
			  cpus.count, PROBE_DESCRIPTOR_LIMIT);
		return error_remedy(error, "choose fewer functions, as in --count-calls='parse_*'");
	}
	if (site_count * REMOVAL_MS > REMOVAL_NOTICE_MS)
		print_notice("at the end the kernel will take about %u s to remove %zu probes",
			     (unsigned)(site_count * REMOVAL_MS / 1000), site_count);
	return true;
}

/*
 * The kernel looks at an instruction only when it plants a probe in some private mapping, and tells
 * of one that it cannot step over only if that happens during the open.
 */
static void map_privately(struct traps *traps, const struct subject *subject)
{
	struct error ignored;
	CLEANUP(file_closep) const int fd = file_open_regular(subject->path, NULL, &ignored);
	const size_t size = (size_t)subject->status.st_size;
	const void *view = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (view != MAP_FAILED)
		traps->private_view = cursor_over(view, size);
}

static bool can_use_uprobes(struct traps *traps, const struct subject *subject, struct error *error)
{
	const struct arch *kernel = machine_kernel_arch();
	uint32_t type;

	if (kernel && kernel->kernel.lacks_compat_uprobes &&
	    binary_file(subject->binary)->arch == kernel->compat) {
		error_set(error, "an %s kernel has no uprobes for 32-bit programs", kernel->name);
		return error_remedy(error, "use a 64-bit build");
	}
	return find_probe_type("uprobe", &type, error) && uprobes_init(&traps->uprobes, error);
}

bool traps_prepare_user(struct traps *traps, const struct subject *subject, const site_list *sites,
			struct error *error)
{
	struct error refusal;

	if (!check_sites(subject, sites, error))
		return false;
	if (can_use_uprobes(traps, subject, &refusal)) {
		if (!check_cost(sites->count, error))
			return false;
		map_privately(traps, subject);
		traps->user_kind = TRAP_UPROBE;
		return true;
	}

	const size_t available = traps->breakpoint_count = count_breakpoints();

	if (sites->count > available) {
		error_set(error, "%s, and this user has %zu hardware breakpoints for %zu place%s",
			  refusal.cause, available, sites->count, sites->count == 1 ? "" : "s");
		return error_remedy(error, "%s", refusal.remedy);
	}
	if (!placement_find_bias(subject, traps->options, &traps->bias, error)) {
		error_context(error, "%s, and a hardware breakpoint cannot be set", refusal.cause);
		return error_remedy(error, "%s", refusal.remedy);
	}
	event_queue_add_note(traps->notes, "%s, so hardware breakpoints are used", refusal.cause);
	traps->user_kind = TRAP_BREAKPOINT;
	return true;
}

static void add_probe(struct traps *traps, struct perf_request request)
{
	request.attr.sample_period = 1;
	request.needs_kernel = true;
	request.scope =
		traps->options->target.kind == TARGET_SYSTEM ? REQUEST_TARGET : REQUEST_EVERY_CPU;
	request.remedy =
		"the kernel cannot probe every instruction or function; try a place nearby";
	vector_push(&traps->requests, request);
}

bool traps_add_user(struct traps *traps, const struct subject *subject,
		    const struct probe_site *site, struct perf_request request, struct error *error)
{
	if (traps->user_kind == TRAP_UPROBE) {
		uint64_t id;

		if (!uprobes_add(&traps->uprobes, subject->path, site->file_offset, &id, error))
			return false;
		request.attr.type = PERF_TYPE_TRACEPOINT;
		request.attr.config = id;
		add_probe(traps, request);
		return true;
	}
	request.attr = breakpoint_at(request.attr, traps->bias + site->address);
	request.remedy = "run cgrec with sudo, which allows uprobes";
	map_set(&traps->breakpoint_offsets, request.attr.bp_addr, site->file_offset + 1);
	vector_push(&traps->requests, request);
	return true;
}

bool traps_watch_for_repeats(struct traps *traps, const struct subject *subject)
{
	struct perf_request request = { 0 };
	struct probe_site site;
	struct error ignored;
	size_t used = 0;

	if (traps->user_kind != TRAP_BREAKPOINT || !repeats_find_site(subject, &site))
		return true;
	vector_for_each(each, &traps->requests) {
		if (each->attr.type != PERF_TYPE_BREAKPOINT)
			continue;
		perf_attr_add_features(&each->attr, FEATURE_DUMPS);
		request = *each;
		used++;
	}
	if (used == traps->breakpoint_count ||
	    map_get(&traps->breakpoint_offsets, traps->bias + site.address))
		return false;
	request.attr.sample_stack_user = REPEATS_DUMP_SIZE;
	traps->preemption_address = traps->bias + site.address;
	return traps_add_user(traps, subject, &site, request, &ignored);
}

/* As the kernel spells it: up to the first dot, and with no dashes. */
static char *module_name(const struct subject *subject)
{
	const char *base = text_base_name(subject->real_path);
	char *name = xstrndup(base, strcspn(base, "."));

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

static bool is_module(const struct subject *subject)
{
	return binary_file(subject->binary)->type == ET_REL;
}

/* A probe from another build could land inside an instruction. */
bool traps_check_kernel(const struct subject *subject, struct error *error)
{
	AUTO_FREE char *module = module_name(subject);
	AUTO_FREE char *notes = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module);
	char running[BUILD_ID_TEXT_SIZE];

	if (build_id_from_notes_file(is_module(subject) ? notes : KERNEL_NOTES_PATH, running) &&
	    text_equal(running, binary_file(subject->binary)->build_id))
		return true;
	error_set(error, "%s is not the build of %s", subject->real_path,
		  is_module(subject) ? "any loaded module" : "the running kernel");
	return error_remedy(error, "install the kernel's debug package, which on Debian is "
				   "linux-image-$(uname -r)-dbg");
}

static bool add_kprobe(struct traps *traps, const char *symbol, uint64_t offset,
		       struct perf_request request, struct error *error)
{
	uint32_t type;

	if (!find_probe_type("kprobe", &type, error))
		return false;
	request.attr.type = type;
	request.attr.config1 = (uintptr_t)event_queue_keep_text(traps->notes, symbol);
	request.attr.config2 = offset;
	add_probe(traps, request);
	return true;
}

bool traps_add_kernel(struct traps *traps, const struct subject *subject,
		      const struct probe_site *site, struct perf_request request,
		      struct error *error)
{
	AUTO_FREE char *module = module_name(subject);
	AUTO_FREE char *qualified = xasprintf("%s:%s", module, site->symbol);
	uint64_t start;

	if (is_module(subject))
		return add_kprobe(traps, qualified, site->symbol_offset, request, error);
	/* Many static functions share a name, so count from one that is unique. */
	if (!elf_symbol_find(binary_file(subject->binary), "_stext", &start))
		return add_kprobe(traps, site->symbol, site->symbol_offset, request, error);
	return add_kprobe(traps, "_stext", site->address - start, request, error);
}

bool traps_add_kernel_by_name(struct traps *traps, const char *spec, struct perf_request request,
			      struct error *error)
{
	const size_t length = strcspn(spec, "+:@");
	AUTO_FREE char *symbol = xstrndup(spec, length);
	uint64_t offset = 0;

	if (spec[length] && (spec[length] != '+' ||
			     !number_parse(spec + length + 1, 0, UINT32_MAX, &offset, error))) {
		error_set(error, "'%s' needs a binary to be looked up in", spec);
		return error_remedy(error, "give -k VMLINUX for the kernel, or -x BINARY");
	}
	if (!add_kprobe(traps, symbol, offset, request, error))
		return false;
	vector_last(&traps->requests).remedy =
		"look for the name in /proc/kallsyms, or give a program with -x BINARY";
	return true;
}
