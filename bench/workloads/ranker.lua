-- Sorts by a computed score, some 20 frames deep, and prints the time of a round.
local function score(value, depth)
  return (depth > 0 and score(value * 31 + 7, depth - 1) or value) % 1009
end

local function rank(depth)
  if depth > 0 then return (rank(depth - 1)) end
  local values = {}
  for i = 1, 200 do values[i] = i end
  table.sort(values, function(a, b) return score(a, 6) < score(b, 6) end)
end

-- Lua's own clocks give CPU time or whole seconds.
local function now()
  local file = assert(io.open("/proc/uptime"))
  local seconds = file:read("*n")
  file:close()
  return seconds
end

-- It begins and ends just as that clock ticks, to within a round.
local function time_rounds(seconds)
  local start, rounds = now(), 0
  while now() - start < seconds do
    rank(12)
    rounds = rounds + 1
  end
  return 1000 * (now() - start) / rounds
end

time_rounds(0.1)
print("ms a round: " .. time_rounds(1))
