/*
 * The keys of EVENT_FACT. Any may be absent, and a reader ignores those that it does not know. A
 * later value replaces an earlier one from the same file, except for notes.
 */
#pragma once

/* Texts */
#define FACT_ARCH "arch" /* the kernel's: x86_64, i386, arm64, arm, or what uname says */
#define FACT_HOST "host"
#define FACT_KERNEL "kernel" /* its release */
#define FACT_CPU_MODEL "cpu-model"
#define FACT_COMMAND "command"	 /* what was profiled */
#define FACT_RECORDER "recorder" /* the program and version that made the file */
#define FACT_SAMPLER "sampler"	 /* perf or preload; once also ptrace */
#define FACT_NOTE "note" /* one plain sentence for the report's header; any number of them */

/* Numbers */
#define FACT_CPU_COUNT "cpus"
#define FACT_CPU_KHZ "cpu-khz"
#define FACT_PAGE_SIZE "page-size"
#define FACT_WORD_SIZE "word-size"	   /* the kernel's, in bytes, for tracepoint payloads */
#define FACT_BIG_ENDIAN "big-endian"	   /* 1 if payloads and dumps are */
#define FACT_POINTER_MASK "pointer-mask"   /* bits that authentication may set in a code pointer */
#define FACT_WALL_CLOCK "wall-clock"	   /* ns since 1970 at this event's time */
#define FACT_MONOTONIC "monotonic"	   /* in perf's files: 1 if times are CLOCK_MONOTONIC's */
#define FACT_WHOLE_SYSTEM "whole-system"   /* 1 if CPUs were watched, rather than tasks */
#define FACT_INCOMPLETE "incomplete"	   /* 1 if its source or a heap was cut short */
#define FACT_PARTS "parts"		   /* how many recordings were packed into it, if several */
#define FACT_FILE_IDENTITY "file-identity" /* file_identity() of the file that cgrec wrote */
#define FACT_DURATION "duration"	   /* ns for which the recording ran */
#define FACT_HEAP_INTERVAL "heap-interval" /* mean bytes between sampled allocations */
#define FACT_USER_TIME "user-time" /* ns of CPU that the profiled tasks used outside the kernel */
#define FACT_KERNEL_TIME "kernel-time"	     /* and inside it, whether or not that was sampled */
#define FACT_OTHER_CHILDREN "other-children" /* that the target of -p had, which were left out */

/* A value of FACT_SAMPLER, under which the remedies for missing samples differ. */
#define SAMPLER_NAME_PRELOAD "preload"
