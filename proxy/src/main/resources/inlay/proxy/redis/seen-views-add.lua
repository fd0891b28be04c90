-- KEYS: a slot's Bloom filter, the number of views in it, and the calling node's last answer.
-- ARGV: the batch's ID, the keys' lifetime in ms, the most views, the bits per view, then each view's bits.
-- Answers with a character for each view: 1 if it was new, else 0.
local last = redis.call('HMGET', KEYS[3], 'batch', 'answer')
if last[1] == ARGV[1] then
  return last[2]
end
local size, most, width = tonumber(redis.call('GET', KEYS[2]) or 0), tonumber(ARGV[3]), tonumber(ARGV[4])
local answer = {}
for first = 5, #ARGV, width do
  local found = 0
  for i = first, first + width - 1 do
    found = found + (size < most and redis.call('SETBIT', KEYS[1], ARGV[i], '1') or redis.call('GETBIT', KEYS[1], ARGV[i]))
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
