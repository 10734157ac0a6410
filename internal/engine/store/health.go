package store

import (
	"context"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

// CheckWrite returns why a Redis store takes no write, or nil. One on the bus is as well as the bus.
func CheckWrite(ctx context.Context, s Store) error {
	r, ok := s.(redisStore)
	if !ok {
		return nil
	}
	probe := &redis.XAddArgs{Stream: key("probe"), MaxLen: 1, Values: []string{"t", ""}}
	return r.explain(r.client.XAdd(ctx, probe).Err())
}

// Capacity returns the memory that a Redis store uses, and its maxmemory, or zero
// if it has none. Of a cluster, it returns those of the primary that uses most.
func Capacity(ctx context.Context, s Store) (used, limit uint64, err error) {
	var mu sync.Mutex
	measure := func(ctx context.Context, server *redis.Client) error {
		info, err := server.InfoMap(ctx, "memory").Result()
		if err != nil {
			return err
		}
		own, _ := strconv.ParseUint(info["Memory"]["used_memory"], 10, 64)
		mu.Lock()
		defer mu.Unlock()
		if own > used {
			used = own
			limit, _ = strconv.ParseUint(info["Memory"]["maxmemory"], 10, 64)
		}
		return nil
	}
	r, _ := s.(redisStore)
	switch client := r.client.(type) {
	case *redis.ClusterClient:
		err = client.ForEachMaster(ctx, measure)
	case *redis.Client:
		err = measure(ctx, client)
	}
	return used, limit, err
}
