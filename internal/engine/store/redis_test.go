package store_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/testenv"
)

func admin(t *testing.T, url string) *redis.Client {
	t.Helper()
	opts, err := redis.ParseURL(url)
	must(t, err)
	client := redis.NewClient(opts)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestLostTail(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t)
	s, server := open(t, url), admin(t, url)
	kept := write(t, s, "run", start, "a")
	snapshot := server.Dump(t.Context(), "foray:{run}").Val()
	lost := write(t, s, "run", kept, "b", "c")
	must(t, server.RestoreReplace(t.Context(), "foray:{run}", 0, snapshot).Err())

	// The log is shorter than the cursor, then as long, then longer.
	for _, text := range [][]string{nil, {"x", "y"}, {"z"}} {
		kept = write(t, s, "run", kept, text...)
		if _, err := s.Append(t.Context(), "run", lost, entry("d")); !errors.Is(err, store.ErrConflict) {
			t.Errorf("after %q, append = %v; want a conflict", text, err)
		}
		if got, _, err := read(t, s, "run", lost); !errors.Is(err, store.ErrRewound) || got != nil {
			t.Errorf("after %q, read = %q, %v; want ErrRewound", text, got, err)
		}
	}
	holds(t, s, "run", start, "a", "x", "y", "z")
}

func TestRepeatedOwnAppend(t *testing.T) {
	t.Parallel()
	s, mine := open(t, testenv.Redis(t)), entry("mine")
	first, err := s.Append(t.Context(), "run", start, mine)
	must(t, err)
	write(t, s, "run", first, "theirs")
	if again, err := s.Append(t.Context(), "run", start, mine); err != nil || again != first {
		t.Errorf("the repeat = %v, %v; want %v", again, err, first)
	}
	holds(t, s, "run", start, "mine", "theirs")
}

func TestRisks(t *testing.T) {
	t.Parallel()
	if risks := store.Risks(t.Context(), open(t, "")); risks != nil {
		t.Errorf("JetStream has risks %q", risks)
	}
	for want, args := range map[string][]string{
		"":                             nil,
		"appendonly off":               {"--appendonly", "no"},
		"appendfsync everysec":         {"--appendfsync", "everysec"},
		"maxmemory-policy allkeys-lru": {"--maxmemory-policy", "allkeys-lru"},
	} {
		risks := store.Risks(t.Context(), open(t, testenv.Redis(t, args...)))
		if len(risks) != min(1, len(want)) || !strings.Contains(strings.Join(risks, ""), want) {
			t.Errorf("with %q the risks are %q; want %q", args, risks, want)
		}
	}
}

func TestBadRedisAddress(t *testing.T) {
	t.Parallel()
	b, guarded := openBus(t), testenv.Redis(t, "--requirepass", "right")
	for url, want := range map[string]string{
		"redis://:hunter2@127.0.0.1:port":                "HOST:PORT",
		strings.Replace(guarded, "//", "//:hunter2@", 1): "Redis at 127.0.0.1:",
	} {
		_, err := store.Open(t.Context(), b, url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%s) = %v; want %q and no password", url, err, want)
		}
	}
}
