-- Removes the shard KEYS[1]. WAIT waits only for the writes of its own connection, so this makes
-- one even if another client was first. A full server allows the SET, as it follows an UNLINK.
if redis.call('UNLINK', KEYS[1]) == 0 then
  redis.call('SET', KEYS[1], '')
  redis.call('UNLINK', KEYS[1])
end
