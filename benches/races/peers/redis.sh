debian redis-server
