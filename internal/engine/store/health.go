package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/internal/runtime/health"
)

// CheckWrite returns why a Redis store takes no write, or nil. One on the bus is as well as the bus.
func CheckWrite(ctx context.Context, s Store) error {
	r, ok := s.(redisStore)
	if !ok {
		return nil
	}
	probe := &redis.XAddArgs{Stream: key("probe"), MaxLen: 1, Values: []string{"t", ""}}
	if err := r.client.XAdd(ctx, probe).Err(); err != nil {
		return r.explain(err)
	}
	// That write reached only one of a cluster's primaries.
	if _, isCluster := r.client.(*redis.ClusterClient); isCluster {
		if used, limit, _ := Capacity(ctx, s); limit > 0 && used >= limit { // INFO may not be allowed
			return fmt.Errorf("%w: a primary at %s has reached its maxmemory", health.RedisFull, r.where)
		}
	}
	return nil
}

// Capacity returns the memory that a Redis store uses, and its maxmemory, or zero
// if it has none. Of a cluster, it returns those of the primary that has least room.
func Capacity(ctx context.Context, s Store) (used, limit uint64, err error) {
	var mu sync.Mutex
	measure := func(ctx context.Context, server *redis.Client) error {
		info, err := server.InfoMap(ctx, "memory").Result()
		if err != nil {
			return err
		}
		own, _ := strconv.ParseUint(info["Memory"]["used_memory"], 10, 64)
		most, _ := strconv.ParseUint(info["Memory"]["maxmemory"], 10, 64)
		mu.Lock()
		defer mu.Unlock()
		if used == 0 || room(own, most) < room(used, limit) {
			used, limit = own, most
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

// room is how many more bytes a server takes. It is negative for one that is over its limit.
func room(used, limit uint64) int64 { return int64(cmp.Or(limit, math.MaxInt64)) - int64(used) }
