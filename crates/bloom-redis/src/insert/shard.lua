-- Sets the bits of a string in the shard KEYS[1], by way of the scratch key KEYS[2].
-- Returns the item count and, if asked, the shard as it was. Returns nothing if the shard is lost.
local shard, scratch = KEYS[1], KEYS[2]
local marker, bits, items, wants_old = unpack(ARGV)
if redis.call('GETRANGE', shard, -8, -1) ~= marker then return false end

local old = wants_old == '1' and redis.call('GET', shard) or ''
local expires_at = redis.call('PEXPIRETIME', shard)
redis.call('SET', scratch, bits)
redis.call('BITOP', 'OR', shard, shard, scratch)
redis.call('UNLINK', scratch)
if expires_at > 0 then redis.call('PEXPIREAT', shard, string.format('%.0f', expires_at)) end
return { redis.call('BITFIELD', shard, 'OVERFLOW', 'SAT', 'INCRBY', 'i64', 0, items)[1], old }
