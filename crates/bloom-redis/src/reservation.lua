-- Makes or renews a reservation in the hash KEYS[1], and returns the keys of all earlier ones.
local queue, id, keys, lease_time = KEYS[1], unpack(ARGV)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local fields, others, ended = redis.call('HGETALL', queue), {}, {}
local place, last_place = nil, 0
for i = 1, #fields, 2 do
  local its_place, its_keys, lease = string.match(fields[i + 1], '(%d+) (%d+) (%d+)')
  if tonumber(lease) <= now then
    if fields[i] ~= id then table.insert(ended, fields[i]) end
  elseif fields[i] == id then
    place = tonumber(its_place)
  else
    others[tonumber(its_place)] = its_keys
    last_place = math.max(last_place, its_place)
  end
end
place = place or last_place + 1
redis.call('HSET', queue, id, string.format('%.0f %s %.0f', place, keys, now + lease_time))
-- Removing these first could empty the hash, which a node refuses to refill while its slot moves.
for _, field in ipairs(ended) do redis.call('HDEL', queue, field) end
if redis.call('PTTL', queue) < tonumber(lease_time) then
  redis.call('PEXPIRE', queue, lease_time)
end

local ahead = 0
for its_place, its_keys in pairs(others) do
  if its_place < place then ahead = ahead + its_keys end
end
return ahead
