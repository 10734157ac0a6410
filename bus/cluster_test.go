package bus_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func startNATSCluster(t *testing.T) (nodes []*natsNode, urls string) {
	if testing.Short() {
		t.Skip("skipped: a cluster takes seconds to elect its leaders")
	}
	t.Helper()
	ports := []any{testenv.FreePort(t), testenv.FreePort(t), testenv.FreePort(t)}
	routes := fmt.Sprintf(`["nats://127.0.0.1:%s", "nats://127.0.0.1:%s", "nats://127.0.0.1:%s"]`, ports...)
	for _, port := range ports {
		n := newNATSNode(t, fmt.Sprintf("cluster { name: test, listen: 127.0.0.1:%s, routes: %s }", port, routes)).start(t)
		nodes, urls = append(nodes, n), urls+","+n.url
	}
	return nodes, urls[1:]
}

// Each server dies in turn, so every leader is lost at least once.
func TestClusterSurvivesTheLossOfEachServer(t *testing.T) {
	t.Parallel()
	nodes, urls := startNATSCluster(t)
	cfg := bus.Config{URL: urls, Wait: true, AckWait: 3 * time.Second}
	b, ctx := dialBus(t, cfg), t.Context()
	if err := b.Prepare(ctx, "default", []string{"search"}); err != nil {
		t.Fatal(err)
	}
	for info := range dialAdmin(t, urls).ListStreams(ctx).Info() {
		if info.Config.Replicas != 3 {
			t.Errorf("%s has %d replicas", info.Config.Name, info.Config.Replicas)
		}
	}
	await := resultsOf(t, b)
	echoTasks(t, dialBus(t, cfg))

	journal := b.Journal(searchTask(0).Address)
	var written atomic.Int64
	writing, stop := context.WithCancel(ctx)
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for at := uint64(0); writing.Err() == nil; written.Add(1) {
			var err error
			at, err = journal.Append(ctx, at, numbered(written.Load()))
			if err == nil {
				err = b.Dispatch(ctx, searchTask(int(written.Load())))
			}
			if err == nil {
				_, err = b.Rate("service").Take(ctx, "", 20*time.Millisecond)
			}
			if err != nil {
				t.Errorf("write %d: %v", written.Load(), err)
				return
			}
		}
	})
	progress := func() {
		want := written.Load() + 10
		pollUntil(t, "ten more writes", func() bool { return written.Load() >= want || t.Failed() })
	}
	for i, n := range nodes {
		progress()
		n.stop()
		progress()
		if err := b.Prepare(ctx, "default", []string{fmt.Sprint("late", i)}); err != nil {
			t.Fatalf("prepare a kind with a server down: %v", err)
		}
		n.start(t)
		pollUntil(t, "the server catches up", func() bool { return n.Healthz(nil).Error == "" })
	}
	stop()
	writer.Wait()

	var at uint64
	for i := range written.Load() {
		entry := &forayv1.LogEntry{}
		var err error
		at, err = journal.Next(ctx, at, entry)
		if err != nil || entry.Token != fmt.Sprint(i) {
			t.Fatalf("entry %d is %q, error %v", i, entry.Token, err)
		}
		await(searchTask(int(i)))
	}
}

// A cluster refuses a write while another to its subject is in flight.
func TestClusterRacersHaveOneWinnerWhomLosersCanRead(t *testing.T) {
	t.Parallel()
	_, urls := startNATSCluster(t)
	buses := []*bus.Bus{dialBus(t, bus.Config{URL: urls, Wait: true}), dialBus(t, bus.Config{URL: urls, Wait: true})}
	for round := range 30 {
		var winners atomic.Int32
		var racers sync.WaitGroup
		for i := range 6 {
			racers.Go(func() {
				b := buses[i%2]
				name, err := b.PutBlob(t.Context(), fmt.Append(nil, round))
				if err == nil {
					_, err = b.Blob(t.Context(), name)
				}
				if err != nil {
					t.Errorf("a blob that was just put: %v", err)
				}
				log := b.Log(fmt.Sprint("race", round))
				if _, err := log.Append(t.Context(), 0, numbered(int64(i))); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, bus.ErrConflict) {
					t.Error(err)
				}
				if at, err := log.Next(t.Context(), 0, &forayv1.LogEntry{}); at == 0 {
					t.Errorf("the winner's entry cannot be read (error %v)", err)
				}
			})
		}
		racers.Wait()
		if winners.Load() != 1 {
			t.Fatalf("round %d has %d winners", round, winners.Load())
		}
	}
}

func TestClusterRebuildsQueuesThatVanish(t *testing.T) {
	t.Parallel()
	_, urls := startNATSCluster(t)
	cfg := bus.Config{URL: urls, Wait: true, AckWait: 3 * time.Second}
	b, admin, ctx := dialBus(t, cfg), dialAdmin(t, urls), t.Context()
	await := resultsOf(t, b)
	echoTasks(t, dialBus(t, cfg))
	for i, wipe := range []func() error{
		func() error { return nil },
		func() error { return admin.DeleteStream(ctx, "FORAY_TASKS") },
		func() error { return admin.DeleteStream(ctx, "FORAY_RESULTS") },
		func() error { return admin.DeleteConsumer(ctx, "FORAY_TASKS", "default_search") },
		func() error { return admin.DeleteConsumer(ctx, "FORAY_RESULTS", "default") },
	} {
		if err := errors.Join(wipe(), b.Dispatch(ctx, searchTask(i))); err != nil {
			t.Fatalf("wipe %d: %v", i, err)
		}
		await(searchTask(i))
	}
}

func TestPreparedQueueShowsLagWithNoWorkerEvenAfterAWipe(t *testing.T) {
	t.Parallel()
	url, ctx := testenv.NATS(t), t.Context()
	b, admin := dialBus(t, bus.Config{URL: url}), dialAdmin(t, url)
	if err := b.Prepare(ctx, "default", []string{"search"}); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := b.Dispatch(ctx, searchTask(1)); err != nil {
			t.Fatal(err)
		}
		pollUntil(t, "a lag of one", func() bool {
			c, err := admin.Consumer(ctx, "FORAY_TASKS", "default_search")
			return err == nil && c.CachedInfo().NumPending == 1
		})
		if err := admin.DeleteStream(ctx, "FORAY_TASKS"); err != nil {
			t.Fatal(err)
		}
	}
}
