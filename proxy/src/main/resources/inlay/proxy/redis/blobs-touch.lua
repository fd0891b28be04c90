return redis.call('ZADD', ranks, 'XX', wanted(redis.call('PTTL', page)), page)
