-- KEYS: a slot's Bloom filter, the number of views in it, the calling node's last answer, and the filter as a set of bits.
-- ARGV: the batch's ID, the keys' lifetime in ms, the most views, the bits per view, the most views in a set, then
-- each view's bits.
-- Answers with a character for each view: 1 if it was new, else 0.
local last = redis.call('HMGET', KEYS[3], 'batch', 'answer')
if last[1] == ARGV[1] then
  return last[2]
end
local size, most, width = tonumber(redis.call('GET', KEYS[2]) or 0), tonumber(ARGV[3]), tonumber(ARGV[4])
local sparse = size < tonumber(ARGV[5]) and redis.call('EXISTS', KEYS[1]) == 0
if not sparse and redis.call('EXISTS', KEYS[4]) == 1 then
  for _, bit in ipairs(redis.call('SMEMBERS', KEYS[4])) do
    redis.call('SETBIT', KEYS[1], bit, '1')
  end
  redis.call('UNLINK', KEYS[4])
end

-- Gives 1 if the bit was set before.
local function add(bit)
  if sparse then
    return 1 - redis.call('SADD', KEYS[4], bit)
  end
  return size < most and redis.call('SETBIT', KEYS[1], bit, '1') or redis.call('GETBIT', KEYS[1], bit)
end

local answer = {}
for first = 6, #ARGV, width do
  local found = 0
  for i = first, first + width - 1 do
    found = found + add(ARGV[i])
  end
  if found < width then
    size = size + 1
  end
  answer[#answer + 1] = found < width and '1' or '0'
end
answer = table.concat(answer)
redis.call('SET', KEYS[2], size)
redis.call('HSET', KEYS[3], 'batch', ARGV[1], 'answer', answer)
for _, key in ipairs(KEYS) do
  redis.call('PEXPIRE', key, ARGV[2])
end
return answer
