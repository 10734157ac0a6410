// Package journal reads a task's journal: its deliveries, their steps, what
// they cost and the spans that they stand for.
package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Journal is a task's journal, as far as it has been read or written. It is
// not safe for concurrent use.
type Journal struct {
	Deliveries []*Delivery
	// Steps holds the steps of all deliveries; step n is at n-1.
	Steps []*Step
	// Revoked is the last attempt that was revoked, or zero.
	Revoked int32

	ledger   bus.Ledger
	position uint64
}

// Delivery is one worker's turn at an attempt.
type Delivery struct {
	Attempt int32
	Claim   *forayv1.JournalEntry_Claim
	// Began and Ended are the times of its first and last entry.
	Began, Ended time.Time
	Steps        []*Step
	Released     bool
	Result       *forayv1.Result
}

// Step is one call. Outcome is nil while it is in flight, and for good after a crash.
type Step struct {
	Attempt      int32
	Intent       *forayv1.JournalEntry_Intent
	Outcome      *forayv1.JournalEntry_Outcome
	Began, Ended time.Time
}

// Usage is what the step is charged: without an outcome, all that it reserved.
func (s *Step) Usage() *forayv1.Usage {
	if s.Outcome == nil {
		return budget.Unconfirmed(s.Intent.Reserved)
	}
	return s.Outcome.Usage
}

// Closed reports whether the delivery's own worker wrote how it ended.
func (d *Delivery) Closed() bool { return d.Released || d.Result != nil }

// Open returns the journal of a task, with nothing read yet.
func Open(b *bus.Bus, a *forayv1.Address) *Journal { return &Journal{ledger: b.Journal(a)} }

// Read catches up with what others have written.
func (j *Journal) Read(ctx context.Context) error { return j.Scan(ctx, j.fold) }

// Of folds entries that were read elsewhere. The result cannot be written to.
func Of(entries []*forayv1.JournalEntry) *Journal {
	j := &Journal{}
	for _, e := range entries {
		j.fold(e)
	}
	return j
}

// Scan is Read for a caller that wants the entries themselves, unfolded.
func (j *Journal) Scan(ctx context.Context, visit func(*forayv1.JournalEntry)) error {
	for {
		e := &forayv1.JournalEntry{}
		position, err := j.ledger.Next(ctx, j.position, e)
		if position == 0 {
			return err
		}
		j.position = position
		visit(e)
	}
}

// Append writes an entry. It fails with bus.ErrConflict if anyone else has
// written since the last Read: that is the fence.
func (j *Journal) Append(ctx context.Context, attempt int32, e *forayv1.JournalEntry) error {
	e.Format = max(e.Format, forayv1.Format)
	e.Attempt = attempt
	if e.Time == nil {
		e.Time = timestamppb.Now()
	}
	position, err := j.ledger.Append(ctx, j.position, e)
	if err != nil {
		return err
	}
	j.position = position
	j.fold(e)
	return nil
}

// Held fails with bus.ErrConflict if an Append would, without writing.
func (j *Journal) Held(ctx context.Context) error {
	position, err := j.ledger.Next(ctx, j.position, &forayv1.JournalEntry{})
	if position != 0 {
		return bus.ErrConflict
	}
	return err
}

// RevokedUnder catches up after a conflict, and reports whether its cause was a
// revocation of d, with no later claim. The worker of d may then still record
// the outcomes of its calls.
func (j *Journal) RevokedUnder(ctx context.Context, d *Delivery) bool {
	before := j.position
	if j.Read(ctx) != nil {
		return false
	}
	return j.position > before && j.Last() == d && j.Revoked >= d.Attempt
}

// InFlight reports whether the latest delivery of an attempt has a call with no outcome.
func (j *Journal) InFlight(attempt int32) bool {
	d := j.Last()
	if d == nil || d.Attempt != attempt {
		return false
	}
	return slices.ContainsFunc(d.Steps, func(s *Step) bool { return s.Outcome == nil })
}

// Seize appends an entry, catching up and trying again after each conflict. It
// gives up once obsolete returns true, and reports whether it wrote.
func (j *Journal) Seize(
	ctx context.Context, attempt int32, e *forayv1.JournalEntry, obsolete func() bool,
) (bool, error) {
	for !obsolete() {
		e.Time = nil
		err := j.Append(ctx, attempt, e)
		if !errors.Is(err, bus.ErrConflict) {
			return err == nil, err
		}
		before := j.position
		if err := j.Read(ctx); err != nil {
			return false, err
		}
		if j.position == before {
			return false, errors.New("the journal lost entries that it had acknowledged")
		}
	}
	return false, nil
}

// NewClaim returns the entry that begins a delivery.
func NewClaim(workerID, sentBy string) *forayv1.JournalEntry {
	nonce := make([]byte, 8)
	_, _ = rand.Read(nonce) // never fails
	return &forayv1.JournalEntry{Entry: &forayv1.JournalEntry_Claim_{
		Claim: &forayv1.JournalEntry_Claim{WorkerId: workerID, Nonce: nonce, SentBy: sentBy},
	}}
}

func (j *Journal) fold(e *forayv1.JournalEntry) {
	at := e.Time.AsTime()
	if claim := e.GetClaim(); claim != nil {
		j.Deliveries = append(j.Deliveries, &Delivery{Attempt: e.Attempt, Claim: claim, Began: at})
	}
	if e.GetRevocation() != nil {
		j.Revoked = max(j.Revoked, e.Attempt)
		return
	}
	d := j.Last()
	if d == nil {
		return
	}
	d.Ended = at
	switch entry := e.Entry.(type) {
	case *forayv1.JournalEntry_Intent_:
		step := &Step{Attempt: e.Attempt, Intent: entry.Intent, Began: at, Ended: at}
		j.Steps = append(j.Steps, step)
		d.Steps = append(d.Steps, step)
	case *forayv1.JournalEntry_Outcome_:
		if i := int(entry.Outcome.Step) - 1; i >= 0 && i < len(j.Steps) {
			j.Steps[i].Outcome = entry.Outcome
			j.Steps[i].Ended = at
		}
	case *forayv1.JournalEntry_Release_:
		d.Released = true
	case *forayv1.JournalEntry_End:
		d.Result = entry.End
	}
}

// Last returns the latest delivery, or nil.
func (j *Journal) Last() *Delivery {
	if len(j.Deliveries) == 0 {
		return nil
	}
	return j.Deliveries[len(j.Deliveries)-1]
}

// Result returns the result that an attempt recorded, or nil.
func (j *Journal) Result(attempt int32) *forayv1.Result {
	for _, d := range j.Deliveries {
		if d.Attempt == attempt && d.Result != nil {
			return d.Result
		}
	}
	return nil
}

// Settlement returns the result of an attempt that can make no more calls: the
// one that it recorded, or else a revocation that charges what the journal holds.
func (j *Journal) Settlement(a *forayv1.Address, reason string) *forayv1.Result {
	if r := j.Result(a.Attempt); r != nil {
		return r
	}
	return &forayv1.Result{
		Format: forayv1.Format, Address: a, Usage: j.Usage(a.Attempt),
		Failure: &forayv1.Failure{Code: forayv1.CodeRevoked, Message: reason},
	}
}

// Usage returns what an attempt is charged, by model, with tools under "".
func (j *Journal) Usage(attempt int32) map[string]*forayv1.Usage {
	byModel := map[string]*forayv1.Usage{}
	for _, s := range j.Steps {
		if s.Attempt != attempt {
			continue
		}
		model := s.Intent.Name
		if s.Intent.Kind == forayv1.StepKind_STEP_KIND_TOOL {
			model = ""
		}
		budget.AddTo(byModel, model, s.Usage())
	}
	return byModel
}
