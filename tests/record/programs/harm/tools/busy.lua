-- Reads and writes a pipe between spells of Lua, and prints all that a profiler could disturb.
function compute(depth)
	if depth > 0 then return compute(depth - 1) + 0 end
	local sum = 0
	for number in coroutine.wrap(function() for i = 1, 10000 do coroutine.yield(i) end end) do
		sum = sum + number % 4
	end
	return sum
end

local pipe, results = assert(io.popen("wc -c", "w")), {}
for _ = 1, 100 do
	results[compute(50)] = assert(pipe:write(("x"):rep(2 ^ 18))) and true
end
pipe:close()
collectgarbage()
print(next(results), next(results, (next(results))), debug.gethook())
for line in io.lines("/proc/self/status") do
	if line:match("^Tracer") or line:match("^Sig[BC]") then print(line) end
end
