package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Submission asks for a run.
type Submission struct {
	// ID names the run: up to 64 letters, digits, dashes and underscores.
	ID    string
	Study *forayv1.Study
	// User goes into the run's log.
	User string
	// Since names a run to compare with, or is Last.
	Since string
	// NoMemory keeps the run from reading memory and from adding to it.
	NoMemory bool
	Labels   map[string]string
	// Notices are shown with the run.
	Notices []string
	// From names a run to fork: its finished work is taken over, and Study then
	// holds only what is to differ. Steer adds to the fork's goal.
	From, Steer string
	// Home is the saved study that starts the run, if one does.
	Home *forayv1.StudyRef
	// Unattended says that no person started the run, so it retries by itself what failed for a transient cause.
	Unattended bool

	// authors and rejectedBy are as in the run's first event.
	authors    []string
	rejectedBy []string
}

// NewID returns a run id that is unlikely to be taken, and sorts by time.
func NewID(prefix string) string {
	return prefix + time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

// Last as Submission.Since means the latest finished run that shares most cells or,
// with no subjects, the goal. If there is none, the run is compared with nothing.
const Last = "last"

// ErrExists is returned by Submit when the same study already runs, or ran, under that id.
var ErrExists = errors.New("the run exists")

// Submit starts a run. An id that names another study is refused.
func (o *Orchestrator) Submit(ctx context.Context, sub Submission) error {
	began := time.Now()
	root := telemetry.NewRoot()
	sub, err := o.forked(ctx, sub)
	if err != nil {
		return err
	}
	c, notices, err := o.prepare(sub, root)
	if err != nil {
		return err
	}
	_, release := o.acquire(sub.ID) // so that the append can follow this read
	defer release()
	if err := o.with(ctx, sub.ID, func(r *run) error { return compare(r.state.Created(), c) }); err != nil {
		return err
	}
	recalled, err := o.recall(ctx, sub, c)
	if err != nil {
		return err
	}
	inherited, err := o.inherited(ctx, c)
	if err != nil {
		return err
	}
	if err := o.renewRecalled(ctx, c); err != nil {
		return err
	}
	if err := o.renewInherited(ctx, inherited); err != nil {
		return err
	}
	// Renewing can take long. A refusal here leaves no run, so a saved study can go on with another to compare with.
	if from := o.deletedSource(ctx, c); from != "" {
		return notFound(from)
	}
	hold, err := o.holdDay(ctx, c.Key, c.Limits, nil)
	c.AskedCostMicros = hold.asked
	if errors.As(err, &Refusal{}) {
		return err
	}
	if err == nil {
		err = o.create(ctx, c, func(b *plan.Batch, s *plan.State) error {
			b.Fork(c, inherited, strings.TrimSpace(sub.Steer))
			if sub.Home != nil {
				b.Join(&forayv1.Event_Joined{Study: sub.Home})
			}
			for _, text := range slices.Concat(notices, recalled) {
				b.Notice(text)
			}
			hold.tell(b)
			o.traceStart(ctx, root, s, began)
			return nil
		})
	}
	if err != nil {
		_ = o.undoHold(ctx, &forayv1.Run{Id: c.Id, Key: c.Key}) // it is tried again
		return err
	}
	return o.cancelIfOrphaned(ctx, c)
}

// cancelIfOrphaned cancels a new run if one that it takes pages from was deleted while it was being submitted.
// Delete removes a log before it looks for who needs the pages, so either it saw the new run, or this sees that.
func (o *Orchestrator) cancelIfOrphaned(ctx context.Context, c *forayv1.Event_Created) error {
	from := o.deletedSource(ctx, c)
	if from == "" {
		return nil
	}
	cancelling := o.Cancel(context.WithoutCancel(ctx), c.Id, c.User)
	return cmp.Or(cancelling, refuse("run %s was deleted just now, so %s is cancelled (start it again)", from, c.Id))
}

// create lists a run in the indexes and commits its first change, unless another submission has won the id.
func (o *Orchestrator) create(ctx context.Context, c *forayv1.Event_Created, first change) error {
	// The indexes go first: a crash then leaves an entry for no run, not a run
	// that no sweep finds.
	opening := &forayv1.Event_Indexed{RunId: c.Id}
	if err := o.mark(ctx, runsLog, opening); err != nil {
		return err
	}
	// A deleted run of this id may have been left open at a later epoch.
	closing := &forayv1.Event_Indexed{RunId: c.Id, Epoch: math.MaxInt32, Closed: true}
	if err := o.mark(ctx, poolLog(o.cfg.Pool), closing, opening); err != nil {
		return err
	}
	isFree := func(r *run) bool { return r.state.Created() == nil }
	return o.withCached(ctx, c.Id, isFree, func(r *run) error {
		if err := compare(r.state.Created(), c); err != nil {
			return err
		}
		return o.commit(ctx, r, first)
	})
}

// prepare checks a submission, and returns the event that would start it.
func (o *Orchestrator) prepare(sub Submission, root trace.SpanContext) (*forayv1.Event_Created, []string, error) {
	if sub.Study == nil {
		return nil, nil, refuse("there is no study")
	}
	if sub.ID == Last {
		return nil, nil, refuse("%q stands for the latest run, and cannot name one", Last)
	}
	asked := proto.CloneOf(sub.Study)
	notices, err := study.Normalize(asked)
	if err != nil {
		return nil, nil, Refusal{err}
	}
	plan.AskUsual(asked)
	if err := plan.CheckTasks(asked); err != nil {
		return nil, nil, Refusal{err}
	}
	unheard, err := o.checkNames(asked, o.cfg.Pool)
	if err != nil {
		return nil, nil, err
	}
	if err := o.checkFind(asked); err != nil {
		return nil, nil, err
	}
	notify, err := o.checkSends(asked.Deliver)
	if err != nil {
		return nil, nil, err
	}
	if err := o.checkPrices(asked.Model, asked.Limits); err != nil {
		return nil, nil, err
	}
	limits, err := o.limit(defaultLimits(asked), asked.Limits)
	if err != nil {
		return nil, nil, err
	}
	model, unpriced := o.models(asked.Model)
	if model == "" && asked.Model != "" && asked.Model != forayv1.NoModel {
		return nil, nil, refuse("no worker has the model %.80q (see foray workers, or leave out --model)", asked.Model)
	}
	if unpriced != "" {
		notices = append(notices,
			fmt.Sprintf("The price of %s is unknown, so tokens cap this run instead of money. Set it with --price.", unpriced))
	}
	return &forayv1.Event_Created{
		Id:          sub.ID,
		Key:         sub.ID + "-" + root.TraceID().String()[:8],
		Pool:        o.cfg.Pool,
		Traceparent: telemetry.Traceparent(trace.ContextWithSpanContext(context.Background(), root)),
		Study:       asked,
		Limits:      limits,
		User:        sub.User,
		Model:       model,
		Labels:      sub.Labels,
		Alerts:      o.cfg.Alerts,
		NoMemory:    sub.NoMemory,
		ForkedFrom:  sub.From,
		Authors:     sub.authors,
		RejectedBy:  sub.rejectedBy,
		Notify:      notify,
		RetryWaits:  o.retryWaits(sub),
	}, slices.Concat(sub.Notices, notices, unheard), nil
}

func (o *Orchestrator) retryWaits(sub Submission) (waits []*durationpb.Duration) {
	if sub.Unattended {
		for _, wait := range o.cfg.RetryWaits {
			waits = append(waits, durationpb.New(wait))
		}
	}
	return waits
}

// compare returns nil if an id is free, ErrExists for a repeated submission,
// and a Refusal for another study.
func compare(have, want *forayv1.Event_Created) error {
	if have == nil {
		return nil
	}
	differs := studyfield.Difference(have.Study, want.Study)
	if differs == "" {
		return ErrExists
	}
	return refuse("run %s exists with %s (choose another --id)", have.Id, differs)
}

// Preview returns the run that a submission would start, and what such a run
// typically spends, with all tokens counted as input. It stores nothing.
func (o *Orchestrator) Preview(ctx context.Context, sub Submission) (*forayv1.Run, *forayv1.Usage, error) {
	sub, err := o.forked(ctx, sub)
	if err != nil {
		return nil, nil, err
	}
	if sub.Since != "" && sub.Since != Last {
		if err := o.read(ctx, sub.Since, func(*plan.State) {}); err != nil {
			return nil, nil, err
		}
	}
	c, notices, err := o.prepare(sub, telemetry.NewRoot())
	if err != nil {
		return nil, nil, err
	}
	inherited, err := o.inherited(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	err = o.with(ctx, sub.ID, func(r *run) error {
		if err := compare(r.state.Created(), c); errors.As(err, &Refusal{}) {
			notices = append(notices, "This would be refused: "+err.Error()+".")
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	s := &plan.State{}
	b := o.begin(s)
	b.Fork(c, inherited, strings.TrimSpace(sub.Steer))
	for _, text := range notices {
		b.Notice(text)
	}
	return s.View(), b.Estimate(), nil
}
