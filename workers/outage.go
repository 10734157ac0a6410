package workers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/runtime/breaker"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// verdictPoll is how often a task asks whether another's probe has ended.
	verdictPoll = 100 * time.Millisecond
	// probeTimeout keeps a silent server from holding up the next probe for a whole call's timeout.
	probeTimeout = time.Minute
	// longestUnprobed is the longest Retry-After that is waited out without a
	// probe. A higher limit or another key can end a longer one early.
	longestUnprobed = time.Minute
)

// outageError says that a model's breaker is open.
type outageError struct{ outage *forayv1.Outage }

func (e *outageError) Error() string { return e.outage.Reason }

// unavailable reports whether a failure, which may be nil, is what an outage looks like.
func unavailable(e *llm.Error) bool {
	return e != nil && (e.Class == llm.Transient || e.Class == llm.Throttled)
}

func (t *Task) breakerOf(m *model) breaker.Breaker {
	return breaker.New(t.worker.cfg.Bus, m.rateKey(), m.Model())
}

// logBreaker notes a fault of the bus. Without its breaker a task still has its brake on errors.
func (t *Task) logBreaker(err error) {
	if err != nil {
		t.Log.Debug("cannot reach a provider's breaker", "error", err)
	}
}

// admit returns once a call to m may be made, and says whether m has failed
// since it last answered. It sends the probe if one is due. While m is away, its
// error is an *outageError.
func (t *Task) admit(ctx context.Context, m *model) (hasFailed bool, err error) {
	for {
		if err := t.gate.check(ctx); err != nil {
			return false, err
		}
		admission, err := t.breakerOf(m).Admit(ctx)
		switch {
		case err != nil:
			t.logBreaker(err)
			return false, nil
		case admission.State == breaker.Closed:
			return admission.Outage != nil, nil
		case admission.State == breaker.Open:
			return false, &outageError{admission.Outage}
		case admission.State == breaker.Probe:
			return false, t.probe(ctx, m)
		}
		if err := t.gate.wait(ctx, verdictPoll); err != nil {
			return false, err
		}
	}
}

// reportFailure tells the breaker that m did not answer, and returns an
// *outageError if m now counts as away. After a request's last try, a probe
// decides whether the fault is the provider's or that request's.
func (t *Task) reportFailure(ctx context.Context, m *model, failure *llm.Error, lastTry bool) error {
	// A limit on tokens refuses real calls and lets a probe through, so no probe is asked about throttling.
	if failure.RetryAfter > longestPause || failure.Class == llm.Throttled && lastTry {
		return t.openBreaker(ctx, m, failure)
	}
	t.logBreaker(t.breakerOf(m).Failed(ctx, failure.Message, lastTry))
	_, err := t.admit(ctx, m)
	return err
}

func (t *Task) openBreaker(ctx context.Context, m *model, failure *llm.Error) error {
	reason := failure.Message
	if failure.RetryAfter > longestUnprobed {
		reason += fmt.Sprintf(" (it asks for a pause of %s)", failure.RetryAfter.Round(time.Second))
	}
	outage, err := t.breakerOf(m).Open(ctx, reason, min(failure.RetryAfter, longestUnprobed))
	if err != nil {
		t.logBreaker(err)
		outage = &forayv1.Outage{Models: []string{m.Model()}, Reason: reason}
	}
	return &outageError{outage}
}

// probe sends the smallest request that m takes, and closes or opens its
// breaker. Any answer will do, even a refusal.
func (t *Task) probe(ctx context.Context, m *model) error {
	release := t.breakerOf(m).Hold(context.WithoutCancel(ctx))
	defer release()
	key := sha256.Sum256([]byte("probe " + m.Model()))
	_, failure, err := t.send(ctx, key[:], t.probeCall(m))
	switch {
	case err != nil:
		return err
	case unavailable(failure):
		return t.openBreaker(ctx, m, failure)
	}
	t.logBreaker(t.breakerOf(m).Close(ctx))
	return nil
}

func (t *Task) probeCall(m *model) modelCall {
	req := llm.ProbeRequest()
	c := modelCall{
		model: m, tokens: int64(req.MaxOutput), timeout: min(probeTimeout, m.timeout),
		attrs: map[string]string{telemetry.PromptName: "probe"},
	}
	if m == t.worker.cfg.Models.embedding {
		texts := []string{req.Messages[0].Text}
		c.kind = forayv1.StepKind_STEP_KIND_EMBEDDINGS
		c.request = texts
		c.most = m.BoundEmbed(texts)
		c.do = func(ctx context.Context) (any, map[string]string, llm.Usage, error) {
			_, used, err := m.Embed(ctx, texts)
			return nil, nil, used, err
		}
		return c
	}
	c.kind = forayv1.StepKind_STEP_KIND_CHAT
	c.request = req
	c.most = m.most(req)
	c.do = func(ctx context.Context) (any, map[string]string, llm.Usage, error) {
		reply, used, err := m.Chat(ctx, req)
		if e, ok := errors.AsType[*llm.Error](err); ok && e.Class == llm.Truncated {
			err = nil // it has no room to reason, and needs none
		}
		return reply, nil, used, err
	}
	return c
}

// waitOut suspends the attempt until one of the models that are away answers again.
func (t *Task) waitOut(outages []*forayv1.Outage) error {
	outage := proto.CloneOf(outages[0])
	for _, other := range outages[1:] {
		outage.Models = append(outage.Models, other.Models...)
		if other.RetryAt.AsTime().Before(outage.RetryAt.AsTime()) {
			outage.RetryAt = other.RetryAt
		}
	}
	return t.gate.postpone(&forayv1.Failure{Code: forayv1.CodeOutage, Message: outage.Reason}, outage)
}

// probeOutage is all that an attempt does which was sent to see whether an outage is over.
func (t *Task) probeOutage(ctx context.Context, outage *forayv1.Outage) error {
	var models []*model
	t.worker.cfg.Models.each(func(_ string, m *model) {
		if slices.Contains(outage.Models, m.Model()) {
			models = append(models, m)
		}
	})
	var outages []*forayv1.Outage
	for _, m := range models {
		_, err := t.admit(ctx, m)
		if away, ok := errors.AsType[*outageError](err); ok {
			outages = append(outages, away.outage)
		} else if errors.Is(err, t.gate.timeStop) { // the server was silent until the deadline
			return t.waitOut([]*forayv1.Outage{outage})
		}
	}
	// Whatever else kept a probe from being made, the tasks will meet it themselves.
	if len(outages) < len(models) || len(models) == 0 {
		over := &forayv1.Outage{Models: outage.Models, Reason: outage.Reason, Since: outage.Since, Over: true}
		outages = []*forayv1.Outage{over}
	}
	return t.waitOut(outages)
}
