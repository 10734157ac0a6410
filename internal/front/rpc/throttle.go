package rpc

import (
	"crypto/sha256"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A client may fail this often at once, and then once each failureEvery.
	failureBurst = 10
	failureEvery = 30 * time.Second
	// maxClients bounds the memory. Further clients share one count.
	maxClients = 50_000
)

// throttle counts each client's failed sign-ins, at this replica.
type throttle struct {
	mu      sync.Mutex
	clients map[netip.Prefix]*failures
	swept   time.Time
}

type failures struct {
	left *rate.Limiter
	// wrong holds the latest wrong secrets. A script that repeats a stale token is not guessing.
	wrong [][sha256.Size]byte
}

func newThrottle() *throttle { return &throttle{clients: map[netip.Prefix]*failures{}} }

// attempt returns how long a client must wait before any of its tries is looked
// at, right or wrong. With no wait, it says whether this one counted as a failure.
func (t *throttle) attempt(
	client netip.Addr, secret string, right bool, now time.Time,
) (wait time.Duration, counted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep(now)
	network, _ := client.Prefix(min(client.BitLen(), 64)) // one IPv6 user has a whole /64
	if t.clients[network] == nil && len(t.clients) >= maxClients {
		network = netip.Prefix{}
	}
	f := t.clients[network]
	if f == nil {
		if right {
			return 0, false
		}
		f = &failures{left: rate.NewLimiter(rate.Every(failureEvery), failureBurst)}
		t.clients[network] = f
	}
	if left := f.left.TokensAt(now); left < 1 {
		return max(time.Second, time.Duration((1-left)*float64(failureEvery))), false
	}
	hash := sha256.Sum256([]byte(secret))
	if right || slices.Contains(f.wrong, hash) {
		return 0, false
	}
	f.left.AllowN(now, 1)
	f.wrong = append(f.wrong[max(0, len(f.wrong)+1-failureBurst):], hash)
	return 0, true
}

// sweep forgets the clients whose failures have all worn off.
func (t *throttle) sweep(now time.Time) {
	if now.Sub(t.swept) < failureEvery {
		return
	}
	t.swept = now
	maps.DeleteFunc(t.clients, func(_ netip.Prefix, f *failures) bool { return f.left.TokensAt(now) >= failureBurst })
}
