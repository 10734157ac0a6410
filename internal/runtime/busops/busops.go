// Package busops holds the operations of a bus.Bus that only foray itself uses. As
// methods of that public type they could never change.
package busops

import (
	"context"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// GuardedClaimFormat is the format of a journal's claim whose worker checks recorded results before it replays
// them. A worker of v0.1.0 would replay them unchecked, so this makes it hand the task back.
const GuardedClaimFormat = 2

// Ops is implemented by package bus, which documents each method.
type Ops interface {
	Unqueued(ctx context.Context, attempts []*forayv1.Address) ([]*forayv1.Address, error)
	ResultsWaiting(ctx context.Context, pool string) (first, last uint64, err error)
	Peers(pool string) Peers

	ReplaceLog(ctx context.Context, name string, after uint64, entry *forayv1.LogEntry) error
	DropLogRecord(ctx context.Context, position uint64) error

	RunBlobs(ctx context.Context, runKey, log string, entries [][]byte) ([]string, error)
	ReleaseBlobs(
		ctx context.Context, names []string, roots func(before time.Time, keep func(record []byte)) error,
	) (inDoubt int, err error)

	UpdateRate(ctx context.Context, key string, change func(s *forayv1.RateState, now time.Time) bool) error
}

// Peers is how the orchestrators of a pool reach each other.
type Peers interface {
	Announce(presence *forayv1.Presence)
	Listen(
		ctx context.Context, name string, hear func(*forayv1.Presence), apply func(*forayv1.Handover) error,
	) (wait func(), err error)
	HandOver(ctx context.Context, to, runID string, results []*forayv1.Result) error
}

// Holder is embedded in bus.Bus, to which it adds no exported name.
type Holder struct{ ops Ops }

// Hold returns the Holder from which Of gets ops.
func Hold(ops Ops) Holder { return Holder{ops} }

func (h Holder) held() Ops { return h.ops }

// Of returns the operations of a *bus.Bus.
func Of(bus interface{ held() Ops }) Ops { return bus.held() }
