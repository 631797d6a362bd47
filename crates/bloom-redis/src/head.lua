-- Changes a filter's head, KEYS[1]. ARGV[1] names the step, and ARGV[2] its generation.
-- Only a step's last command may empty the head: while a slot moves, its node refuses any command
-- on a key that it no longer has, and the script would stop half-way.
local head, generation = KEYS[1], ARGV[2]
local fields = redis.call('HMGET', head, 'generation', 'shards', 'draft', 'draft_shards', 'lease')
local current, shards, draft, draft_shards, lease = unpack(fields)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function after(milliseconds)
  return string.format('%.0f', now + milliseconds)
end

-- A full server lets a script go on once it has run a write, even one that changes nothing.
local function ignore_memory_limit()
  redis.call('HDEL', head, '')
end

local function retire_current(replicas)
  if current then redis.call('HSET', head, 'retired:' .. current, shards .. ' ' .. replicas) end
end

local function abandon(id, count)
  if id then redis.call('HSET', head, 'abandoned:' .. id, count) end
end

local function end_draft()
  redis.call('HDEL', head, 'draft', 'draft_shards', 'lease')
end

local function start_draft(count, lease_time)
  redis.call('HSET', head, 'draft', generation, 'draft_shards', count, 'lease', after(lease_time))
  return 'done'
end

local is_drafting = draft and tonumber(lease) > now
local steps = {}

function steps.claim(count, lease_time, may_replace)
  if current and may_replace == '0' then return 'exists' end
  if is_drafting then return 'busy' end
  ignore_memory_limit()
  abandon(draft, draft_shards)
  return start_draft(count, lease_time)
end

function steps.renew(count, lease_time)
  -- A head that expires with the old filter takes the claim along.
  if draft ~= generation and redis.call('EXISTS', head) == 1 then return 'superseded' end
  return start_draft(count, lease_time)
end

function steps.commit(layout, settings, replicas, expires_at)
  if draft ~= generation then return 'superseded' end
  retire_current(replicas)
  if current then
    redis.call('HINCRBY', head, 'revision', 1)
  else
    redis.call('HSET', head, 'lineage', generation)
  end
  redis.call('HSET', head,
    'layout', layout, 'generation', generation, 'shards', draft_shards, 'settings', settings)
  end_draft()
  return steps.expire(expires_at, true)
end

function steps.abandon(count)
  if current == generation then return 'exists' end
  ignore_memory_limit()
  abandon(generation, count)
  if draft == generation then end_draft() end
  return 'done'
end

function steps.expire(expires_at, is_new)
  if current ~= generation and not is_new then return 'superseded' end
  if expires_at then
    redis.call('PEXPIREAT', head, expires_at)
  else
    redis.call('PERSIST', head)
  end
  return 'done'
end

function steps.describe(settings)
  if current ~= generation then return 'superseded' end
  redis.call('HSET', head, 'settings', settings)
  return 'done'
end

function steps.delete(replicas)
  ignore_memory_limit()
  retire_current(replicas)
  if draft and not is_drafting then
    abandon(draft, draft_shards)
    end_draft()
  end
  redis.call('PERSIST', head)
  redis.call('HDEL', head, 'layout', 'generation', 'lineage', 'revision', 'shards', 'settings')
  return 'done'
end

return steps[ARGV[1]](unpack(ARGV, 3))
