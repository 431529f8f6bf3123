// Spends its time in JIT code, under several frames of it.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400000;) fib(25);
