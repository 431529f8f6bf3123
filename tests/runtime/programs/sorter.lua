-- sorter.lua SECONDS: sorts until it has used that much CPU time, or the file "stop" exists.
local function weigh(number)
	local sum = 0
	for i = 1, 200 do
		sum = (sum * 31 + number + i) * 3 + sum * 5 - sum * 98 -- the hot line
	end
	return number
end

function compare(a, b) return weigh(a) < weigh(b) end

function main()
	io.open("started", "w"):close()
	while os.clock() < tonumber(arg[1]) and not io.open("stop") do
		local values = {}
		for i = 1, 100 do values[i] = i * 7919 % 1009 end
		table.sort(values, compare)
	end
end

main()
