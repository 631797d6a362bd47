-- Merges bits into some lines of a shard. See lines.rs.
local call, args, shard, a, b = redis.call, ARGV, unpack(KEYS)
if call('GETRANGE', shard, '-8', '-1') ~= args[1] then return false end

local lines = {}
for i = 1, (#args - 3) / 2 do
  lines[i] = call('GETRANGE', shard, args[2 * i + 2], args[2 * i + 3])
end
local old = table.concat(lines)
call('MSET', a, old, b, args[3])
call('BITOP', 'OR', a, a, b)
local new, sub = call('GET', a), string.sub
call('DEL', a, b)
for i = 1, #lines do
  local line = sub(new, 64 * i - 63, 64 * i)
  if line ~= lines[i] then call('SETRANGE', shard, args[2 * i + 2], line) end
end
return { call('BITFIELD', shard, 'OVERFLOW', 'SAT', 'INCRBY', 'i64', '0', args[2])[1], old }
