/* What the recording machine is: its kernel, its CPUs, and the facts that a report shows. */
#pragma once

#include "arch/arch.h"
#include "libsample/event_queue.h"
#include "record/system/id_list.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* The kernel's architecture, which may be wider than cgrec's; NULL if it cannot be walked. */
const struct arch *machine_kernel_arch(void);

void machine_list_cpus(id_list *online);

/* Those too that are offline now, and may come online. */
void machine_list_present_cpus(id_list *present);

void machine_queue_facts(struct event_queue *queue);
