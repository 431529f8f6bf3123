/* A seccomp filter that cgrec has, and that the command would inherit. */
#pragma once

/* The name of a system call of the library's that the filter kills for, or NULL. */
const char *heap_find_forbidden_call(void);
